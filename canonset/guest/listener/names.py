"""The ids of unittest's tests and of the scopes around them, and which of them a run wants."""

import os
import re
import sys
from typing import Dict, Iterable, List
from unittest import TestCase

from .. import layout
from ..protocol import JsonObject
from ..selection import within


def id_of(test: TestCase) -> str:
    return layout.with_testbed(_without_main(test.id()))


def scope(name: str) -> str:
    """Return the id of the group that holds the tests of a package, a module or a class."""
    return f"{_without_main(name)}.*"


def class_scope(kind: type) -> str:
    return scope(f"{kind.__module__}.{kind.__qualname__}")


def path_of(module: str) -> str:
    """Return the file of a loaded module, relative to the tree."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return in_tree(file) if file else ""


def in_tree(file: str) -> str:
    return os.path.relpath(layout.with_testbed(os.path.join(layout.TREE, file)), layout.TESTBED)


def _without_main(name: str) -> str:
    """Name a script that runs its own tests after its file, since every script is `__main__`."""
    module, dot, rest = name.partition(".")
    if module != "__main__":
        return name
    spec = sys.modules[module].__spec__
    stem = os.path.splitext(os.path.basename(path_of(module)))[0]
    return f"{spec.name if spec else stem or module}{dot}{rest}"


class Choice:
    """Applies `tests` and `ignore`, and leaves out whatever an earlier process has settled."""

    def __init__(self, arguments: JsonObject) -> None:
        self._chosen: List[str] = arguments["chosen"]
        self._ignored = re.compile(arguments["ignore"]).match
        self._settled = set(arguments["settled"])
        self._new_packages = set(arguments["new_packages"])
        self._origins: Dict[int, str] = {}

    def note_origin(self, module: str, tests: Iterable[TestCase]) -> None:
        """Remember which module loaded these tests. A doctest's id does not say."""
        self._origins.update(dict.fromkeys(map(id, tests), module))

    def loads(self, module: str, path: str) -> bool:
        return not (
            self._is_left_out(scope(module)) or self._ignored(path) or path in self._new_packages
        )

    def reports(self, module: str, path: str) -> bool:
        """Whether it matters that this module or package does not load."""
        holds_one = any(
            within(entry, scope(module)) or within(entry, path) for entry in self._chosen
        )
        return holds_one or self._is_chosen(module, path)

    def runs(self, test: TestCase) -> bool:
        name, path = id_of(test), path_of(type(test).__module__)
        is_left_out = self._is_left_out(name) or class_scope(type(test)) in self._settled
        origin = self._origins.get(id(test), type(test).__module__)
        is_chosen = self._is_chosen(name, path) or self._is_chosen(origin, path_of(origin))
        return is_chosen and not is_left_out and not self._ignored(path)

    def _is_chosen(self, name: str, path: str) -> bool:
        return not self._chosen or any(
            entry in (".", name) or within(name, scope(entry)) or within(path, entry)
            for entry in self._chosen
        )

    def _is_left_out(self, name: str) -> bool:
        outer = [name[: dot.start()] for dot in re.finditer(r"\.", name)]
        is_settled = not self._settled.isdisjoint([name, *map(scope, outer)])
        return is_settled or any(map(self._ignored, [name, *outer]))
