"""Output of `verify`: the matrix for one task, a line each for many."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import get_args

from canonset.cli import listing, terminal
from canonset.cli.bulk import Bulk
from canonset.cli.terminal import Piece, Styled, indented, one_line, say
from canonset.model import wording
from canonset.model.findings import Verdict
from canonset.model.row import Row
from canonset.model.text import count
from canonset.operations.verify import Verified
from canonset.sources import Selection

_COLOURS = {
    **dict.fromkeys(("pass", "valid"), "green"),
    **dict.fromkeys(("fail", "error", "timeout", "invalid"), "red"),
    **dict.fromkeys(("skip", "missing"), "yellow"),
}
_MOST_LINES = 60  # Past this, tests that pass throughout are only counted.
_WRONG = {"fail": "wrong answer", "error": "crash"}


def show(
    results: Iterable[Verified], selection: Selection, as_json: bool, strict: bool, verbose: bool
) -> int:
    """Returns the exit status."""
    started, total = time.monotonic(), len(selection)
    status, verdicts, skipped, bulk, faults = 0, Counter[str](), 0, Bulk(), set()
    with terminal.progress(total) as advance:
        for result in results:
            row = result.row
            status = max(status, listing.exit_status(row.findings, strict))
            verdicts[row.verdict] += 1
            skipped += not result.ran
            if as_json:
                terminal.emit(row.to_json())
                if row.verdict == "error" and row.findings[-1] not in faults:
                    faults.add(row.findings[-1])
                    terminal.complain(f"{row.id}: {row.findings[-1].message}")
            elif result.in_bulk:
                if verbose:
                    _in_full(result, verbose, None)
                bulk.add(result, quietly=verbose)
            elif total == 1 or verbose:
                _in_full(result, verbose, time.monotonic() - started if total == 1 else None)
            else:
                _in_a_line(result)
            advance(1)
    miscounts = listing.miscounts(selection, as_json)
    status = max(status, int(miscounts > 0))
    if total > 1 and not as_json:
        counts = ", ".join(f"{verdicts[v]:,} {v}" for v in get_args(Verdict) if verdicts[v])
        unchanged = f" ({skipped:,} unchanged, not run)" if skipped else ""
        say(f"\n{count(total, 'task')}: {counts}{unchanged}, in {time.monotonic() - started:.1f} s")
    if bulk:
        bulk.summarise(miscounts, all_is_well=status == 0)
    return status


def _in_a_line(result: Verified) -> None:
    row = result.row
    counts = f"  {len(row.fail_to_pass)} fail → pass, {len(row.pass_to_pass)} pass → pass"
    say(
        Styled(row.verdict.ljust(9), _COLOURS[row.verdict]),
        one_line(row.id),
        counts if row.tests else "",
        "" if result.ran else "  (unchanged)",
    )
    listing.findings(row.findings, depth=2, place=result.origin.place)


def _in_full(result: Verified, verbose: bool, seconds: float | None) -> None:
    row = result.row
    say(Styled(one_line(row.id), bold=True), f": {one_line(row.title)}" if row.title else "", "\n")
    if any(run.cases for run in row.runs):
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
    proves = dict.fromkeys(row.fail_to_pass, Styled("fail → pass", bold=True))
    proves |= dict.fromkeys(row.pass_to_pass, Styled("pass → pass"))
    hidden = set() if verbose or len(row.tests) <= _MOST_LINES else set(row.pass_to_pass)
    headings = ("Test", "Starting code", "Reference", "Second run", "")
    lines: list[list[Piece]] = [[Styled(heading, bold=True) for heading in headings]]
    for test in row.tests:
        if test.id not in hidden:
            statuses = [
                Styled(status, _COLOURS[status]) for status in (test.start, *test.reference)
            ]
            lines.append([test.id, *statuses, proves.get(test.id, "")])
    terminal.table(lines)
    say(f"... and {len(hidden):,} pass → pass; -v lists them\n" if hidden else "")


def _solutions(row: Row) -> None:
    """Each solution on each case, with its CPU time."""
    runs = [run for run in row.runs if run.role != "rejected"]
    names = [run.name.rpartition("/")[2] for run in runs]
    headings = ["Case", names[0], "second run", *names[2:]]
    lines: list[list[Piece]] = [[Styled(heading, bold=True) for heading in headings]]
    for cases in zip(*(run.cases for run in runs), strict=True):
        cells = [Styled(f"{c.status} {c.seconds:.2f} s", _COLOURS[c.status]) for c in cases]
        lines.append([cases[0].id, *cells])
    terminal.table(lines)
    say()
    if rejected := [(run.name, run.cases[-1]) for run in row.runs if run.role == "rejected"]:
        fates = [
            (name, f"{_WRONG.get(c.status, c.status)} on {c.id}" if c.status != "pass" else "pass")
            for name, c in rejected
        ]
        terminal.table(fates)
        say()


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
