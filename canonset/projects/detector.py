"""The interface of the detectors, which work out how a project's tests are run.

A detector makes a first guess. If the reference fails under it, the detector reads the failure and
proposes repairs. `operations/making/trials.py` tries each one, and keeps those that help.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar, NamedTuple

from canonset.errors import MalformedError
from canonset.model import text
from canonset.model.run import FAILING, Outcome, Run
from canonset.model.tree import Tree
from canonset.projects.changes import SplitChange
from canonset.runtime import Runtime


class Project(NamedTuple):
    """A change to a project, with whatever the user or a published row says about its tests."""

    change: SplitChange
    days: Sequence[date]  # The dates to try, in order, for pinning packages.
    version: str = ""  # The project's own version.
    tests: Sequence[str] = ()  # Files, folders or test ids. With none, the whole suite runs.
    changed_tests: bool = False  # Whether to add the tests that the change touches to `tests`.
    environment: Mapping[str, Any] = {}  # Keys of [environment] that must be used as they are.
    command: str = ""
    reports: Sequence[str] = ()


class Recipe(NamedTuple):
    """How to run a project's tests: the keys of task.toml that a detector fills in."""

    runner: str
    environment: Mapping[str, Any] = {}
    tests: Sequence[str] = ()
    command: str = ""
    reports: Sequence[str] = ()
    notes: Sequence[str] = ()  # Sentences for notes.md, on what was chosen and why.
    hidden: Tree = {}  # Files to add to hidden/, such as a manifest with a repair.


class Failure(NamedTuple):
    """What went wrong when the reference was tried with a recipe."""

    recipe: Recipe  # If packages could not be resolved, this is only the detector's outline.
    output: str  # The end of what the resolver, the installer or the tests printed.
    run: Run | None = None  # None if the environment could not be built.
    # Whether no valid task can come of it. Otherwise the failing tests could just be ignored, so
    # only a repair that addresses their cause is worth another run.
    is_fatal: bool = True

    @property
    def failing(self) -> dict[str, Outcome]:
        """The files and tests that failed, by id."""
        outcomes = {**self.run.scopes, **self.run.tests} if self.run else {}
        return {name: outcome for name, outcome in outcomes.items() if outcome.status in FAILING}

    @property
    def text(self) -> str:
        """Every distinct message of a failure, and then the output."""
        messages = dict.fromkeys(outcome.message for outcome in self.failing.values())
        return "\n".join([*messages, self.run.build_error if self.run else "", self.output])


class Repair(NamedTuple):
    """A detector that differs from the one before in one choice."""

    detector: "Detector"
    note: str  # A sentence for notes.md, such as "Added pytz, which tests/test_a.py imports."


@dataclass(frozen=True)
class Detector(ABC):
    """Knows the projects of one language. A subclass has a field for each choice it can revise."""

    project: Project

    sources: ClassVar[re.Pattern[str]]  # It finds the paths of this language's files.
    has_offline_repairs: ClassVar[bool] = False  # Whether a repair may do without a download.

    @abstractmethod
    def outline(self) -> Recipe:
        """What the project's files show at a glance. This runs nothing, and never fails."""

    def recipe(self, runtime: Runtime) -> Recipe:
        """The outline, with its packages pinned. Any tool that this needs runs in a sandbox.

        Raises InstallError if packages cannot be resolved, and MalformedError if the project
        cannot be run without a flag, which the message names.
        """
        return self.outline()

    def repairs(self, failure: Failure, runtime: Runtime) -> Iterator[Repair]:
        """The changes that may cure this failure, with the most likely one first."""
        return iter(())

    def changed_tests(self) -> list[str]:
        """The entries of `tests` that run what the change touches."""
        return list(filter(self.sources.search, self.project.change.test_modules))

    @property
    def tests(self) -> list[str]:
        changed = self.changed_tests() if self.project.changed_tests else []
        return list(dict.fromkeys([*self.project.tests, *changed]))


def text_of(files: Tree, path: str) -> str:
    """The file's text. It is empty if the file is missing or cannot be decoded."""
    try:
        return text.decode(files[path].data)
    except (KeyError, MalformedError):
        return ""
