"""Trying each mutant on the tests that reach it, and only the survivors on the whole suite."""

import threading
from collections.abc import Sequence

from canonset.model.candidate import RunOptions
from canonset.model.run import shortfall
from canonset.mutants import ChangedFile, Mutant
from canonset.mutants.extents import all_applied
from canonset.operations.audit.context import AuditContext
from canonset.operations.audit.coverage import Coverage, Footprint, Selection, measure
from canonset.operations.audit.results import MutantResult, result_of
from canonset.runtime.threads import OnceCache

# With a quicker suite or fewer mutants, the traced run would cost more than it saves.
_LEAST_SECONDS, _FEWEST_MUTANTS = 1.0, 8
_LARGEST_GROUP = 16


class Groups:
    """Survivors, in groups that one run of the whole suite can confirm.

    No test enters the functions of two members, so that one mutant cannot hide another.
    """

    def __init__(self) -> None:
        self.members: list[list[Mutant]] = []
        self._open: list[tuple[list[Mutant], list[Footprint]]] = []

    def add(self, mutant: Mutant, footprint: Footprint | None) -> None:
        if not footprint:
            self.members.append([mutant])
            return
        for members, taken in self._open:
            if len(members) < _LARGEST_GROUP and not any(_meet(footprint, one) for one in taken):
                members.append(mutant)
                taken.append(footprint)
                return
        self.members.append([mutant])
        self._open.append((self.members[-1], [footprint]))


def _meet(one: Footprint, other: Footprint) -> bool:
    overlaps = one.span[0] <= other.span[1] and other.span[0] <= one.span[1]
    return (overlaps and one.path == other.path) or not one.tests.isdisjoint(other.tests)


class Selector:
    """Finds what the whole suite makes of each mutant, in far fewer runs of it."""

    def __init__(self, context: AuditContext, coverage: Coverage) -> None:
        self._context, self._coverage = context, coverage
        self._controls = OnceCache()
        self._lock = threading.Lock()

    def results(self, mutants: Sequence[Mutant]) -> dict[Mutant, MutantResult]:
        """The result of each mutant that the budget allows, in the same order."""
        context, footprint = self._context, self._coverage.footprint
        expected, groups = Groups(), Groups()

        def screen(mutant: Mutant) -> MutantResult | None:
            if not (result := self._screen(mutant)):
                with self._lock:
                    expected.add(mutant, footprint(mutant))
                    context.reserved = len(expected.members) * context.usual_seconds
            return result

        screened = dict(context.affordable(screen, mutants))
        # They are grouped again in a fixed order, so that timing does not decide the groups.
        for mutant, result in screened.items():
            if not result:
                groups.add(mutant, footprint(mutant))
        confirmed: dict[Mutant, MutantResult] = {}
        for some in context.each(self._confirm, groups.members):
            confirmed |= some
        context.reserved = 0
        return {mutant: result or confirmed[mutant] for mutant, result in screened.items()}

    def _screen(self, mutant: Mutant) -> MutantResult | None:
        """Return None if the mutant passes its own tests, and so awaits the whole suite."""
        plan = self._coverage.plan(mutant)
        for selection in plan.selections:
            if (result := self._run([mutant], self._options(selection))) != "missed":
                return result if self._stands_alone(selection) else self._run([mutant])
        return None if plan.is_complete else self._run([mutant])

    def _stands_alone(self, selection: Selection) -> bool:
        """Whether the reference passes these tests without the others, under the same limits."""

        def control() -> bool:
            context = self._context
            [run] = context.try_all([context.harness.reference.files], self._options(selection))
            return not shortfall(selection.tests, run)

        return self._controls.get(selection, control)

    def _confirm(self, group: Sequence[Mutant]) -> dict[Mutant, MutantResult]:
        """Run the whole suite on all of these at once. Only a mutant that is alone can fail."""
        result = self._run(group)
        if result == "missed" or len(group) == 1:
            return dict.fromkeys(group, result)
        half = len(group) // 2
        return self._confirm(group[:half]) | self._confirm(group[half:])

    def _options(self, selection: Selection) -> RunOptions:
        files = dict.fromkeys(test.partition("::")[0] for test in selection.tests)
        return self._context.until_failure(selection.seconds)._replace(
            only=() if selection.loads_all else list(files),
            selected=selection.tests,
            required=dict.fromkeys(selection.tests),
        )

    def _run(self, mutants: Sequence[Mutant], options: RunOptions | None = None) -> MutantResult:
        context = self._context
        options = options or context.until_failure()
        [run] = context.try_all([all_applied(mutants, context.harness.reference.files)], options)
        return result_of(run, options.required)


def selector_for(
    context: AuditContext, changes: Sequence[ChangedFile], mutants: Sequence[Mutant]
) -> Selector | None:
    """Return None if each mutant should simply run the whole suite."""
    pays = context.usual_seconds >= _LEAST_SECONDS and len(mutants) >= _FEWEST_MUTANTS
    if not pays or "coverage" not in context.harness.features:
        return None
    coverage = measure(context, changes, mutants)
    return Selector(context, coverage) if coverage else None
