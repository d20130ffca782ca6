"""Choosing the test files to run for a row, from the ids that it publishes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from canonset.kinds.repo.published import plain
from canonset.lazy import lazy
from canonset.model.tree import Tree
from canonset.projects.changes import is_test, is_test_module
from canonset.runners.unittest import ModuleIndex

_AFTER_THE_FILE = re.compile(r"::| > | \| ")
_DOTTED = re.compile(r"\w+(?:\.\w+){2,}")
_BARE = re.compile(r"([Tt]est\w*)(?:/.*)?")  # a function of Python's, or a test or subtest of Go's
_DEFINITION = re.compile(rb"(?m)^(?:def|func) ([Tt]est\w*)\(")


@dataclass(frozen=True)
class TestLocator:
    """Finds the files that hold published tests. It only ever names a file of the tree."""

    __test__ = False

    files: Tree
    changed: Tree  # the files that the row's test patch writes

    def files_of(self, ids: Iterable[str]) -> tuple[list[str], bool]:
        """The files that hold these tests, and whether every test was found."""
        found = [list(self._holders(plain(name))) for name in ids]
        return list(dict.fromkeys(path for paths in found for path in paths)), all(found)

    def _holders(self, name: str) -> Iterator[str]:
        path, *titles = _AFTER_THE_FILE.split(name, maxsplit=1)
        if path in self.files:
            if titles or is_test_module(path):
                yield path
        elif _DOTTED.fullmatch(name):
            # The id of a doctest or of an inherited test may name a module that loads no test.
            if (module := self._modules.find(name)[1]) and self._holds_classes(module):
                yield module
        elif bare := _BARE.fullmatch(name):
            paths = self._definitions.get(bare[1], [])
            changed = [path for path in paths if path in self.changed]
            yield from changed or (paths if len(paths) == 1 else ())

    def _holds_classes(self, path: str) -> bool:
        is_package = path.endswith("__init__.py")
        return is_test(path) and not is_package and b"def test" in self.files[path].data

    @lazy
    def _modules(self) -> ModuleIndex:
        return ModuleIndex(self.files)

    @lazy
    def _definitions(self) -> dict[str, list[str]]:
        """The test files that define each test function."""
        paths = defaultdict(list)
        for path in self.files:
            if is_test_module(path):
                for name in set(_DEFINITION.findall(self.files[path].data)):
                    paths[name.decode()].append(path)
        return paths
