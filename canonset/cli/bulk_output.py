"""Output of `verify` for banks, which hold thousands of tasks: the findings, then the totals."""

from collections import Counter

from canonset.cli import listing, terminal
from canonset.cli.terminal import Styled, say
from canonset.model.findings import Code, Finding, Verdict
from canonset.model.text import count
from canonset.operations.verify import Verified

_MOST_SHOWN = 60


class BulkSummary:
    """Prints the first findings as they arrive, and counts verdicts by category."""

    def __init__(self) -> None:
        self._verdicts: Counter[tuple[str, Verdict]] = Counter()
        self._structural = self._runtime = 0
        self._shown: Counter[str] = Counter()  # by level
        self._machine_faults: set[Finding] = set()

    def __bool__(self) -> bool:
        return bool(self._verdicts)

    def add(self, result: Verified, quietly: bool) -> None:
        row = result.row
        self._verdicts[row.metadata.category or "(none)", row.verdict] += 1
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
        totals: Counter[str] = Counter()
        for (category, _), number in self._verdicts.items():
            totals[category] += number
        lines = [terminal.headings("Category", "Passed")]
        lines += [[name, f"{self._verdicts[name, 'valid']}/{n}"] for name, n in totals.items()]
        terminal.table(lines)
        passed = sum(self._verdicts[name, "valid"] for name in totals)
        say(
            f"\n{count(self._structural + miscounts, 'structural error')}, "
            f"{count(self._runtime, 'runtime failure')}, {passed}/{totals.total()} passed"
        )
        if all_is_well:
            say(Styled("ALL GREEN", "green", bold=True))
