"""The table of detectors, and the choice among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from canonset.errors import MalformedError
from canonset.projects.changes import SplitChange, is_test, is_test_module
from canonset.projects.conventions.base import DATA_FOLDER
from canonset.projects.detector import Detector, Failure, Project, Recipe, Repair
from canonset.projects.go import GoDetector
from canonset.projects.node.detector import NodeDetector
from canonset.projects.python.detector import PythonDetector
from canonset.projects.rust.detector import RustDetector
from canonset.runtime import Runtime

DETECTORS: tuple[type[Detector], ...] = (PythonDetector, NodeDetector, GoDetector, RustDetector)


@dataclass(frozen=True)
class CommandDetector(Detector):
    """Runs the user's own command, in the environment that the language's detector finds."""

    language: Detector | None = None

    def outline(self) -> Recipe:
        found = self.language.outline() if self.language else Recipe("", self.project.environment)
        return self._with_command(found)

    def recipe(self, runtime: Runtime) -> Recipe:
        return (
            self._with_command(self.language.recipe(runtime)) if self.language else self.outline()
        )

    def repairs(self, failure: Failure, runtime: Runtime) -> Iterator[Repair]:
        for detector, note in self.language.repairs(failure, runtime) if self.language else ():
            yield Repair(replace(self, language=detector), note)

    def _with_command(self, recipe: Recipe) -> Recipe:
        project = self.project
        return recipe._replace(
            runner="junit", tests=(), command=project.command, reports=project.reports
        )


def detector_of(project: Project) -> Detector:
    """Raises MalformedError if the project needs a flag, which the message names."""
    kind = _language_of(project.change)
    if project.command:
        return CommandDetector(project, kind(project) if kind else None)
    if not kind:
        raise MalformedError(
            "canonset has no runner for the language of its tests. Give --command, which runs them "
            "and writes JUnit XML, and --reports, which names that XML"
        )
    detector = kind(project)
    if project.changed_tests and not detector.tests:
        example = next(iter(project.change.hidden))
        raise MalformedError(
            f"--changed-tests finds no test to run, since it changes only helpers or data, such as "
            f"{example}. Name the tests with --tests, or drop the flag to run them all"
        )
    return detector


def _language_of(change: SplitChange) -> type[Detector] | None:
    """Go by the hidden tests, or by the other tests if the hidden ones are only data."""
    if change.test_modules:
        return _most_common(change.test_modules)
    helpers = [path for path in change.hidden if not DATA_FOLDER.search(path)]
    others = [path for path in change.start if is_test(path)]
    return _most_common(helpers) or _most_common([*filter(is_test_module, others)] or others)


def _most_common(paths: list[str]) -> type[Detector] | None:
    counts = {one: len([*filter(one.sources.search, paths)]) for one in DETECTORS}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None
