"""What a Python project declares, as its own build back end and its lock file tell it.

Pass the answer to `wanted.wanted` to choose packages, and then to `pins.pinned`, which applies the
lock file and the constraints.
"""

from datetime import date

from canonset.model.tree import Tree
from canonset.projects.python.requirements import Declared, declared
from canonset.runtime import Runtime


def ask(files: Tree, python: str, day: date, version: str, runtime: Runtime) -> Declared:
    """What the project declares. `version` stands in for one that only git could give."""
    found = declared(files)
    found.version = found.version or version
    return found
