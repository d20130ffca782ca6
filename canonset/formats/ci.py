"""Summaries for CI, as JUnit XML and as Markdown."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from canonset.model.text import count
from canonset.model.wording import clipped, printable

if TYPE_CHECKING:
    from junitparser import TestCase

# GitHub drops a summary of over 1 MiB.
_MOST_ROWS, _MOST_PROBLEMS, _LONGEST = 100, 3, 300
_MARKS = {"passed": "✅", "failed": "❌", "error": "⚠️"}


class Result(NamedTuple):
    """What a CI summary says about one task."""

    id: str
    outcome: Literal["passed", "failed", "error"]  # How it counts toward the exit status.
    state: str  # The command's own word for it, such as "valid" or "stale".
    headline: str = ""
    problems: tuple[str, ...] = ()  # A task that passed may have warnings here.
    matrix: str = ""
    seconds: float = 0.0


def junit(command: str, results: Sequence[Result]) -> bytes:
    """JUnit XML, with a test case for each task.

    Hidden tests are not test cases, because they are meant to fail on the starting code.
    """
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


def markdown(command: str, results: Sequence[Result]) -> bytes:
    """A summary for a job's page, or for a comment on a pull request."""
    states = Counter(result.state for result in results)
    is_green = all(result.outcome == "passed" for result in results)
    worst_first = sorted(results, key=lambda one: (one.outcome == "passed", not one.problems))
    lines = [
        f"## canonset {command}: {'passed' if is_green else 'failed'}",
        "",
        ", ".join(f"{number:,} {state}" for state, number in states.most_common()),
        "",
        "| Task | Result | Details |",
        "|---|---|---|",
        *map(_row, worst_first[:_MOST_ROWS]),
    ]
    if rest := worst_first[_MOST_ROWS:]:
        failed = sum(result.outcome != "passed" for result in rest)
        lines += ["", f"And {len(rest):,} more, of which {failed:,} failed."]
    return "\n".join([*lines, ""]).encode()


def _row(result: Result) -> str:
    details = [result.headline, *map(_literal, result.problems[:_MOST_PROBLEMS])]
    if rest := result.problems[_MOST_PROBLEMS:]:
        details.append(f"and {count(len(rest), 'other')}")
    state = f"{_MARKS[result.outcome]} {result.state}"
    return f"| {_literal(result.id)} | {state} | {'<br>'.join(filter(None, details))} |"


def _literal(text: str) -> str:
    """Wrap text in a code span, so that it cannot end its cell or act as markup or a @mention."""
    text = clipped(" ".join(printable(text).split()), _LONGEST)
    # Parsers disagree on whether a backslash before "\|" undoes it, so the two are kept apart.
    text = text.replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
