"""Building a source in the sandbox, and calling what was built."""

import base64
import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from canonset.environments import cache
from canonset.errors import MachineError, MalformedError
from canonset.kinds.stdio.languages import Source, fill
from canonset.model import stored, tree
from canonset.model.config import Limits
from canonset.model.row import StoredFile
from canonset.model.run import Outcome, ProgramResult
from canonset.model.tree import File, Tree
from canonset.runners import outcomes
from canonset.sandbox.base import SEEDS, Execution, Request
from canonset.sandbox.pool import PreparedSandbox

# For compilers, generators, checkers and validators, whose speed is not being judged.
TOOL_LIMITS = Limits(test_seconds=60.0, memory_mb=4096)
_DATA = ".data"


class CompileError(MalformedError):
    """A program does not compile."""


class Call(NamedTuple):
    """The standard input, arguments and files with which a program is called."""

    given: bytes = b""
    words: Sequence[str] = ()  # `{name}` stands for the path of that file
    files: Mapping[str, bytes] = {}


def failure_of(result: ProgramResult, limits: Limits) -> Outcome | None:
    """The outcome of a program that crashed or went over a limit, whose output does not count."""
    if not result.exit_code and not result.limit:
        return None
    death = outcomes.of_death(result.exit_code, result.limit, limits)
    lines = [] if result.limit else result.errors.strip().splitlines()
    reason = next((line for line in reversed(lines) if "Error" in line or "Exception" in line), "")
    return death._replace(message=f"{death.message}: {reason.strip()[:200]}".removesuffix(": "))


class Program(NamedTuple):
    """A source that is compiled, if its language needs that, and is ready to be called."""

    source: Source
    files: Tree
    sandbox: PreparedSandbox

    def call(self, call: Call, limits: Limits, seed: int = SEEDS[0]) -> ProgramResult:
        """Call the program once, in a sandbox of its own."""
        return self.call_many([call], limits, seed, python="new")[0]

    def call_many(
        self,
        calls: Sequence[Call],
        limits: Limits,
        seed: int = SEEDS[0],
        python: Literal["new", "fork", "repeat"] = "fork",
        most_output: int | None = None,
        most_timeouts: int | None = None,
    ) -> list[ProgramResult]:
        """Make the calls in turn, in one sandbox, and stop after `most_timeouts` have timed out.

        `python` says what a Python program gets: a new interpreter for each call, a fork for each
        call, or one process for all of them.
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
        done: list[ProgramResult] = []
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
    with contextlib.suppress(ValueError, TypeError, MalformedError):
        files = [StoredFile(**file) for file in json.loads(cache.read_checked(path) or b"")]
        return Program(source, stored.restore(files), sandbox)
    try:
        built = _compile(source, [*command, *language.optional_flags], sandbox)
    except CompileError:
        if not language.optional_flags:
            raise
        built = _compile(source, command, sandbox)
    if not sandbox.owner:  # An answer is compiled only once, so it is not worth caching.
        listed = [one.model_dump() for one in stored.store(built)]
        cache.write_checked(path, json.dumps(listed).encode())
    return Program(source, built, sandbox)


def _compile(source: Source, command: list[str], sandbox: PreparedSandbox) -> Tree:
    how = {"script": "", "most_output": 1 << 20, "most_timeouts": 1, "collect": True}
    execution = _execute(sandbox, command, [Call()], source.files, how, TOOL_LIMITS, SEEDS[0])
    [result] = _results(execution, 1, TOOL_LIMITS)
    if failure := failure_of(result, TOOL_LIMITS):
        lines = (result.errors + result.output.decode(errors="replace")).splitlines()
        errors = [line for line in lines if "error" in line][:3] or lines[-3:] or [failure.message]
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
    # The driver stops each call itself, well within this time.
    seconds = len(calls) * 10 * (limits.test_seconds + 1)
    patient = limits.within(min(seconds, 7 * 24 * 3600))
    arguments = {"collect": False, **how, "calls": listed}
    return sandbox.run(Request("programs", arguments, patient, files, seed=seed))


def _results(execution: Execution, wanted: int, limits: Limits) -> list[ProgramResult]:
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
                results.append(
                    ProgramResult(_bytes(event.get("output")), code, seconds, limit, errors)
                )
    if execution.limit == "run_seconds":
        raise MachineError("the program runner did not finish")
    if len(results) < wanted and not any(e.get("event") == "end" for e in execution.events):
        if execution.exit_code > 0 and not execution.limit:
            raise MachineError(f"the program runner failed: {execution.output[-2000:]}")
        results.append(ProgramResult(b"", execution.exit_code or -9, 0.0, execution.limit, ""))
    return results[:wanted]


def _bytes(encoded: object) -> bytes:
    try:
        return base64.b64decode(outcomes.text(encoded))
    except ValueError:
        return b""
