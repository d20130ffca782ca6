"""What is known of a task before anything runs, and how that becomes the task's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import tomli_w

from canonset import kinds, patches
from canonset.errors import MalformedError
from canonset.kinds import Origin, Task
from canonset.kinds.repo.by_reference import PATCH, TaskByReference
from canonset.lazy import lazy
from canonset.model import text
from canonset.model.findings import errors_in
from canonset.model.tree import File, Tree
from canonset.operations.making import ignoring, limits
from canonset.operations.making.references import StartReference
from canonset.projects.detector import Detector, Project, Recipe
from canonset.projects.overrides import about_unpinned


class TaskDraft(NamedTuple):
    """Everything known about a task before its environment is detected."""

    title: str
    statement: str
    project: Project
    dockerfile: str = ""
    published: Mapping[str, list[str]] = {}
    notes: Sequence[str] = ()
    start: StartReference | None = None  # None for a task that holds its start/


class Choices(NamedTuple):
    """The parts of a task that running it decides."""

    recipe: Recipe
    limits: Mapping[str, float]
    ignore: Mapping[str, str] = {}
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class TaskBuilder:
    """Lays a draft out as a task, in memory."""

    draft: TaskDraft
    name: str
    origin: Origin

    def outlined(self, detector: Detector) -> Choices:
        """The first choices. Raises MalformedError if no recipe could make a task of the draft."""
        choices = Choices(detector.outline(), limits.GENEROUS)
        self.task(choices)
        return choices

    def task(self, choices: Choices) -> Task:
        """Raises MalformedError if the task could not be run as it is."""
        task = self.unchecked(choices)
        if errors := errors_in(task.lint()):
            raise MalformedError(errors[0].message)
        return task

    def unchecked(self, choices: Choices) -> Task:
        task = kinds.from_files(self.name, self.files(choices), self.origin)
        if isinstance(task, TaskByReference):  # This may be a worker that has no clone.
            task.give_start(self.draft.project.change.start)
        return task

    def files(self, choices: Choices) -> Tree:
        unpinned = about_unpinned(self.draft.project.environment.get("packages", ()))
        notes = filter(None, (*self.draft.notes, unpinned, *choices.recipe.notes, *choices.notes))
        texts = {
            "task.toml": tomli_w.dumps(self._spec(choices)),
            "notes.md": "".join(f"{note}\n\n" for note in notes)[:-1],
        }
        added = {f"hidden/{path}": file for path, file in choices.recipe.hidden.items()}
        return {**self._fixed_files, **added, **_encoded(texts)}

    def _spec(self, choices: Choices) -> dict[str, Any]:
        recipe, set_limits = choices.recipe, self.origin.task_set.settings.limits.model_fields_set
        spec = {
            "title": text.encodable(self.draft.title),
            "runner": recipe.runner,
            "command": recipe.command,
            "reports": list(recipe.reports),
            "tests": list(recipe.tests),
            "ignore": {**ignoring.deleted(self.draft.project.change), **choices.ignore},
            "start": self.draft.start and self.draft.start.spec.model_dump(exclude_defaults=True),
            # An empty `setup_files` differs from an absent one, which means the whole tree.
            "environment": {k: v for k, v in recipe.environment.items() if v or k == "setup_files"},
            "limits": {k: v for k, v in choices.limits.items() if k not in set_limits},
            "published": self.draft.published,
        }
        return {key: value for key, value in spec.items() if value}

    @lazy
    def _fixed_files(self) -> Tree:
        change, by_reference = self.draft.project.change, self.draft.start
        if not (patch := patches.between(change.start, change.reference)):
            raise MalformedError("it changes nothing but tests")
        texts = {
            "statement.md": f"{self.draft.statement}\n",
            "reference.patch": patch,
            "Dockerfile": self.draft.dockerfile,
            PATCH: by_reference.patch if by_reference else "",
        }
        start = {} if by_reference else change.start
        return {
            **_encoded(texts),
            **{f"start/{path}": file for path, file in start.items()},
            **{f"hidden/{path}": file for path, file in change.hidden.items()},
        }


def _encoded(texts: Mapping[str, str]) -> Tree:
    return {path: File(text.encodable(one).encode()) for path, one in texts.items() if one}
