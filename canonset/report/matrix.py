"""A row's tests as a table."""

from collections.abc import Sequence
from posixpath import basename
from typing import NamedTuple

from canonset.model import wording
from canonset.model.row import Row, RunLog, TestResult

_MOST_UNFOLDED = 60  # Past this, tests that pass throughout are folded away.


class Cell(NamedTuple):
    status: str
    seconds: float | None = None


class TableRow(NamedTuple):
    test: str
    cells: list[Cell]
    proves: str = ""
    messages: Sequence[str] = ()


class Table(NamedTuple):
    subject: str
    columns: list[str]
    lines: list[TableRow]
    folded: Sequence[TableRow] = ()


def of(row: Row) -> Table:
    return _solutions(row) if any(run.cases for run in row.runs) else _tests(row)


def _tests(row: Row) -> Table:
    proves = dict.fromkeys(row.fail_to_pass, "fail → pass")
    proves |= dict.fromkeys(row.pass_to_pass, "pass → pass")
    quiet = set(row.pass_to_pass) if len(row.tests) > _MOST_UNFOLDED else set()
    lines = [
        TableRow(
            test.id,
            [Cell(status) for status in (test.start, *test.reference)],
            proves.get(test.id, ""),
            _messages(test, row),
        )
        for test in row.tests
    ]
    return Table(
        "Test",
        ["Starting code", "Reference", "Second run"],
        [line for line in lines if line.test not in quiet],
        [line for line in lines if line.test in quiet],
    )


def _messages(test: TestResult, row: Row) -> list[str]:
    """Why a test fails on the reference is told only by a finding."""
    told = [found.message for found in row.findings if found.message.startswith(f"{test.id} ")]
    later = [text.removeprefix(f"{test.id} ") for text in told if set(test.reference) != {"pass"}]
    return [test.message, *later] if test.message else later


def _solutions(row: Row) -> Table:
    """Each right solution on each case. There is no starting code."""
    runs = [run for run in row.runs if run.role != "rejected"]
    columns = [
        (run.role == "accepted" and basename(run.name)) or role
        for run, role in zip(runs, wording.roles(runs), strict=True)
    ]
    cells = list(map(_cells, runs))
    lines = [
        TableRow(test.id, [column.get(test.id, Cell("missing")) for column in cells])
        for test in row.tests
    ]
    return Table("Case", columns, lines)


def _cells(run: RunLog) -> dict[str, Cell]:
    return {case.id: Cell(case.status, case.seconds) for case in run.cases}
