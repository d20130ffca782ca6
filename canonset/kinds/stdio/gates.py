"""Verifying a stdio task: every solution on every case, and the primary twice."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from canonset import rules
from canonset.errors import MalformedError
from canonset.kinds.base import Proof
from canonset.kinds.stdio.judge import Judge, Output, Tried
from canonset.kinds.stdio.languages import Source
from canonset.kinds.stdio.parsed import Case, ParsedStdio
from canonset.model.config import SandboxName
from canonset.model.findings import Code, Finding, finding
from canonset.model.matrix import Matrix
from canonset.model.row import CaseResult, RunLog
from canonset.model.run import PASSED, Outcome, Role, Run
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

_MOST_ERRORS = 8 * 1024
_UNPARSED = re.compile(
    r'(?s)\s*File "[^\n]*, line \d+\n.*\n((?:Syntax|Indentation|Tab)Error[^\n]*)\s*'
)


class Attempt(NamedTuple):
    role: Role
    source: Source
    tried: dict[Case, Tried]

    @property
    def passes(self) -> bool:
        return all(one.outcome == PASSED for one in self.tried.values())


def prove(parts: ParsedStdio, runtime: Runtime, sandbox: SandboxName) -> Proof:
    judge = Judge(parts, parts.solutions, runtime, sandbox)
    environment = judge.sandbox.as_used(parts.limits)
    if judge.findings:
        return Proof(judge.findings, environment=environment)
    try:
        findings = list(_invalid_inputs(judge))
        first, second, *others = attempts = _attempts(judge, runtime)
        findings += _last_gate(first, second, judge)
        # There is no starting code, so the program that prints nothing stands in for it.
        silent = judge.objections([Output(c.given, c.expected, b"") for c in parts.cases])
    except MalformedError as error:
        return Proof([finding(Code.MALFORMED, str(error))], environment=environment)

    fates = (Outcome("fail", "assertion", why) if why else PASSED for why in silent)
    start = Run({case.name: fate for case, fate in zip(parts.cases, fates, strict=True)})
    matrix = Matrix.of(start, [_run(first), _run(second)])
    findings += _cross_check([first, *others])
    if not any(silent):
        findings.append(finding(Code.NO_FAIL_TO_PASS, "printing nothing passes every case"))
    return Proof(rules.abridged(findings), matrix, list(map(_log, attempts)), environment)


def _invalid_inputs(judge: Judge) -> Iterator[Finding]:
    cases = judge.parts.cases
    for case, why in zip(cases, judge.complaints([case.given for case in cases]), strict=True):
        if why:
            yield finding(Code.INVALID_INPUT, f"cases/{case.name}.in: {why}")


def _attempts(judge: Judge, runtime: Runtime) -> list[Attempt]:
    parts = judge.parts
    primaries = [Attempt("reference", parts.primary, {}) for _ in SEEDS]
    accepted = [Attempt("accepted", source, {}) for source in parts.accepted]
    rejected = [Attempt("rejected", source, {}) for source in parts.rejected]

    def work(step: tuple[Attempt, list[Case]]) -> dict[Case, Tried]:
        attempt, cases = step
        seed = SEEDS[attempt is primaries[1]]
        tried = {}
        for case in cases:
            tried[case] = judge.try_on(judge.programs[attempt.source.path], case, seed)
            if tried[case].outcome != PASSED:
                break
        return tried

    # A wrong solution has made its point at its first failure.
    steps = [(attempt, parts.cases) for attempt in rejected]
    steps += [(attempt, [case]) for case in parts.cases for attempt in (*primaries, *accepted)]
    for (attempt, _), tried in zip(steps, runtime.map(work, steps), strict=True):
        attempt.tried.update(tried)
    return [*primaries, *accepted, *rejected]


def _last_gate(first: Attempt, second: Attempt, judge: Judge) -> Iterator[Finding]:
    name, comparison = first.source.path, judge.parts.spec.comparison
    for case, one in first.tried.items():
        other = second.tried[case]
        failures = [tried.outcome for tried in (one, other) if tried.outcome != PASSED]
        why = failures[0].message if failures else ""
        if not why and comparison.difference(one.called.output, case.expected):
            # The checker took another answer. It may never have looked at the committed one.
            [why] = judge.objections([Output(case.given, one.called.output, case.expected)])
        if why:
            cure = "Fix one of them; `canonset generate` writes its own cases again"
            yield finding(
                Code.EXPECTED_DRIFT,
                f"{name} does not reproduce cases/{case.name}.out: {why}\n{cure}",
            )
        if len(failures) == 1:
            yield finding(Code.FLAKY, f"{name} passes {case.name} on only one of two runs")


def _cross_check(attempts: list[Attempt]) -> Iterator[Finding]:
    right = [attempt for attempt in attempts if attempt.role != "rejected"]
    is_vouched = any(one.passes and one.source.language.is_strict for one in right)
    for attempt in attempts:
        name = attempt.source.path
        if attempt.role == "rejected":
            if attempt.passes:
                cure = "Add a case that catches it, or file it under accepted/"
                yield finding(
                    Code.REJECTED_PASSES, f"{name} should fail, but passes every case. {cure}"
                )
            for tried in attempt.tried.values():
                if unread := _UNPARSED.fullmatch(tried.called.errors):
                    yield finding(Code.COMPILE_FAILED, f"{name} does not compile: {unread[1]}")
            continue
        for case, (outcome, _) in attempt.tried.items():
            told = f"{name} on {case.name}: {outcome.message}"
            if outcome.status == "timeout":
                may_be_slow = not attempt.source.language.is_strict and not case.is_visible
                if may_be_slow and not is_vouched:
                    told += ". That is tolerated only once a strict language passes every case"
                yield finding(
                    Code.SLOW_TOLERATED if may_be_slow and is_vouched else Code.TOO_SLOW, told
                )
            elif outcome != PASSED:
                yield finding(Code.WRONG_ANSWER, told)
                if outcome.limit:
                    yield rules.over_limit(f"{name}, on {case.name},", outcome.limit)


def _run(attempt: Attempt) -> Run:
    return Run({case.name: tried.outcome for case, tried in attempt.tried.items()})


def _log(attempt: Attempt) -> RunLog:
    tried = attempt.tried.items()
    errors = "".join(
        f"[{case.name}]\n{one.called.errors}\n" for case, one in tried if one.called.errors
    )
    return RunLog(
        role=attempt.role,
        name=attempt.source.path,
        exit_code=next((one.called.exit_code for _, one in tried if one.called.exit_code), 0),
        seconds=round(sum(one.called.seconds for _, one in tried), 3),
        output=errors[:_MOST_ERRORS],
        cases=[
            CaseResult(
                id=case.name, status=one.outcome.status, seconds=round(one.called.seconds, 3)
            )
            for case, one in tried
        ],
    )
