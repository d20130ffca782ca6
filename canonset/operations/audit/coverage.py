"""Which tests reach each mutant, as one traced run of the reference shows."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from canonset.model.answer import Answer
from canonset.model.candidate import RunOptions
from canonset.model.run import PASSED, Reach, Run
from canonset.mutants import ChangedFile, Mutant
from canonset.mutants.extents import Extent, extent
from canonset.operations.audit.context import AuditContext

_ANY_LINE = 0
_MOST_SHARE = 0.5  # of the tests' time. Above it, the whole suite is hardly slower.
_CHEAP_SECONDS, _DEAR_SECONDS = 0.2, 0.8
_NOTHING = Reach(0, False, 0)


class Selection(NamedTuple):
    """Some tests to run without the others."""

    tests: tuple[str, ...]  # in the suite's order
    seconds: float  # what they take together
    loads_all: bool  # The mutant may run at import, so it may keep any file of tests from loading.


class Plan(NamedTuple):
    """The selections to try on a mutant, in turn, before the whole suite."""

    selections: Sequence[Selection]
    is_complete: bool  # They hold every test that is known to depend on the mutant.


class Footprint(NamedTuple):
    """All that a mutant was seen to touch. Mutants with none in common may share a run."""

    tests: frozenset[str]  # those that enter its function
    path: str
    span: tuple[int, int]


class Coverage:
    """What each test reaches. It may miss something, so it never decides a result by itself."""

    def __init__(
        self,
        extents: Mapping[Mutant, Extent],
        watched: Sequence[tuple[str, int]],
        run: Run,
        required: Collection[str],
    ) -> None:
        self._extents = extents
        self._bits = {place: number for number, place in enumerate(watched)}
        self._shared = run.reached.get("", _NOTHING)
        self._tests = dict.fromkeys([*run.tests, *required], _NOTHING) | dict(run.reached)
        self._tests.pop("", None)
        self._required = frozenset(required)
        # A test that tracing upsets did not take its usual path.
        self._blind = {
            test
            for test in self._required
            if test not in run.reached or run.reached[test].is_blind or run.outcome(test) != PASSED
        }

    def plan(self, mutant: Mutant) -> Plan:
        if not (where := self._extents.get(mutant)):
            return Plan([], is_complete=False)
        function = self._mask(mutant.path, where.function)
        is_local = bool(self.footprint(mutant))
        tests = self._with_blind(function)
        if not is_local and not self._reaching(function):
            tests = self._with_blind(self._mask(mutant.path, [_ANY_LINE]))
        elif where.statement:
            fewer = self._with_blind(self._mask(mutant.path, where.statement))
            # Mutants that share a selection share its control run, so a small saving is no gain.
            if self._seconds(tests) - self._seconds(fewer) > _CHEAP_SECONDS:
                tests = fewer

        stages = []
        if self._seconds(tests) > _DEAR_SECONDS:  # One of the quickest usually catches it.
            by_time = sorted(tests, key=lambda test: self._tests[test].seconds)
            totals = accumulate(self._tests[test].seconds for test in by_time)
            stages.append(set(by_time[: sum(total <= _CHEAP_SECONDS for total in totals)]))
        is_worthwhile = self._seconds(tests) <= _MOST_SHARE * self._seconds(self._tests)
        if is_worthwhile:
            stages.append(tests)
        loads_all = not where.statement or not is_local
        selections = [
            Selection(tuple(filter(some.__contains__, self._tests)), self._seconds(some), loads_all)
            for some in stages
            if some
        ]
        return Plan(selections, is_complete=is_worthwhile and is_local)

    def footprint(self, mutant: Mutant) -> Footprint | None:
        """None means that the mutant may affect any test."""
        where = self._extents[mutant]
        function = self._mask(mutant.path, where.function)
        if not where.is_local or self._is_shared(function):
            return None
        return Footprint(frozenset(self._reaching(function)), mutant.path, mutant.span)

    def _mask(self, path: str, lines: Iterable[int]) -> int:
        return sum(1 << self._bits[path, line] for line in lines)

    def _is_shared(self, mask: int) -> bool:
        return self._shared.is_blind or bool(self._shared.lines & mask)

    def _reaching(self, mask: int) -> set[str]:
        return {test for test, reach in self._tests.items() if reach.lines & mask}

    def _with_blind(self, mask: int) -> set[str]:
        return (self._reaching(mask) | self._blind) & self._required

    def _seconds(self, tests: Iterable[str]) -> float:
        return math.fsum(self._tests[test].seconds for test in tests)


def measure(
    context: AuditContext, changes: Sequence[ChangedFile], mutants: Sequence[Mutant]
) -> Coverage | None:
    """Trace the reference. Return None if that gives nothing to go by, or the budget is spent."""
    sources = {one.path: one.source for one in changes if one.source and one.source.is_python}
    extents = {one: extent(one, sources[one.path]) for one in mutants if one.path in sources}
    watched = sorted(
        {
            (mutant.path, line)
            for mutant, where in extents.items()
            for line in (_ANY_LINE, *where.function, *where.statement)
        }
    )

    def trace(options: RunOptions) -> Run:
        answer = Answer("tree", files=context.harness.reference.files)
        return context.harness.run(context.harness.candidate(answer), options)

    plan = [RunOptions(brief=True, watched=watched)] if watched else []
    for _, run in context.affordable(trace, plan):
        # If no test reaches any of the files, the tests run some copy that the tracer cannot see.
        has_lines = any(reach.lines for reach in run.reached.values())
        if has_lines and not run.incomplete and not run.broken:
            return Coverage(extents, watched, run, context.required)
    return None
