"""Runs a command, and turns the JUnit XML or TAP that it writes into events."""

from __future__ import annotations

import glob
import os
import re
import signal
import subprocess
from typing import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .. import absent, layout
from ..events import Events
from ..failures import first_line
from ..protocol import DriverRequest, EventFields, JsonObject
from . import cargo_build, tap
from .relay import Relay

# A test that passes only on a retry has failed, so Maven's marks of a flaky test are failures.
_STATUSES = {
    **dict.fromkeys(("failure", "flakyFailure", "rerunFailure"), "fail"),
    **dict.fromkeys(("error", "flakyError", "rerunError"), "error"),
    "skipped": "skip",
}
_NOT_RUN = ("skipped", "disabled", "notrun", "ignored", "pending")
# How pytest, go-junit-report and gotestsum report a file or a package that does not load.
_NOT_LOADED = re.compile(r"collection failure|\[(?:build|setup) failed\]")
# ctest counts these as failures ("Not Run"), but its report marks them as skipped.
_COULD_NOT_START = (
    *("Unable to find executable", "Required Files Missing", "Fixture dependency failed"),
    *("Failed to start", "Failed to change working directory", "Missing Configuration"),
)
# CMake puts this test in place of those that it would have discovered in a program.
_NOT_BUILT = re.compile(r"_NOT_BUILT(?:-\w+)?$")


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    for path in _reports(arguments):
        os.unlink(path)  # Only what this run writes counts.
    if arguments["roots"]:
        roots = (f"{layout.TREE}/{root}" for root in arguments["roots"])
        os.environ["PYTHONPATH"] = os.pathsep.join(roots)
    if os.path.isdir(cargo_build.STORE) and cargo_build.restore_home():
        os.environ.update(CARGO_HOME=cargo_build.HOME, CARGO_NET_OFFLINE="true")
    events.send("begin")
    relay = Relay()
    status = subprocess.call(["sh", "-c", arguments["command"]], stdout=relay.end, stderr=relay.end)
    output = relay.finish(seconds=1)
    events.die_if_over_memory()
    results: list[EventFields] = []
    for path in _reports(arguments):
        try:
            results += _read(path)
        except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
            message = f"wrote {path}, which is not XML ({error}), so it may have stopped"
            events.send("hint", cause="exception", message=message)
            return status or 1
    if program := absent.of_command(arguments["command"], status, output, bool(results)):
        events.send("absent", absent=program)
    failures = sum(result["status"] in ("fail", "error") for result in results)
    if _was_killed(status, failures):
        return 1  # Its reports may be incomplete.
    if not results:
        if not _reports(arguments):
            print(f"No file matches `reports`: {', '.join(arguments['reports'])}")
        message = f"the command exited with status {status}, and its reports hold no test"
        fate = "error" if status else "pass"
        events.send("close", id="", group=True, status=fate, cause="import", message=message)
    wanted = _wanted(_named(results), arguments)
    for result in wanted:
        events.send("close", **result)
    events.send("end")
    # An ignored test's failure explains the exit status, and must not make the run incomplete.
    return 0 if failures and all(r["status"] in ("pass", "skip") for r in wanted) else status


def _was_killed(status: int, failures: int) -> bool:
    """A shell reports a signal as 128 plus its number, but some runners exit with a count."""
    return status < 0 or (128 < status <= 128 + signal.SIGRTMAX and failures < status)


def _reports(arguments: JsonObject) -> list[str]:
    found = (glob.glob(pattern, recursive=True) for pattern in arguments["reports"])
    return sorted({path for paths in found for path in paths if os.path.isfile(path)})


def _read(path: str) -> Iterator[EventFields]:
    with open(path, "rb") as file:
        data = file.read()
    if path.endswith(".tap"):
        return tap.read(data.decode(errors="replace"), path[: -len(".tap")])
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")):  # Tests' colour codes are invalid XML.
        data = re.sub(rb"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:27|x1[bB]);", b"", data)
    return _cases(ElementTree.fromstring(data), "")


def _cases(element: Element, suite: str) -> Iterator[EventFields]:
    if element.tag == "testcase":
        yield _result(element, suite)
        return
    suite = element.get("name", suite) if element.tag == "testsuite" else suite
    for child in element:
        if child.tag in ("error", "failure"):
            yield {**_result(element, ""), "id": suite, "group": True}
        else:
            yield from _cases(child, suite)


def _result(case: Element, suite: str) -> EventFields:
    owner, name = case.get("classname") or suite, case.get("name", "")
    result: EventFields = {"id": f"{owner}::{name}" if owner else name, "status": "pass"}
    marks = [child for child in case if child.tag in _STATUSES]
    mark = min(marks, key=lambda child: child.tag == "skipped", default=None)
    if mark is not None:
        message = first_line(mark.get("message") or mark.text or "")
        is_assertion = _STATUSES[mark.tag] == "fail"
        cause = "assertion" if is_assertion else "exception"
        result.update({"status": _STATUSES[mark.tag], "cause": cause, "message": message})
        if mark.tag != "skipped":
            result["absent"] = absent.named_in(f"{message}\n{mark.text}")
        elif case.get("status") == "notrun" and message.startswith(_COULD_NOT_START):
            result["status"] = "error"
            if _NOT_BUILT.search(name):
                result.update({"id": "", "group": True, "cause": "import"})
        if message == "collection failure" or _NOT_LOADED.search(name + (mark.text or "")[-99:]):
            scope = name if message == "collection failure" else owner
            result.update({"id": scope, "group": True, "status": "error", "cause": "import"})
    elif case.get("status", "").lower() in _NOT_RUN or case.get("result", "").lower() in _NOT_RUN:
        result["status"] = "skip"
    elif case.get("status", "").lower().startswith(("fail", "error")):
        result.update({"status": "fail", "cause": "assertion"})
    return result


def _named(results: list[EventFields]) -> Iterator[EventFields]:
    taken: set[str] = set()
    counts: dict[str, int] = {}
    for result in results:
        plain = name = result["id"]
        while name in taken and not result.get("group"):
            counts[plain] = counts.get(plain, 1) + 1
            name = f"{plain} #{counts[plain]}"
        taken.add(name)
        yield {**result, "id": name}


def _wanted(results: Iterator[EventFields], arguments: JsonObject) -> list[EventFields]:
    is_ignored = re.compile(arguments["ignore"]).match
    return [result for result in results if not is_ignored(result["id"])]
