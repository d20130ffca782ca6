"""Making a task from a draft: detect how its tests run, repair that, and prove the result."""

from collections.abc import Callable
from typing import NamedTuple

from canonset.environments.base import Say, last_lines
from canonset.errors import MachineError
from canonset.kinds import Origin
from canonset.model import text
from canonset.model.findings import Code, finding
from canonset.model.row import Row
from canonset.model.tree import Tree
from canonset.operations.making import diagnosis
from canonset.operations.making.draft import Choices, TaskBuilder, TaskDraft
from canonset.operations.making.settling import settle
from canonset.operations.making.trials import Repairer, Trial
from canonset.operations.proof import Proof
from canonset.operations.verify import row_of
from canonset.projects.detector import Failure
from canonset.projects.detectors import detector_of
from canonset.runtime import Runtime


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
            choices, result = settle(builder, trial._replace(choices=latest), runtime, say)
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
        "Correct task.toml, for example by adding a missing package to `packages`, and run "
        "`canonset verify`. Or remove the folder, and make the task again with "
        "--environment FILE, --tests PATH, or --command and --reports",
    )
    return Proof([finding(Code.NOT_DETECTED, "\n".join(lines))])


def _warning(draft: TaskDraft, choices: Choices) -> str:
    hidden = draft.project.change.hidden
    ignored = [name for name in choices.ignore if name.partition("::")[0] in hidden]
    if not ignored:
        return ""
    summary = f"Ignored {text.count(len(ignored), 'test')} in the change's own test files"
    return f"{summary}, such as {ignored[0]}, which {choices.ignore[ignored[0]]}"
