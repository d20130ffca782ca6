"""Output of `verify` for tasks that come by the thousand: failures, and then counts."""

from collections import Counter

from canonset.cli import listing, terminal
from canonset.cli.terminal import Piece, Styled, say
from canonset.model.findings import Code, Finding, Verdict
from canonset.model.text import count
from canonset.operations.verify import Verified

_MOST_SHOWN = 60


class Bulk:
    def __init__(self) -> None:
        self._verdicts: Counter[tuple[str, Verdict]] = Counter()
        self._structural = self._runtime = 0
        self._shown: Counter[str] = Counter()  # by level
        self._faults: set[Finding] = set()

    def __bool__(self) -> bool:
        return bool(self._verdicts)

    def add(self, result: Verified, quietly: bool) -> None:
        row = result.row
        self._verdicts[row.metadata.category or "(none)", row.verdict] += 1
        if row.verdict == "invalid":
            self._runtime += bool(row.runs)
            self._structural += not row.runs
        for found in () if quietly else row.findings:
            # A failing case means that it proves nothing; saying so again only adds noise.
            is_implied = found.code == Code.NO_FAIL_TO_PASS and len(row.findings) > 1
            if found in self._faults or (is_implied and not row.pass_to_pass):
                continue
            if row.verdict == "error":
                self._faults.add(found)  # All of them have the same one.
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
        lines: list[list[Piece]] = [[Styled("Category", bold=True), Styled("Passed", bold=True)]]
        lines += [[name, f"{self._verdicts[name, 'valid']}/{n}"] for name, n in totals.items()]
        terminal.table(lines)
        passed = sum(self._verdicts[name, "valid"] for name in totals)
        say(
            f"\n{count(self._structural + miscounts, 'structural error')}, "
            f"{count(self._runtime, 'runtime failure')}, {passed}/{totals.total()} passed"
        )
        if all_is_well:
            say(Styled("ALL GREEN", "green", bold=True))
