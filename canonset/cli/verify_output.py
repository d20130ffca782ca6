"""Output of `verify`: the matrix for one task, a line each for many, or totals for a bank."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import get_args

from canonset.cli import listing, terminal
from canonset.cli.terminal import Styled, indented, one_line, say
from canonset.model import wording
from canonset.model.findings import Code, Finding, Verdict
from canonset.model.row import Row, RunLog, has_starting_code
from canonset.model.text import count
from canonset.operations.verify import StillValid, Verified
from canonset.report import matrix
from canonset.sources import Selection

_COLOURS = {
    **dict.fromkeys(("pass", "valid"), "green"),
    **dict.fromkeys(("fail", "error", "timeout", "invalid"), "red"),
    **dict.fromkeys(("skip", "missing"), "yellow"),
}
_FAILURE_NAMES = {"fail": "wrong answer", "error": "crash"}

_MOST_SHOWN = 60


def show(
    results: Iterable[Verified | StillValid],
    selection: Selection,
    as_json: bool,
    strict: bool,
    verbose: bool,
    started: float | None = None,
) -> int:
    """Print each result as it arrives, then the totals. Returns the exit status.

    If the work is done already, `started` is the `time.monotonic()` at which it began.
    """
    started, total = started or time.monotonic(), len(selection)
    status, verdicts, skipped, bulk, faults = 0, Counter[str](), 0, BulkSummary(), set()
    with terminal.progress(total) as advance:
        for result in results:
            advance(1)
            if isinstance(result, StillValid):
                verdicts["valid"] += 1
                skipped += 1
                bulk.count(result.category, passed=True)
                continue
            row = result.row
            status = max(status, listing.exit_status(row.findings, strict))
            verdicts[row.verdict] += 1
            skipped += not result.ran
            if as_json:
                terminal.emit(row)
                if row.verdict == "error" and row.findings[-1] not in faults:
                    faults.add(row.findings[-1])
                    terminal.complain(f"{row.id}: {row.findings[-1].message}")
            elif result.in_bulk:
                if verbose:
                    _show_in_full(result, verbose, None)
                bulk.add(result, quietly=verbose)
            elif total == 1 or verbose:
                _show_in_full(result, verbose, time.monotonic() - started if total == 1 else None)
            else:
                _show_line(result)
    miscounts = listing.miscounts(selection, as_json)
    status = max(status, int(miscounts > 0))
    if total > 1 and not as_json:
        counts = ", ".join(f"{verdicts[v]:,} {v}" for v in get_args(Verdict) if verdicts[v])
        unchanged = f" ({skipped:,} unchanged, not run)" if skipped else ""
        say(f"\n{count(total, 'task')}: {counts}{unchanged}, in {time.monotonic() - started:.1f} s")
    if bulk:
        bulk.summarise(miscounts, all_is_well=status == 0)
    return status


def _show_line(result: Verified) -> None:
    row = result.row
    counts = f"  {len(row.fail_to_pass)} fail → pass, {len(row.pass_to_pass)} pass → pass"
    if not has_starting_code(row):
        counts = f"  {wording.sentence(row)}"
    verdict = Styled(row.verdict.ljust(9), _COLOURS[row.verdict])
    say(
        verdict,
        one_line(row.id),
        counts if row.tests else "",
        "" if result.ran else "  (unchanged)",
    )
    listing.findings(row.findings, depth=2, place=result.origin.place)


def _show_in_full(result: Verified, verbose: bool, seconds: float | None) -> None:
    row = result.row
    say(Styled(one_line(row.id), bold=True), f": {one_line(row.title)}" if row.title else "", "\n")
    if not has_starting_code(row):
        _solutions(row)
    elif row.tests:
        _matrix(row, verbose)
        _failures(row)
    if verbose:
        _runs(row)
    if row.findings:
        listing.findings(row.findings, place=result.origin.place)
        say()
    sentence = wording.sentence(row)
    say(Styled(row.verdict, _COLOURS[row.verdict], bold=True), sentence and f": {sentence}")
    where = row.environment
    if not result.ran:
        say(f"Unchanged since {row.checked_at}, so not run")
    elif where.sandbox:
        image = f" ({where.image})" if where.image else ""
        took = sum(run.seconds for run in row.runs) if seconds is None else seconds
        say(f"{where.runtime}, {where.sandbox} sandbox{image}, no network, {took:.1f} s")
    if seconds is None:
        say()


def _matrix(row: Row, verbose: bool) -> None:
    table = matrix.of(row, fold=not verbose)
    lines = [terminal.headings(table.subject, *table.columns, "")]
    for line in table.lines:
        statuses = [Styled(cell.status, _COLOURS[cell.status]) for cell in line.cells]
        lines.append([line.test, *statuses, Styled(line.proves, bold=line.proves == matrix.FIXED)])
    terminal.table(lines)
    say(f"... and {len(table.folded):,} pass → pass; -v lists them\n" if table.folded else "")


def _solutions(row: Row) -> None:
    """Print each accepted solution's status and CPU time by case, then why each other one fails."""
    runs = [run for run in row.runs if run.role != "rejected"]
    names = [run.name.rpartition("/")[2] for run in runs]
    lines = [terminal.headings("Case", names[0], "second run", *names[2:])]
    for cases in zip(*(run.cases for run in runs), strict=True):
        cells = [Styled(f"{c.status} {c.seconds:.2f} s", _COLOURS[c.status]) for c in cases]
        lines.append([cases[0].id, *cells])
    terminal.table(lines)
    say()
    if rejected := [(run.name, _ending(run)) for run in row.runs if run.role == "rejected"]:
        terminal.table(rejected)
        say()


def _ending(run: RunLog) -> str:
    last = run.cases[-1]
    failure = f"{_FAILURE_NAMES.get(last.status, last.status)} on {last.id}"
    return "pass" if last.status == "pass" else failure


def _failures(row: Row) -> None:
    if failing := [test for test in row.tests if test.message]:
        say(Styled("On the starting code", bold=True))
        for test in failing:
            say(f"  {one_line(test.id)}\n    {one_line(test.message)}")
        say()


def _runs(row: Row) -> None:
    for role, run in zip(wording.roles(row.runs), row.runs, strict=True):
        name = Styled(one_line(run.name or role), bold=True)
        say(name, f": exit status {run.exit_code}, {run.seconds:.2f} s")
        say(indented(f"  {run.output.rstrip()}", 2), "\n")


class BulkSummary:
    """Prints the first findings as they arrive, and counts verdicts by category."""

    def __init__(self) -> None:
        self._tasks: Counter[str] = Counter()  # by category
        self._passed: Counter[str] = Counter()
        self._structural = self._runtime = 0
        self._shown: Counter[str] = Counter()  # by level
        self._machine_faults: set[Finding] = set()

    def __bool__(self) -> bool:
        return bool(self._tasks)

    def count(self, category: str, passed: bool) -> None:
        name = category or "(none)"
        self._tasks[name] += 1
        self._passed[name] += passed

    def add(self, result: Verified, quietly: bool) -> None:
        row = result.row
        self.count(row.metadata.category, passed=row.verdict == "valid")
        if row.verdict == "invalid":
            self._runtime += bool(row.runs)
            self._structural += not row.runs
        for found in () if quietly else row.findings:
            # When a case fails, "no-fail-to-pass" follows from it and would only add noise.
            is_implied = found.code == Code.NO_FAIL_TO_PASS and len(row.findings) > 1
            if found in self._machine_faults or (is_implied and not row.pass_to_pass):
                continue
            if row.verdict == "error":
                # One machine fault hits every task, so show it once.
                self._machine_faults.add(found)
            self._shown[found.level] += 1
            if self._shown[found.level] <= _MOST_SHOWN:
                listing.findings([found], place=f"{result.origin.place}: {row.id}")

    def summarise(self, miscounts: int, all_is_well: bool) -> None:
        for level, number in self._shown.items():
            if number > _MOST_SHOWN:
                say(f"... and {number - _MOST_SHOWN:,} more {level}s; --json lists them all")
        say()
        shares = [[name, f"{self._passed[name]}/{total}"] for name, total in self._tasks.items()]
        terminal.table([terminal.headings("Category", "Passed"), *shares])
        structural = count(self._structural + miscounts, "structural error")
        runtime = count(self._runtime, "runtime failure")
        say(f"\n{structural}, {runtime}, {self._passed.total()}/{self._tasks.total()} passed")
        if all_is_well:
            say(Styled("ALL GREEN", "green", bold=True))
