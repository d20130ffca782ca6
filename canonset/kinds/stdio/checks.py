"""What the runs of a stdio task's solutions show to be wrong with the task."""

import re
from collections.abc import Iterator, Sequence

from canonset import rules
from canonset.kinds.stdio.compare import Printed
from canonset.kinds.stdio.judge import Judge
from canonset.kinds.stdio.languages import Source
from canonset.kinds.stdio.parsed import ParsedStdio
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import PASSED, Matrix, Run

_SYNTAX_ERROR = re.compile(
    r'(?s)\s*File "[^\n]*, line \d+\n.*\n((?:Syntax|Indentation|Tab)Error[^\n]*)\s*'
)


def findings(
    parsed: ParsedStdio, judge: Judge, matrix: Matrix, solutions: Sequence[tuple[Source, Run]]
) -> list[Finding]:
    reasons = judge.check_inputs([c.given for c in parsed.cases], [c.name for c in parsed.cases])
    found = [
        finding(Code.INVALID_INPUT, f"cases/{case.name}.in: {why}")
        for case, why in zip(parsed.cases, reasons, strict=True)
        if why
    ]
    found += _primary(parsed, judge, matrix.references)
    split = len(parsed.accepted)
    found += _accepted(parsed, [(parsed.primary, matrix.references[0]), *solutions[:split]])
    for source, run in solutions[split:]:
        found += rules.judge_solution("rejected", source.path, matrix.tests, run)
        for result in run.cases.values():
            if error := _SYNTAX_ERROR.fullmatch(result.errors):
                found += [
                    finding(Code.COMPILE_FAILED, f"{source.path} does not compile: {error[1]}")
                ]
    if matrix.start.all_pass:
        found.append(finding(Code.NO_FAIL_TO_PASS, "printing nothing passes every case"))
    return rules.abridged(found)


def _primary(parsed: ParsedStdio, judge: Judge, runs: Sequence[Run]) -> Iterator[Finding]:
    """The primary solution must reproduce every expected output, on both of its runs."""
    name = parsed.primary.path
    for case in parsed.cases:
        failures = [run.tests[case.name] for run in runs if run.tests[case.name] != PASSED]
        why, output = failures[0].message if failures else "", runs[0].cases[case.name].output
        can_differ = judge.checker and parsed.spec.checker.expected_is_output
        if not why and can_differ and judge.compare(case.printed(output)):
            # The checker accepted a different output. It may never have read the expected one.
            [why] = judge.check_outputs([Printed(case.given, output, case.expected, case.name)])
        if why:
            cure = "Fix one of them; `canonset generate` writes its own cases again"
            message = f"{name} does not reproduce cases/{case.name}.out: {why}\n{cure}"
            yield finding(Code.EXPECTED_DRIFT, message)
        if len(failures) == 1:
            yield finding(Code.FLAKY, f"{name} passes {case.name} on only one of two runs")


def _accepted(parsed: ParsedStdio, solutions: Sequence[tuple[Source, Run]]) -> Iterator[Finding]:
    """A slow language may time out on a hidden case, once a strict one has passed every case."""
    is_solvable = any(run.all_pass and source.language.is_strict for source, run in solutions)
    for source, run in solutions:
        for case in parsed.cases:
            outcome = run.tests[case.name]
            message = f"{source.path} on {case.name}: {outcome.message}"
            if outcome.status == "timeout":
                may_be_slow = not source.language.is_strict and not case.is_visible
                if may_be_slow and not is_solvable:
                    message += ". That is tolerated only once a strict language passes every case"
                is_tolerated = may_be_slow and is_solvable
                yield finding(Code.SLOW_TOLERATED if is_tolerated else Code.TOO_SLOW, message)
            elif outcome != PASSED:
                yield finding(Code.WRONG_ANSWER, message)
                if outcome.limit:
                    yield rules.over_limit(f"{source.path}, on {case.name},", outcome.limit)
