"""Where Go keeps its tests."""

import re
from posixpath import basename, dirname, join

from canonset.lazy import lazy
from canonset.model import tree
from canonset.projects.conventions.base import DATA_FOLDER, Conventions
from canonset.runners import go_modules
from canonset.toolchains.go import imports_of

_HELPER_FOLDER = re.compile(
    r"(?:^|/)(?:test(?:s|ing|_?utils?|_?helpers?)?|internal/\w{3,}test|mocks?|fixtures|e2e)/"
)
_VENDORED = re.compile(r"(?:^|/)vendor/(?=modules\.txt$|[^/]+\.[^/]+/.)")


class GoConventions(Conventions):
    """_test.go files and testdata/, with the packages and modules that only they import."""

    files = re.compile(r"\.go$|(?:^|/)go\.(?:mod|sum)$|(?:^|/)vendor/modules\.txt$")
    test_names = re.compile(r"_test\.go$")

    @classmethod
    def is_test_module(cls, path: str) -> bool:
        return path.endswith("_test.go") and go_modules.is_seen(path)

    @classmethod
    def is_test(cls, path: str) -> bool:
        is_named = cls.test_names.search(path) or DATA_FOLDER.search(path)
        return bool(is_named) and not _VENDORED.search(path)

    def is_for_tests(self, path: str) -> bool:
        if self.is_test(path):
            return True
        if vendored := _VENDORED.search(path):
            return self._do_tests_need(join(path[: vendored.start()], "go.mod"))
        if basename(path) in ("go.mod", "go.sum"):
            return self._do_tests_need(join(dirname(path), "go.mod"))
        # If nothing else is changed, then even a package of helpers is what the change is about.
        return self._is_helper(path) and self._changes_product

    def _do_tests_need(self, manifest: str) -> bool:
        """Whether the tests could not even be compiled without the change to this go.mod."""
        if manifest not in self.before:
            return manifest in self.after
        old, new = (go_modules.directives("require", data) for data in self.contents(manifest))
        added = tuple(f"{module}/" for module in {*new} - {*old})
        return any(f"{name}/".startswith(added) for name in self._imports[True])

    def _is_helper(self, path: str) -> bool:
        if not _HELPER_FOLDER.search(path):
            return False
        package = go_modules.import_path(dirname(path), self.after)
        return package not in self._imports[False]

    @lazy
    def _changes_product(self) -> bool:
        changed = (path for path in tree.changed(self.before, self.after) if path.endswith(".go"))
        return any(not self.is_test(path) and not self._is_helper(path) for path in changed)

    @lazy
    def _imports(self) -> dict[bool, set[str]]:
        """The packages that the tests and their helpers import (True), and that the rest do."""
        found: dict[bool, set[str]] = {True: set(), False: set()}
        for path, file in self.after.items():
            if path.endswith(".go") and go_modules.is_seen(path):
                is_for_tests = self.is_test(path) or bool(_HELPER_FOLDER.search(path))
                found[is_for_tests].update(imports_of(file.data))
        return found
