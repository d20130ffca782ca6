"""The detector of Python projects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from canonset.projects.detector import Detector, Failure, Recipe, Repair
from canonset.projects.python import django, installing, interpreters, layout, metadata
from canonset.projects.python.declaration import PACKAGING, RUNTIME, Declared
from canonset.projects.python.installing import Level
from canonset.projects.python.pins import pinned
from canonset.projects.python.plan import Plan, Revisions
from canonset.projects.python.repairs import Symptoms
from canonset.projects.python.requirements import declared
from canonset.runtime import Runtime

_FEW_DEPENDENCIES = 2
_FIRST_GUESS = Revisions()


@dataclass(frozen=True)
class PythonDetector(Detector):
    """Chooses a Python and a runner, pins the packages, and installs what the tests need."""

    revisions: Revisions = _FIRST_GUESS

    sources = re.compile(r"\.py$")

    def outline(self) -> Recipe:
        change, tests = self.project.change, self.tests
        command = django.command(change.solved, tests)
        runner = "unittest" if command or self.revisions.uses_unittest else "pytest"
        environment = {"pythonpath": layout.source_folders(change), **self.project.environment}
        return Recipe(runner, environment, tests, command)

    def recipe(self, runtime: Runtime) -> Recipe:
        outline, given = self.outline(), dict(self.project.environment)
        if "image" in given:
            return outline
        plan = self._plan(runtime)
        found = replace(plan.found, locked=[]) if self.revisions.ignores_lock else plan.found
        notes = list(found.notes)
        chosen: dict[str, Any] = {"python": plan.python, "pythonpath": plan.pythonpath}
        if "packages" not in given:
            wanted = [str(one) for one in plan.requirements]
            chosen["packages"] = pinned(runtime, plan.python, wanted, plan.days, found, notes)
        chosen |= plan.installation.environment((chosen | given)["packages"], plan.pythonpath)
        return outline._replace(environment=chosen | given, notes=notes)

    def repairs(self, failure: Failure, runtime: Runtime) -> Iterator[Repair]:
        if "image" in self.project.environment:
            return
        is_available = partial(interpreters.is_available, runtime)
        for revisions, note in Symptoms(self._plan(runtime), failure, is_available).proposals():
            yield Repair(replace(self, revisions=revisions), note)

    def changed_tests(self) -> list[str]:
        change = self.project.change
        if django.is_django(change.solved):
            return django.changed_tests(change)
        return layout.changed_tests(change)

    def _plan(self, runtime: Runtime) -> Plan:
        project, folder = self.project, self._folder()
        change = layout.inside(project.change, folder)
        files, day = change.solved, project.days[-1]
        glance = declared(files)
        pythons = interpreters.ranked(files, glance.python, day, self._prefers_warm(glance))
        python = project.environment.get("python") or self.revisions.python
        python = python or interpreters.first_available(pythons, runtime)
        found = at_start = metadata.ask(files, python, day, project.version, runtime)
        if any(files.get(name) != change.start.get(name) for name in PACKAGING):
            at_start = metadata.ask(change.start, python, day, project.version, runtime)
        return Plan(project, self.revisions, self.tests, pythons, python, found, at_start, folder)

    def _folder(self) -> str:
        """The folder of the changed project, unless the root's workspace already covers it."""
        folder = layout.project_folder(self.project.change)
        return folder if folder and folder not in declared(self.project.change.solved).local else ""

    def _prefers_warm(self, found: Declared) -> bool:
        """Whether a later Python than the commit's would run faster, and at little risk.

        It needs later packages too, and each dependency is another that may have changed.
        """
        change = self.project.change
        is_cold = (
            installing.first_level(change, found, self.tests) is not Level.NOTHING
            or installing.version_file(change.start)
            or self.outline().runner != "pytest"
        )
        return not is_cold and len(found.groups[RUNTIME]) <= _FEW_DEPENDENCIES
