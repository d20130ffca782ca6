"""Trying a detector's recipe on the reference, and repairing it until the tests run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from canonset import rules
from canonset.errors import InstallError, MachineError, MalformedError
from canonset.model.candidate import Candidate, RunOptions
from canonset.model.run import Outcome, Run
from canonset.operations.making import diagnosis, limits
from canonset.operations.making.draft import Choices, TaskBuilder
from canonset.operations.making.own_tests import own_tests
from canonset.projects.detector import Detector, Failure, Recipe, Repair
from canonset.runners import RUNNERS
from canonset.runtime import Runtime

MOST_REPAIRS = 10


class Trial(NamedTuple):
    """One recipe, and what the reference did under it."""

    detector: Detector
    choices: Choices  # Its notes are the repairs that led here.
    run: Run | None = None
    own: frozenset[str] = frozenset()  # the change's own tests, among those of the run
    error: InstallError | None = None  # why there is no run

    @property
    def failure(self) -> Failure | None:
        if not (run := self.run):
            assert self.error
            return Failure(self.choices.recipe, self.error.output or str(self.error))
        failure = Failure(self.choices.recipe, run.output, run)
        _, own_passes, passes = self.score
        curable = {name for name, outcome in failure.failing.items() if _may_be_cured(outcome)}
        its_point = {*self.own, *self.detector.project.change.hidden}
        lacks_its_point = not own_passes and not curable.isdisjoint(its_point)
        if not passes or len(curable) > passes or lacks_its_point or run.incomplete:
            return failure
        return failure._replace(is_fatal=False) if curable else None

    @property
    def score(self) -> tuple[bool, int, int]:
        """Whether the reference ran, how many own tests pass, and how many pass in all."""
        outcomes = self.run.tests.items() if self.run else ()
        passing = {test for test, outcome in outcomes if outcome.status == "pass"}
        return bool(self.run), len(passing & self.own), len(passing)

    def is_beyond(self, other: "Trial") -> bool:
        """Whether it got further, or as far with another failure, which may have its own repair."""
        if self.score != other.score:
            return self.score > other.score
        ours, theirs = self.failure, other.failure
        return not (ours and theirs) or diagnosis.causes(ours) != diagnosis.causes(theirs)


@dataclass(frozen=True)
class Repairer:
    """Searches for a recipe under which the reference passes the most tests."""

    builder: TaskBuilder
    runtime: Runtime
    say: Callable[[str], None]
    save: Callable[[Choices], None]

    def best_trial(self, detector: Detector) -> Trial:
        """Raises MachineError if the first guess needs something that this machine lacks."""
        seen: list[Recipe] = []
        self.say(f"Finding out what the {detector.outline().runner} tests need")
        first = self._try(detector, Choices(detector.outline(), limits.GENEROUS), seen)
        assert first
        # Each trial that got further, with its untried repairs. A dead end leads one step back.
        best, path = first, [(first, self._repairs(first))]
        while path and best.failure and len(seen) <= MOST_REPAIRS:
            current, repairs = path[-1]
            if not (repair := next(repairs, None)):
                if current.score > path[max(len(path) - 2, 0)][0].score:
                    break  # The repair that led here did help, so no other is tried in its place.
                path.pop()
                continue
            self.say(f"Trying a repair: {repair.note}")
            choices = current.choices._replace(notes=(*current.choices.notes, repair.note))
            try:
                trial = self._try(repair.detector, choices, seen)
            except (
                MachineError,
                MalformedError,
            ) as error:  # It may need a Python that is not here.
                self.say(f"That cannot be tried: {str(error).splitlines()[0]}")
                seen.append(choices.recipe)
                continue
            if trial and trial.is_beyond(current):
                path.append((trial, self._repairs(trial)))
                # Of two installs that fail, the later one has the cause that is still to be cured.
                if trial.score > best.score or not trial.failure or not best.run:
                    best = trial
        return best

    def _repairs(self, trial: Trial) -> Iterator[Repair]:
        if not (failure := trial.failure):
            return
        if failure.failing and not any(map(_may_be_cured, failure.failing.values())):
            return
        if diagnosis.is_offline(failure) and not trial.detector.has_offline_repairs:
            return
        if failure.is_fatal:
            self.say(f"That failed: {diagnosis.headline(failure)}")
        try:
            yield from trial.detector.repairs(failure, self.runtime)
        except InstallError:
            return

    def _try(self, detector: Detector, choices: Choices, seen: list[Recipe]) -> Trial | None:
        """Run the reference under the detector's recipe. A recipe that was `seen` gives None."""
        try:
            recipe = detector.recipe(self.runtime)
        except InstallError as error:
            seen.append(detector.outline())
            return Trial(detector, choices._replace(recipe=seen[-1]), error=error)
        is_repeat = recipe._replace(notes=()) in seen
        seen.append(recipe._replace(notes=()))
        if is_repeat:
            return None
        choices = choices._replace(recipe=recipe)
        self.save(choices)
        self.say(f"Running the reference with {diagnosis.summary(recipe)}")
        try:
            run, higher = self._run(choices)
            if higher:
                choices = choices._replace(limits={**choices.limits, **higher})
                self.say(f"Running it again with more room: {', '.join(higher)}")
                run, _ = self._run(choices)
        except InstallError as error:
            return Trial(detector, choices, error=error)
        own = own_tests(run.tests, detector.project.change, RUNNERS[recipe.runner])
        return Trial(detector, choices, run, frozenset(own))

    def _run(self, choices: Choices) -> tuple[Run, Mapping[str, float]]:
        """The reference's run, and new values for any limits that it ran into."""
        harness = self.builder.task(choices).harness(self.runtime)
        run = harness.run(stand_in(harness.reference), RunOptions())
        given = self.builder.origin.task_set.settings.limits.model_fields_set
        higher = limits.raised(harness.limits, run)
        return run, {name: value for name, value in higher.items() if name not in given}


def _may_be_cured(outcome: Outcome) -> bool:
    """No repair gives the sandbox a network, and a hang is too costly to try again and again."""
    return not rules.needs_network(outcome) and outcome.cause != "timeout"


def stand_in(reference: Candidate) -> Candidate:
    """A copy of the reference, for which a missing program fails only the tests that use it."""
    return Candidate("accepted", reference.files)
