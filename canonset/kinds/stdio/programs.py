"""Building a source in the sandbox, and calling what was built."""

import base64
import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from canonset import disk
from canonset.environments import cache
from canonset.errors import CanonsetError, InputError, MachineError, MalformedError
from canonset.kinds.stdio.languages import Source, fill
from canonset.model import stored, tree
from canonset.model.config import Limits
from canonset.model.row import StoredFile
from canonset.model.run import Outcome
from canonset.model.tree import File, Tree
from canonset.runners import outcomes
from canonset.sandbox.base import SEEDS, Execution, Request
from canonset.sandbox.prepared import PreparedSandbox

# For compilers, generators, checkers and validators, whose speed is not on trial.
TOOL_LIMITS = Limits(test_seconds=60.0, memory_mb=4096)
_PATIENCE = 50  # Wall time over CPU time at which we give up on a busy machine.
_DATA = ".data"


class CompileError(CanonsetError):
    pass


class Call(NamedTuple):
    given: bytes = b""
    words: Sequence[str] = ()  # `{name}` stands for the path of that file
    files: Mapping[str, bytes] = {}


class Called(NamedTuple):
    output: bytes
    exit_code: int
    seconds: float  # of CPU time
    limit: str
    errors: str

    def failure(self, limits: Limits) -> Outcome | None:
        """Why its output does not count."""
        if not self.exit_code and not self.limit:
            return None
        death = outcomes.of_death(self.exit_code, self.limit, limits)
        said = [] if self.limit else self.errors.strip().splitlines()
        reason = next(
            (line for line in reversed(said) if "Error" in line or "Exception" in line), ""
        )
        return death._replace(message=f"{death.message}: {reason.strip()[:200]}".removesuffix(": "))


class Program(NamedTuple):
    source: Source
    files: Tree
    sandbox: PreparedSandbox

    def call(self, call: Call, limits: Limits, seed: int = SEEDS[0]) -> Called:
        """In a sandbox of its own."""
        return self.call_many([call], limits, seed, python="new")[0]

    def call_many(
        self,
        calls: Sequence[Call],
        limits: Limits,
        seed: int = SEEDS[0],
        python: Literal["new", "fork", "repeat"] = "fork",
        most_output: int | None = None,
        most_timeouts: int | None = None,
    ) -> list[Called]:
        """One after another in one sandbox. The list is cut short after `most_timeouts`.

        A Python program gets a new interpreter each time, a fork, or one process for all calls.
        """
        source = self.source
        command = source.command(source.language.run, limits.memory_mb)
        is_python = source.language.run == ["python3", "{source}"]
        how = {
            "script": source.file_name
            if is_python and python != "new" and not self.sandbox.cold
            else "",
            "repeats": python == "repeat",
            "most_output": most_output or limits.output_mb << 20,
            "most_timeouts": most_timeouts or len(calls),
        }
        done: list[Called] = []
        while rest := calls[len(done) :]:
            execution = _execute(self.sandbox, command, rest, self.files, how, limits, seed)
            done += _results(execution, len(rest), limits)
            if sum(one.limit == "test_seconds" for one in done) >= (most_timeouts or len(calls)):
                break
        return done


def build(source: Source, sandbox: PreparedSandbox) -> Program:
    language = source.language
    if not language.compile:
        return Program(source, source.files, sandbox)
    command = source.command(language.compile, TOOL_LIMITS.memory_mb)
    toolchain = sandbox.environment.image_id, sandbox.toolchain_of(command[0])
    key = cache.key(toolchain, command, language.optional_flags, tree.digest(source.files))
    path = cache.folder("builds", f"{key}.json")
    with contextlib.suppress(OSError, ValueError, TypeError, MalformedError):
        files = [StoredFile(**file) for file in json.loads(path.read_bytes())]
        return Program(source, stored.restore(files), sandbox)
    try:
        built = _compile(source, [*command, *language.optional_flags], sandbox)
    except CompileError:
        if not language.optional_flags:
            raise
        built = _compile(source, command, sandbox)
    if not sandbox.owner:  # An answer is built only once.
        _remember(built, path)
    return Program(source, built, sandbox)


def _compile(source: Source, command: list[str], sandbox: PreparedSandbox) -> Tree:
    how = {"script": "", "most_output": 1 << 20, "most_timeouts": 1, "collect": True}
    execution = _execute(sandbox, command, [Call()], source.files, how, TOOL_LIMITS, SEEDS[0])
    [called] = _results(execution, 1, TOOL_LIMITS)
    if failure := called.failure(TOOL_LIMITS):
        said = (called.errors + called.output.decode(errors="replace")).splitlines()
        errors = [line for line in said if "error" in line][:3] or said[-3:] or [failure.message]
        raise CompileError("\n".join([f"{source.path} does not compile:", *errors])[:2000])
    files = {}
    for event in execution.events:
        if event.get("event") == "file":
            tree.check_path(path := outcomes.text(event.get("path")))
            files[path] = File(
                _bytes(event.get("data")), "executable" if event.get("executable") else "file"
            )
    tree.check_shape(files)
    return files


def _remember(built: Tree, path: Path) -> None:
    # The cache only saves time.
    with contextlib.suppress(InputError), disk.replacing(path, durably=False) as file:
        file.write(json.dumps([one.model_dump() for one in stored.store(built)]).encode())


def _execute(
    sandbox: PreparedSandbox,
    command: list[str],
    calls: Sequence[Call],
    program: Tree,
    how: dict[str, Any],
    limits: Limits,
    seed: int,
) -> Execution:
    files, listed = dict(program), []
    for number, call in enumerate(calls):
        paths = {name: f"{_DATA}/{number}.{name}" for name in call.files}
        files |= {paths[name]: File(data) for name, data in call.files.items()}
        if stdin := call.given and f"{_DATA}/{number}":
            files[stdin] = File(call.given)
        words = [fill(word, paths | {"scratch": "/tmp/"}) for word in call.words]
        listed.append({"words": [*command, *words], "stdin": stdin or ""})
    seconds = len(calls) * _PATIENCE * (limits.test_seconds + 1)
    patient = limits.model_copy(update={"run_seconds": min(seconds, 7 * 24 * 3600)})
    arguments = {"collect": False, **how, "calls": listed}
    return sandbox.run(Request("programs", arguments, patient, files, seed=seed))


def _results(execution: Execution, wanted: int, limits: Limits) -> list[Called]:
    results = []
    for event in execution.events:
        match event:
            case {"event": "call", "unstarted": str(why)}:
                raise MachineError(why)
            case {
                "event": "call",
                "exit_code": int(code),
                "seconds": float(seconds),
                "limit": str(limit),
            }:
                errors = outcomes.text(event.get("message"))
                results.append(Called(_bytes(event.get("output")), code, seconds, limit, errors))
    if execution.limit == "run_seconds":
        raise MachineError("the machine is too busy to give a program its CPU time")
    if len(results) < wanted and not any(e.get("event") == "end" for e in execution.events):
        if execution.exit_code > 0 and not execution.limit:
            raise MachineError(f"the program runner failed: {execution.output[-2000:]}")
        results.append(Called(b"", execution.exit_code or -9, 0.0, execution.limit, ""))
    return results[:wanted]


def _bytes(encoded: object) -> bytes:
    try:
        return base64.b64decode(outcomes.text(encoded))
    except ValueError:
        return b""
