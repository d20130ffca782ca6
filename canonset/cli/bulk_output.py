"""Output of `verify` for banks, which hold thousands of tasks: the findings, then the totals."""

from collections import Counter

from canonset.cli import listing, terminal
from canonset.cli.terminal import Styled, say
from canonset.model.findings import Code, Finding
from canonset.model.text import count
from canonset.operations.verify import Verified

_MOST_SHOWN = 60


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

    def add(self, result: Verified, quietly: bool) -> None:
        row = result.row
        category = row.metadata.category or "(none)"
        self._tasks[category] += 1
        self._passed[category] += row.verdict == "valid"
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
