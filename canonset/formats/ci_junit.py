"""JUnit XML, with a test case for each task.

Hidden tests are not listed as test cases, because they are meant to fail on the starting code.
"""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from canonset.formats.ci_result import Result
from canonset.model.wording import printable

if TYPE_CHECKING:
    from junitparser import TestCase


def render(command: str, results: Sequence[Result]) -> bytes:
    from junitparser import JUnitXml, TestSuite

    suite = TestSuite(f"canonset {command}")
    suite.add_testcases([_case(command, result) for result in results])
    report = JUnitXml("canonset")
    report.add_testsuite(suite)
    report.update_statistics()  # type: ignore[no-untyped-call]
    written = io.BytesIO()
    report.write(written)
    return written.getvalue() + b"\n"


def _case(command: str, result: Result) -> "TestCase":
    from junitparser import Error, Failure, TestCase

    case = TestCase(printable(result.id), f"canonset.{command}", round(result.seconds, 3))
    problems = printable("\n".join(result.problems))
    if result.outcome != "passed":
        kind = Failure if result.outcome == "failed" else Error
        why = kind(problems.partition("\n")[0], result.state)
        why.text = problems
        case.result = [why]
    elif problems:
        case.system_err = problems
    if summary := "\n".join(filter(None, [result.headline, result.matrix])):
        case.system_out = printable(summary)
    return case
