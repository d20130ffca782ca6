"""Ignoring a new task's unusable tests, round by round, until its results can be trusted."""

from collections.abc import Callable, Collection, Sequence

from canonset.kinds import Task
from canonset.kinds.harness import PlannedRun, run_all
from canonset.model import text
from canonset.model.candidate import RunOptions
from canonset.model.findings import Code, finding
from canonset.model.run import Matrix, Run
from canonset.operations import proof
from canonset.operations.making import ignoring, limits
from canonset.operations.making.draft import Choices, TaskBuilder
from canonset.operations.making.own_tests import own_tests
from canonset.operations.making.screening import screen
from canonset.operations.making.trials import Trial, stand_in
from canonset.operations.proof import Proof
from canonset.runners import RUNNERS
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

_MOST_ROUNDS = 10
# To stop at the first round that looks clean would favour a lucky one. So where there is reason for
# doubt, this many in a row must agree.
_ROUNDS_IN_DOUBT = 3


def settle(
    builder: TaskBuilder, trial: Trial, runtime: Runtime, say: Callable[[str], None]
) -> tuple[Choices, Proof]:
    """Fit the limits to the reference, ignore the tests that are of no use, and prove the task."""
    assert trial.run
    choices = trial.choices._replace(limits=limits.fitted(trial.choices.limits, trial.run))
    # The trial stands for the first run of the reference, unless a test of it was given more time.
    is_reusable = all(s < choices.limits["test_seconds"] for s in trial.run.elapsed.values())
    first = trial.run if is_reusable else None
    change, runner = builder.draft.project.change, RUNNERS[choices.recipe.runner]
    if screening := screen(builder.task(choices), trial, runtime):
        say(_ignoring(screening.ignore))
        # A test may depend on an ignored one, so the trial is no longer a run of this task.
        choices, first = choices._replace(ignore=screening.ignore), None
    rounds: list[Matrix] = []
    agreeing: list[Matrix] = []  # the rounds since `ignore` last changed
    while True:
        say("Running the starting code and the reference" + (" again" if rounds else ""))
        task = builder.task(choices)
        matrix, first = _matrix(task, first, runtime), None
        if screening and not rounds:
            rounds = [screening.as_round(matrix)]
        rounds, agreeing = [*rounds, matrix], [*agreeing, matrix]
        own = own_tests(matrix.tests, change, runner)
        unusable = ignoring.unusable(rounds, own)
        unusable |= ignoring.unpublished(matrix, builder.draft.published, change.solved)
        more = unusable.keys() - choices.ignore.keys()
        unsteady = ignoring.flaky(agreeing)
        if len(rounds) == _MOST_ROUNDS or not own.isdisjoint(unsteady):
            why = "its results still change from one round of runs to the next"
            doubt = next((f"{test} {unsteady[test]}" for test in sorted(own & {*unsteady})), why)
            return choices, _with_doubt(proof.of_matrix(task, matrix, runtime), doubt)
        if more:
            say(_ignoring(more))
            choices, agreeing = choices._replace(ignore={**unusable, **choices.ignore}), []
        elif len(agreeing) >= _rounds_needed(rounds, own):
            return choices, proof.of_matrix(task, matrix, runtime)


def _ignoring(tests: Collection[str]) -> str:
    return f"Ignoring {text.count(len(tests), 'test')} that cannot judge an answer"


def _rounds_needed(rounds: Sequence[Matrix], own: Collection[str]) -> int:
    fixed = set(rounds[-1].fail_to_pass)
    is_by_proxy = own and fixed.isdisjoint(own)  # An old test may have failed by chance.
    return _ROUNDS_IN_DOUBT if fixed and (is_by_proxy or ignoring.flaky(rounds)) else 1


def _with_doubt(proven: Proof, why: str) -> Proof:
    if any(found.code == Code.FLAKY for found in proven.findings):
        return proven
    return proven._replace(findings=[finding(Code.FLAKY, why), *proven.findings])


def _matrix(task: Task, first: Run | None, runtime: Runtime) -> Matrix:
    harness = task.harness(runtime)
    reference = stand_in(harness.reference)
    steps = [(harness.start, SEEDS[0]), (reference, SEEDS[1]), (reference, SEEDS[0])]
    plan = [PlannedRun(harness, candidate, RunOptions(seed)) for candidate, seed in steps]
    start, second, first = [*run_all(plan[:2]), first] if first else run_all(plan)
    return Matrix.of(start, [first, second])
