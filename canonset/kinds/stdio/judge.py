"""A task's programs, built and ready, and its way of judging an input or an output."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from canonset.errors import MalformedError
from canonset.kinds.stdio.languages import Source
from canonset.kinds.stdio.parsed import Case, ParsedStdio
from canonset.kinds.stdio.programs import TOOL_LIMITS, Call, Called, CompileError, Program, build
from canonset.kinds.stdio.spec import Convention
from canonset.model.config import SandboxName
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import PASSED, Outcome
from canonset.runtime import Runtime

_MOST_BYTES_IN_A_SANDBOX = 32 << 20
# Python exits 1 on any exception. A failed assert or int() is a way to reject; these never are.
_BROKEN = re.compile(
    r'(?s)File ".*\n(?:Name|Import|ModuleNotFound|Syntax|Indentation)Error: [^\n]*\s*$'
)


class Output(NamedTuple):
    given: bytes
    expected: bytes
    actual: bytes


class Tried(NamedTuple):
    """One solution on one case."""

    outcome: Outcome
    called: Called


class Judge:
    """Its methods raise MalformedError if the task's checker or validator breaks."""

    def __init__(
        self, parts: ParsedStdio, sources: Sequence[Source], runtime: Runtime, sandbox: SandboxName
    ):
        self.parts = parts
        wanted = [*sources, *parts.judges]
        self.sandbox = runtime.prepare(parts.requirements(sources), sandbox)
        self.programs: dict[str, Program] = {}
        self.findings: list[Finding] = [
            found for found in runtime.map(self._build, wanted) if found
        ]

    def _build(self, source: Source) -> Finding | None:
        try:
            self.programs[source.path] = build(source, self.sandbox)
        except CompileError as error:
            return finding(Code.COMPILE_FAILED, str(error))
        return None

    def tool(self, name: str) -> Program | None:
        source = self.parts.tools.get(name)
        return self.programs[source.path] if source else None

    def try_on(self, program: Program, case: Case, seed: int) -> Tried:
        limits = self.parts.limits
        called = program.call(Call(case.given), limits, seed)
        outcome = called.failure(limits)
        if not outcome:
            [why] = self.objections([Output(case.given, case.expected, called.output)])
            outcome = Outcome("fail", "assertion", why) if why else PASSED
        return Tried(outcome, called)

    def objections(self, answers: Sequence[Output]) -> list[str]:
        """For each answer, why it is wrong, or nothing."""
        spec = self.parts.spec
        if not (checker := self.tool("checker")):
            return [spec.comparison.difference(one.actual, one.expected) for one in answers]
        files = [{"input": a.given, "expected": a.expected, "actual": a.actual} for a in answers]
        return _ask(checker, spec.checker, ["{input}", "{expected}", "{actual}"], "", files)

    def disputes(self, answers: Sequence[Output]) -> list[str]:
        """As `objections`, but `expected` is on trial too, since a checker may never look at it."""
        whys = self.objections(answers)
        differing = [at for at, a in enumerate(answers) if not whys[at] and a.actual != a.expected]
        if differing and self.tool("checker"):
            swapped = [
                Output(a.given, a.actual, a.expected) for a in map(answers.__getitem__, differing)
            ]
            for at, why in zip(differing, self.objections(swapped), strict=True):
                whys[at] = why and f"the second output is wrong: {why}"
        return whys

    def complaints(self, inputs: Sequence[bytes]) -> list[str]:
        """For each input, why it is invalid, or nothing."""
        if not (validator := self.tool("validator")):
            return [""] * len(inputs)
        files = [{"input": given} for given in inputs]
        return _ask(validator, self.parts.spec.validator, [], "input", files)


def _ask(
    tool: Program,
    convention: Convention,
    words: list[str],
    stdin: str,
    files: list[dict[str, bytes]],
) -> list[str]:
    words = words if convention.arguments is None else convention.arguments
    stdin = stdin if convention.stdin is None else convention.stdin
    replies: list[str] = []
    group: list[Call] = []
    size = 0
    for number, own in enumerate(files, 1):
        group.append(Call(own.get(stdin, b""), words, own if words else {}))
        size += sum(map(len, own.values()))
        if size > _MOST_BYTES_IN_A_SANDBOX or number == len(files):
            called = tool.call_many(group, TOOL_LIMITS, most_timeouts=1)
            replies += [_reply(tool.source.path, convention, one) for one in called]
            group, size = [], 0
    return replies


def _reply(name: str, convention: Convention, called: Called) -> str:
    if called.exit_code == convention.accept and not called.limit:
        return ""
    said = (called.output.decode(errors="replace") + called.errors).strip().splitlines()
    reason = f": {said[-1][:200]}" if said else ""
    if _BROKEN.search(called.errors):
        raise MalformedError(f"{name} is broken{reason}")
    if convention.reject in (called.exit_code, "other") and not called.limit:
        return f"{name} rejects it{reason}"
    failure = called.failure(TOOL_LIMITS)
    how = failure.message.partition(":")[0] if failure else "exited with status 0"
    rule = f"It must exit {convention.accept} to accept and {convention.reject} to reject"
    raise MalformedError(f"{name} {how}{reason}\n{rule}")
