"""The detector of JavaScript and TypeScript projects."""

import re
from dataclasses import dataclass
from functools import partial

from canonset.projects.detector import Detector, Recipe
from canonset.projects.node.pins import pins_of
from canonset.projects.node.project import examine
from canonset.projects.resolving import first_pins
from canonset.runtime import Runtime


@dataclass(frozen=True)
class NodeDetector(Detector):
    """Chooses the runner, and pins the packages that the tests can reach."""

    sources = re.compile(r"\.[cm]?[jt]sx?$")

    def outline(self) -> Recipe:
        return Recipe("node", self.project.environment, self.tests)

    def recipe(self, runtime: Runtime) -> Recipe:
        change, given = self.project.change, dict(self.project.environment)
        project, found = examine(change.solved, change.hidden), {}
        notes: list[str] = []
        if project.requirements and given.keys().isdisjoint({"packages", "image"}):
            resolve = partial(pins_of, runtime, project.requirements, project.lock)
            found["packages"] = first_pins(resolve, self.project.days, notes)
        return Recipe(project.runner, found | given, self.tests, notes=notes)
