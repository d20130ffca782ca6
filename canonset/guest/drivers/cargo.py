"""Builds a workspace's tests with Cargo, and runs each test in a process of its own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile

from .. import layout
from ..events import Events
from ..failures import ending
from ..ordering import arranged
from ..protocol import DriverRequest, JsonObject
from ..selection import within
from .cargo_build import Build, BuildError, Target

_PANIC = re.compile(
    r"(?ms)^thread '[^\n]* panicked at [^\n]*\n(.*?)(?=^note: |^stack back|\n\n|\Z)"
)
_ABORT = re.compile(r"(?m)^(?:fatal runtime error: |memory allocation of ).*")
_TAIL = 1 << 16


def drive(request: DriverRequest, events: Events) -> int:
    arguments, limits = request["arguments"], request["limits"]
    is_ignored, settled = re.compile(arguments["ignore"]).match, set(arguments["settled"])

    def is_wanted(name: str) -> bool:
        is_named = any(within(name, one) or within(one, name) for one in arguments["tests"])
        return is_named and name not in settled and not is_ignored(name)

    events.send("open", allow=limits["run_seconds"], id="", group=True)
    try:
        build = Build(arguments["root"], arguments["variables"], limits["memory_mb"])
        targets = [target for target in build.targets if is_wanted(target.root)]
        build.compile(targets)
    except BuildError as error:
        events.send("close", id="", group=True, **_error(str(error), "import"))
        events.send("end")
        return 1
    events.die_if_over_memory()
    events.send("close", id="", group=True, status="pass")

    has_failed, tests = False, {}
    for target in targets:
        events.send("open", allow=arguments["load_seconds"], id=target.root, group=True)
        outcome, names = _list(target, arguments["own_harnesses"])
        tests.update({f"{target.root}::{name}": (target, name) for name in names})
        has_failed = has_failed or outcome["status"] == "error"
        events.send("close", id=target.root, group=True, **outcome)

    chosen = arranged(list(filter(is_wanted, tests)), arguments["order"])
    events.send("found", ids=chosen)
    for test in chosen:
        if has_failed and arguments["fail_fast"]:
            break
        events.send("open", allow=limits["test_seconds"], id=test)
        outcome = _run(*tests[test])
        events.die_if_over_memory()
        events.send("close", allow=arguments["load_seconds"], id=test, **outcome)
        has_failed = has_failed or outcome["status"] in ("fail", "error")
    events.send("end")
    return int(has_failed)


def _list(target: Target, own_harnesses: list[list[str]]) -> tuple[JsonObject, list[str]]:
    """Return how the target loaded, and the names of its tests."""
    if target.error:
        return _error(target.error, "import"), []
    # Only the exit status of a harness of the target's own is known, and that proves nothing.
    if not target.executable or target.key in own_harnesses:
        return {"status": "skip"}, []
    command = [target.executable, "--list", "--format", "terse"]
    done = subprocess.run(command, cwd=target.folder, env=target.variables, stdout=subprocess.PIPE)
    if done.returncode:
        return _error(f"{ending(done.returncode)} while listing its tests", "exit"), []
    names = re.findall(r"(?m)^(.+): test$", done.stdout.decode(errors="replace"))
    return {"status": "pass"}, names


def _run(target: Target, name: str) -> JsonObject:
    """Run one test. Its result is read from the harness's log, which printing cannot reach."""
    with tempfile.NamedTemporaryFile(dir=layout.HOME) as log:
        command = [target.executable, "--exact", name, "--nocapture", "--logfile", log.name]
        # On one core the harness would use the main thread, whose stack is larger.
        command.append("--test-threads=2")
        with tempfile.TemporaryFile(dir=layout.HOME) as errors:
            # A pipe would stay open for as long as any process that the test left behind.
            code = subprocess.call(command, cwd=target.folder, env=target.variables, stderr=errors)
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - _TAIL))
            printed = errors.read().decode(errors="replace")
        result = log.read().decode(errors="replace").strip()
    printed = re.sub(r"(?m)^warning: `--logfile` is deprecated\n", "", printed)
    print(printed, end="", file=sys.stderr, flush=True)
    if code == 0 and result == f"ok {name}":
        return {"status": "pass"}
    if code == 0 and result.startswith("ignored"):
        return {"status": "skip"}
    if result.startswith("failed"):
        return _failure(result[len("failed:") : -len(name)].strip(), printed)
    abort = _ABORT.search(printed)
    return _error(ending(code) + (f": {abort[0]}" if abort else ""), "exit")


def _failure(note: str, printed: str) -> JsonObject:
    """`note` is the harness's own reason, such as that the test did not panic as it should."""
    panics = _PANIC.findall(printed) or re.findall(r"(?m)^Error: .*", printed)
    message = " ".join((note or (panics[-1] if panics else "the test failed")).split())
    cause = "assertion" if note or message.startswith("assertion") else "exception"
    return {"status": "fail", "cause": cause, "message": layout.with_testbed(message)[:1000]}


def _error(message: str, cause: str) -> JsonObject:
    return {"status": "error", "cause": cause, "message": layout.with_testbed(message)[:1000]}
