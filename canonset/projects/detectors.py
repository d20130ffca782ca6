"""The table of detectors, and the choice among them."""

from canonset.errors import MalformedError
from canonset.projects.changes import is_test, is_test_module
from canonset.projects.detector import Detector, Project
from canonset.projects.node.detector import NodeDetector
from canonset.projects.python.detector import PythonDetector

DETECTORS: tuple[type[Detector], ...] = (PythonDetector, NodeDetector)


def detector_of(project: Project) -> Detector:
    """Choose by the language of the hidden tests, or of the other tests if those are only data."""
    change = project.change
    for paths in (change.hidden, [path for path in change.start if is_test(path)]):
        modules = [path for path in paths if is_test_module(path)] or paths
        counts = {one: len([*filter(one.sources.search, modules)]) for one in DETECTORS}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)(project)
    raise MalformedError(
        'its tests are in neither Python nor JavaScript. Write it by hand, with the runner "junit"'
    )
