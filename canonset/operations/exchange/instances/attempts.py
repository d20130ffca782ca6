"""Making a row's task in the environment that the row states, or else in a detected one."""

from collections.abc import Callable, Mapping
from typing import Any

from canonset.environments.base import Say
from canonset.errors import MalformedError
from canonset.kinds.repo.published import Spellings
from canonset.model.findings import errors_in
from canonset.model.row import Row
from canonset.operations.making.draft import TaskDraft
from canonset.operations.making.make import MadeTask

_VERDICTS = ("error", "invalid", "valid")  # from worst to best


def best_attempt(
    draft: TaskDraft, stated: Mapping[str, Any], make: Callable[[TaskDraft], MadeTask], say: Say
) -> tuple[MadeTask, str]:
    """The task, and why it does not have the stated environment, if it does not.

    The keys that the user gave, which `draft` has, win over those that the row states.
    """
    given = draft.project.environment
    keys = ", ".join(key for key in stated if key not in given)
    if not keys or draft.dockerfile or "image" in given:
        return make(draft), ""
    project = draft.project._replace(environment={**stated, **given})
    notes = [*draft.notes, f"These keys of [environment] come from the row: {keys}."]
    first = None
    try:
        first = make(draft._replace(project=project, notes=notes))
        if not (problem := _problem(first.row, draft)):
            return first, ""
    except MalformedError as error:
        problem = str(error)
    caveat = f"The row's own environment did not work, so one was detected: {problem}"
    say("The row's own environment did not work. Detecting one")
    second = make(draft._replace(notes=[*draft.notes, caveat]))
    if first and first.row.tests and _merit(first.row, draft) >= _merit(second.row, draft):
        return first, ""
    return second, caveat


def _problem(row: Row, draft: TaskDraft) -> str:
    if errors := errors_in(row.findings):
        return errors[0].message
    missed = _unconfirmed(row, draft)
    return f"{missed[0]} is not fail-to-pass in it" if missed else ""


def _merit(row: Row, draft: TaskDraft) -> tuple[int, int]:
    return _VERDICTS.index(row.verdict), -len(_unconfirmed(row, draft))


def _unconfirmed(row: Row, draft: TaskDraft) -> list[str]:
    """The published fail-to-pass tests that are not so here."""
    proven = Spellings(row.fail_to_pass, draft.project.change.solved)
    return [name for name in draft.published.get("fail_to_pass", ()) if not proven.tests_of(name)]
