"""The detector of Python projects."""

import re
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from canonset.environments.base import Requirements
from canonset.errors import MachineError
from canonset.projects.detector import Detector, Recipe
from canonset.projects.python import project as python
from canonset.projects.python.pins import pins_of
from canonset.projects.resolving import first_pins
from canonset.runtime import Runtime
from canonset.toolchains.python import Python


@dataclass(frozen=True)
class PythonDetector(Detector):
    """Chooses a Python, pins the packages, and installs the project if its tests need that."""

    sources = re.compile(r"\.py$")

    def outline(self) -> Recipe:
        return Recipe("pytest", self.project.environment, self.tests)

    def recipe(self, runtime: Runtime) -> Recipe:
        change, days, given = self.project.change, self.project.days, dict(self.project.environment)
        project = python.examine(change.solved, days[-1])
        found: dict[str, Any] = {"pythonpath": project.pythonpath}
        notes: list[str] = []
        if "image" in given:
            return Recipe("pytest", found | given, self.tests)
        found["python"] = name = given.get("python") or _first_available(project.pythons, runtime)
        if "packages" not in given:
            requirements = [python.with_working_pytest(one, name) for one in project.requirements]
            requirements += project.build
            oldest = python.USABLE_FROM.get(".".join(name.split(".")[:2]), date.min)
            resolve = partial(pins_of, runtime, name, requirements)
            found["packages"] = first_pins(resolve, (max(day, oldest) for day in days), notes)
        if project.build:
            pins = (found | given)["packages"]
            found["setup"] = [python.install_command(change.start, pins, self.project.version)]
        return Recipe("pytest", found | given, self.tests, notes=notes)


def _first_available(pythons: list[str], runtime: Runtime) -> str:
    failures = []
    for name in pythons:
        try:
            runtime.prepare(Requirements(Python(), name))
            return name
        except MachineError as error:
            failures.append(error)
    raise failures[0]
