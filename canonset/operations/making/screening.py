"""Finding the tests that always fail from a few of the suite's files, in place of a whole round."""

from typing import NamedTuple

from canonset.kinds import Task
from canonset.kinds.harness import PlannedRun, run_all
from canonset.model.candidate import RunOptions
from canonset.model.run import FAILING, Matrix, Run
from canonset.model.tree import Tree
from canonset.operations.making import ignoring
from canonset.operations.making.trials import Trial, stand_in
from canonset.runners import RUNNERS
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

_LARGEST_SHARE = 0.5  # of the suite's tests; with more, a whole round costs little extra


class Screening(NamedTuple):
    """What to ignore, and the runs that showed it. They are never part of a proof."""

    ignore: dict[str, str]
    start: Run  # of some files only
    reference: Run  # of the whole suite

    def as_round(self, later: Matrix) -> Matrix:
        """These runs as evidence of flakiness. `later` stands in for the files that did not run."""
        seen = {row.test: self.start.outcome(row.test) for row in later.rows}
        gaps = {row.test: row.start for row in later.rows if seen[row.test].status == "missing"}
        return Matrix.of(Run(seen | gaps), [self.reference])


def screen(task: Task, trial: Trial, runtime: Runtime) -> Screening | None:
    """Run the files that fail in the trial, and the change's own, on the start and the reference.

    A test may behave otherwise without the rest of the suite. So this gives None, and leaves the
    decision to a whole round, unless every failure is the same in all three runs.
    """
    assert trial.run
    whole = trial.run
    failing = [*whole.broken, *(test for test, one in whole.tests.items() if one.status in FAILING)]
    if not failing or not trial.own or whole.incomplete or "" in failing:
        return None
    if not (places := _places(trial, [*failing, *trial.own], trial.detector.project.change.solved)):
        return None
    harness = task.harness(runtime)
    steps = [(harness.start, SEEDS[0]), (stand_in(harness.reference), SEEDS[1])]
    plan = [PlannedRun(harness, one, RunOptions(seed, only=places)) for one, seed in steps]
    start, again = run_all(plan)
    matrix = Matrix.of(start, [whole, again])
    is_steady = all(whole.outcome(test).status == one.status for test, one in again.tests.items())
    is_alike = all(ignoring.fails_alike(name, [whole, start, again]) for name in failing)
    if not is_steady or not is_alike or trial.own.isdisjoint(matrix.fail_to_pass):
        return None
    ignore = ignoring.always_failing(matrix)
    return Screening(ignore, start, whole) if ignore else None


def _places(trial: Trial, names: list[str], files: Tree) -> list[str]:
    """What to run for the whole files of these tests, or nothing if that would save too little."""
    assert trial.run
    runner, tests = RUNNERS[trial.choices.recipe.runner], trial.run.tests
    if runner.runs_command:  # The command alone chooses the tests.
        return []
    homes = runner.files_of_tests([*tests, *names], files)
    wanted = {homes[name] for name in names if name in homes}
    neighbours = (test for test in tests if homes.get(test) in wanted)
    places = {name.partition("::")[0] for name in (*names, *neighbours)}
    chosen = sum(test.partition("::")[0] in places for test in tests)
    return sorted(places) if chosen <= _LARGEST_SHARE * len(tests) else []
