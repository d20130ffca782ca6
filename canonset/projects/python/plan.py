"""What a Python project's environment will hold, before any package is pinned."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from canonset.lazy import lazy
from canonset.model.tree import Tree
from canonset.projects.detector import Project
from canonset.projects.python import django, installing, interpreters, layout, wanted
from canonset.projects.python.declaration import RUNTIME, Declared
from canonset.projects.python.installing import Installation, Level
from canonset.projects.python.lines import parsed


class Revisions(NamedTuple):
    """The choices that repairs have made. Whatever is left empty stays as it was first guessed."""

    python: str = ""
    tried: frozenset[str] = frozenset()  # the Pythons that failed before this one
    day: date | None = None
    ignores_lock: bool = False
    added: tuple[str, ...] = ()
    dropped: frozenset[str] = frozenset()
    loosened: frozenset[str] = frozenset()  # the packages whose stated versions are disregarded
    pytest: str = ""  # a version specifier
    level: Level | None = None
    is_isolated: bool = False
    version_file: str = ""
    folders: tuple[str, ...] = ()
    skips_conftests: bool = False
    uses_unittest: bool = False


# A pin of one of these suits only the pytest that was pinned beside it.
_GOES_WITH_PYTEST = re.compile(r"pytest|pluggy$|py$")
# The revisions that have no effect once the user has given a key of [environment].
_OVERRIDDEN = {
    "packages": ("day", "ignores_lock", "added", "dropped", "loosened", "pytest"),
    "setup": ("level", "is_isolated", "version_file", "skips_conftests"),
    "pythonpath": ("folders",),
}


@dataclass(frozen=True)
class Plan:
    """The first guess for a project on one Python, with the revisions applied."""

    project: Project
    revisions: Revisions
    tests: Sequence[str]
    pythons: Sequence[str]  # every version that the project allows
    python: str
    found: Declared  # with the reference applied, so that what it adds is installed
    at_start: Declared  # An entry point that the reference adds must not be there beforehand.
    folder: str = ""  # the project's, in a repository of several

    @lazy
    def files(self) -> Tree:
        return self.project.change.solved

    @property
    def days(self) -> list[date]:
        days = [self.revisions.day] if self.revisions.day else self.project.days
        return [max(day, interpreters.usable_from(self.python)) for day in days]

    @lazy
    def pythonpath(self) -> list[str]:
        usual = layout.source_folders(self.project.change)
        packages = [self.folder, *(posixpath.join(self.folder, one) for one in self.found.local)]
        local = (layout.import_folder(self.files, folder) for folder in packages if folder)
        return list(dict.fromkeys([*usual, *local, *self.revisions.folders]))

    @lazy
    def installation(self) -> Installation:
        change, revisions = layout.inside(self.project.change, self.folder), self.revisions
        tests = [entry.removeprefix(f"{self.folder}/") for entry in self.tests]
        if "setup" in self.project.environment:
            return Installation(Level.NOTHING, change.start, self.at_start)
        return Installation(
            revisions.level or installing.first_level(change, self.at_start, tests),
            change.start,
            self.at_start,
            revisions.version_file or installing.version_file(change.start, self.folder),
            revisions.is_isolated,
            self._variables,
            self.folder,
        )

    @property
    def _variables(self) -> dict[str, str]:
        variables = {"PYTEST_ADDOPTS": "--noconftest"} if self.revisions.skips_conftests else {}
        if self._has_pytest_django and (module := django.settings_for_pytest(self.files)):
            variables["DJANGO_SETTINGS_MODULE"] = module
        return variables

    @lazy
    def _has_pytest_django(self) -> bool:
        return django.is_used(self.files) and not django.command(self.files, self.tests)

    @lazy
    def requirements(self) -> list[Requirement]:
        revisions, chosen = self.revisions, []
        first = [*self._first_requirements(), *self.installation.requirements]
        stated = ",".join(str(one.specifier) for one in first if one.name == "pytest")
        replaces_pytest = not interpreters.has_pytest(stated, self.python)
        for one in first:
            name, copy = canonicalize_name(one.name), Requirement(str(one))
            if name in revisions.loosened or (replaces_pytest and _GOES_WITH_PYTEST.match(name)):
                copy.specifier = SpecifierSet()
            if name == "pytest" and revisions.pytest:
                copy.specifier = SpecifierSet(revisions.pytest)
            if name not in revisions.dropped:
                chosen.append(interpreters.with_working_pytest(str(copy), self.python))
        return parsed(sorted({*chosen, *revisions.added}))

    def _first_requirements(self) -> list[Requirement]:
        if django.is_django(self.files):
            own = parsed(self.found.groups[RUNTIME])
            return [*own, *django.own_test_requirements(self.files)]
        chosen = wanted.wanted(layout.inside(self.project.change, self.folder).solved, self.found)
        # An app often leaves Django itself to tox, which tries several releases.
        implied = ["django"] if django.is_used(self.files) else []
        if self._has_pytest_django and self.found.name != "pytest-django":
            implied.append("pytest-django")
        # Every Python once came with setuptools, so few projects declare that they use it.
        if "pkg_resources" in layout.imports(self.files, filter(layout.is_shipped, self.files)):
            implied.append("setuptools<81")
        return [*chosen, *map(Requirement, implied)]

    def allows(self, revisions: Revisions) -> bool:
        """Whether they differ from the present ones only in what the user has left open."""
        fixed = (name for key in self.project.environment for name in _OVERRIDDEN.get(key, ()))
        return all(getattr(revisions, name) == getattr(self.revisions, name) for name in fixed)
