"""Making a task from a draft: detect how its tests run, repair that, and prove the result."""

from collections.abc import Callable
from typing import NamedTuple

from canonset.environments.base import Say, last_lines
from canonset.errors import MachineError, MalformedError
from canonset.kinds import Origin, Task
from canonset.kinds.harness import PlannedRun, run_all
from canonset.model import text
from canonset.model.candidate import RunOptions
from canonset.model.findings import Code, finding
from canonset.model.row import Row
from canonset.model.run import Matrix, Run
from canonset.model.tree import Tree
from canonset.operations import proof
from canonset.operations.making import diagnosis, ignoring, limits
from canonset.operations.making.draft import Choices, TaskBuilder, TaskDraft
from canonset.operations.making.own_tests import own_tests
from canonset.operations.making.trials import Repairer, Trial, stand_in
from canonset.operations.proof import Proof
from canonset.operations.verify import row_of
from canonset.projects.detector import Failure
from canonset.projects.detectors import detector_of
from canonset.runners import RUNNERS
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

_MOST_ROUNDS = 4  # Ignoring some tests can change the results of others.


class MadeTask(NamedTuple):
    """A new task's files, and the row from verifying them."""

    files: Tree
    row: Row
    warning: str = ""


def make(
    draft: TaskDraft,
    name: str,
    origin: Origin,
    runtime: Runtime,
    say: Say = lambda _: None,
    save: Callable[[Tree], None] = lambda _: None,
) -> MadeTask:
    """Build the task in memory and verify it. `save` gets its files each time that they change.

    If its tests cannot be made to run, the row's verdict is "error", and its finding says why.
    Raises MalformedError if the change makes no task at all.
    """
    if not draft.project.change.hidden:
        raise MalformedError("it adds or changes no test")
    given = {**draft.project.environment, **({"image": ""} if draft.dockerfile else {})}
    builder = TaskBuilder(draft, name, origin)
    detector = detector_of(draft.project._replace(environment=given))
    latest = builder.outlined(detector)

    def keep(choices: Choices) -> None:
        nonlocal latest
        latest = choices
        save(builder.files(choices))

    keep(latest)
    try:
        trial = Repairer(builder, runtime, say, keep).best_trial(detector)
        keep(trial.choices._replace(notes=[f"Repair: {note}" for note in trial.choices.notes]))
        if (failure := trial.failure) and not _has_run(failure):
            result = _unrunnable(failure, trial)
            log = f"The last attempt ended with:\n\n```\n{last_lines(failure.output)}\n```"
            keep(latest._replace(notes=[*latest.notes, log]))
        else:
            choices, result = _settle(builder, trial._replace(choices=latest), runtime, say)
            keep(choices)
    except MachineError as error:
        result = Proof([finding(Code.MACHINE_FAULT, str(error))])
    files = builder.files(latest)
    return MadeTask(files, row_of(builder.unchecked(latest), result), _warning(draft, latest))


def _has_run(failure: Failure) -> bool:
    """Whether any test got as far as its assertions, so that the task itself can be judged."""
    outcomes = failure.run.tests.values() if failure.run else ()
    return any(one.status in ("pass", "skip") or one.cause == "assertion" for one in outcomes)


def _unrunnable(failure: Failure, trial: Trial) -> Proof:
    line, repairs = diagnosis.headline(failure), len(trial.choices.notes)
    if diagnosis.is_offline(failure):
        why = f"this machine cannot download what the project needs: {line}"
        return Proof([finding(Code.MACHINE_FAULT, why)])
    made = f", after {text.count(repairs, 'repair')}" if repairs else ""
    lines = (
        "canonset could not work out how to run this project's tests",
        f"It tried {diagnosis.summary(failure.recipe)}{made}",
        f"{'The tests' if failure.run else 'Installing'} failed: {line}",
        "Correct task.toml and run `canonset verify`, or make the task again with "
        "--environment FILE, --tests PATH, or --command and --reports",
    )
    return Proof([finding(Code.NOT_DETECTED, "\n".join(lines))])


def _settle(
    builder: TaskBuilder, trial: Trial, runtime: Runtime, say: Say
) -> tuple[Choices, Proof]:
    """Fit the limits to the reference, ignore the tests that are of no use, and prove the task."""
    assert trial.run
    choices = trial.choices._replace(limits=limits.fitted(trial.choices.limits, trial.run))
    # The trial stands for the first run of the reference, unless a test of it was given more time.
    is_reusable = all(s < choices.limits["test_seconds"] for s in trial.run.elapsed.values())
    first = trial.run if is_reusable else None
    change, runner = builder.draft.project.change, RUNNERS[choices.recipe.runner]
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        say("Running the starting code and the reference")
        task = builder.task(choices)
        matrix, first = _matrix(task, first, runtime), None
        unusable = ignoring.unusable(matrix, own_tests(matrix.tests, change, runner))
        unusable |= ignoring.unpublished(matrix, builder.draft.published, change.solved)
        if not rounds_left or not (more := unusable.keys() - choices.ignore.keys()):
            break
        say(f"Ignoring {text.count(len(more), 'test')} that cannot judge an answer")
        choices = choices._replace(ignore={**choices.ignore, **unusable})
    return choices, proof.of_matrix(task, matrix, runtime)


def _matrix(task: Task, first: Run | None, runtime: Runtime) -> Matrix:
    harness = task.harness(runtime)
    reference = stand_in(harness.reference)
    steps = [(harness.start, SEEDS[0]), (reference, SEEDS[1]), (reference, SEEDS[0])]
    plan = [PlannedRun(harness, candidate, RunOptions(seed)) for candidate, seed in steps]
    start, second, first = [*run_all(plan[:2]), first] if first else run_all(plan)
    return Matrix.of(start, [first, second])


def _warning(draft: TaskDraft, choices: Choices) -> str:
    hidden = draft.project.change.hidden
    ignored = [name for name in choices.ignore if name.partition("::")[0] in hidden]
    if not ignored:
        return ""
    summary = f"Ignored {text.count(len(ignored), 'test')} in the change's own test files"
    return f"{summary}, such as {ignored[0]}, which {choices.ignore[ignored[0]]}"
