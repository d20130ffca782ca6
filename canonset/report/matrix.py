"""A row's tests as a table, for a page or a terminal."""

from collections.abc import Sequence
from posixpath import basename
from typing import NamedTuple

from canonset.model import wording
from canonset.model.row import Row, RunLog, TestResult, has_starting_code

FIXED = "fail → pass"
_MOST_UNFOLDED = 60  # With more tests than this, the pass-to-pass ones are folded away.


class Cell(NamedTuple):
    """The result of one test in one run."""

    status: str
    seconds: float | None = None


class TableLine(NamedTuple):
    """One test, with its result in each run."""

    test: str
    cells: list[Cell]
    proves: str = ""
    messages: Sequence[str] = ()


class MatrixTable(NamedTuple):
    """Tests down the side and runs along the top. `subject` heads the first column."""

    subject: str
    columns: list[str]
    lines: list[TableLine]
    folded: list[TableLine]


def of(row: Row, fold: bool = True) -> MatrixTable:
    return _tests(row, fold) if has_starting_code(row) else _solutions(row)


def of_rejected(row: Row) -> MatrixTable | None:
    """Each rejected solution of a stdio task, on the cases up to its first failure."""
    runs = [run for run in row.runs if run.role == "rejected" and run.cases]
    if not runs:
        return None
    columns = [basename(run.name) or f"Solution {number}" for number, run in enumerate(runs, 1)]
    lines = _cases(row, runs, "not run")
    return MatrixTable("Case", columns, lines[: max(len(run.cases) for run in runs)], [])


def _tests(row: Row, fold: bool) -> MatrixTable:
    proves = dict.fromkeys(row.fail_to_pass, FIXED)
    proves |= dict.fromkeys(row.pass_to_pass, "pass → pass")
    folded = set(row.pass_to_pass) if fold and len(row.tests) > _MOST_UNFOLDED else set()
    table = MatrixTable("Test", ["Starting code", "Reference", "Second run"], [], [])
    for test in row.tests:
        cells = [Cell(status) for status in (test.start, *test.reference)]
        line = TableLine(test.id, cells, proves.get(test.id, ""), _messages(test, row))
        (table.folded if test.id in folded else table.lines).append(line)
    return table


def _messages(test: TestResult, row: Row) -> list[str]:
    """Why it fails on the starting code, then why on the reference, which only a finding says."""
    prefix, messages = f"{test.id} ", [test.message] if test.message else []
    if set(test.reference) != {"pass"}:
        messages += [f.message[len(prefix) :] for f in row.findings if f.message.startswith(prefix)]
    return messages


def _solutions(row: Row) -> MatrixTable:
    """The table of a stdio task: each accepted solution on each case, and no starting code."""
    runs = [run for run in row.runs if run.role != "rejected"]
    columns = [
        (run.role == "accepted" and basename(run.name)) or role
        for run, role in zip(runs, wording.roles(runs), strict=True)
    ]
    return MatrixTable("Case", columns, _cases(row, runs, "missing"), [])


def _cases(row: Row, runs: Sequence[RunLog], absent: str) -> list[TableLine]:
    cells = [{case.id: Cell(case.status, case.seconds) for case in run.cases} for run in runs]
    return [
        TableLine(test.id, [column.get(test.id, Cell(absent)) for column in cells])
        for test in row.tests
    ]
