"""The runner "go"."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from canonset.guest.selection import expression, within
from canonset.model import lenient
from canonset.model.tree import File, Tree
from canonset.runners import go_modules
from canonset.runners.base import Runner, Suite
from canonset.runners.go_modules import GoPackage
from canonset.sandbox.base import Request

_REPLACED_BY_A_FOLDER = re.compile(rb"""=>\s*["`]?[./]""")
_SETS_UP = re.compile(r"(?:^|/)(?:go\.(?:mod|sum|work|work\.sum)$|vendor(?:/|$))")
_DECLARATION = re.compile(r"^func\s+((?:Test|Fuzz|Example)(?![a-z])\w*)\s*\(", re.MULTILINE)


class GoRunner(Runner):
    """Runs the tests, fuzz seeds and examples of every Go module in the tree."""

    toolchain_class = "canonset.toolchains.go:Go"
    supports = frozenset({"order", "fail-fast"})
    test_folders = ("test", "tests")  # A package called spec has its tests beside its code.

    def is_test_file(self, path: str) -> bool:
        return path.endswith("_test.go")

    def holds_tests(self, path: str, data: bytes) -> bool:
        is_code = path.endswith(".go") and "testdata" not in path.split("/")
        # An example runs only if it states its output.
        return is_code and any(not name.startswith("Example") for name in _declared(data))

    def is_source(self, path: str, reference: Tree, is_fixed: bool) -> bool:
        return False  # Go runs tests only from _test.go files.

    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        # A package's test files are compiled together, so an answer's own are removed.
        return task.get(path) if self.is_test_file(path) or _SETS_UP.search(path) else edited

    def files_of_tests(self, tests: Iterable[str], files: Tree) -> dict[str, str]:
        homes = {
            test: path
            for package in go_modules.packages(files)
            for path in package.test_files
            for test in _ids_in(path, package, files)
        }
        return {test: homes[top] for test in tests if (top := _top_level(test)) in homes}

    def places(self, suite: Suite, files: Tree) -> list[str]:
        import_paths = {package.import_path for package in go_modules.packages(files)}
        entries = (_without_dots(entry) for entry in suite.tests if "::" not in entry)
        return [entry for entry in entries if entry not in import_paths]

    def unused_manifests(self, tests: Sequence[str], files: Tree) -> Collection[str]:
        """Other modules of the repository, such as its tools or examples, may need much more."""
        chosen = (one for one in go_modules.packages(files) if _chosen(one, tests or ["."], files))
        used = {go_modules.nearest("go.mod", package.folder, files) for package in chosen}
        manifests = {path for path in files if path.rpartition("/")[2] in ("go.mod", "go.work")}
        # A workspace, or a module that is replaced by a folder, ties one module to another.
        is_tied = any(path.endswith("go.work") for path in manifests) or any(
            _REPLACED_BY_A_FOLDER.search(files[path].data) for path in used if path
        )
        return () if is_tied else manifests - used

    def request(self, files: Tree, suite: Suite) -> Request | None:
        is_ignored = re.compile(expression(suite.ignore)).match
        packages = []
        for package in go_modules.packages(files):
            ignored_files = list(filter(is_ignored, package.test_files))
            chosen = _chosen(package, suite.tests or ["."], files)
            if not chosen or is_ignored(package.import_path) or ignored_files == package.test_files:
                continue
            left_out = (test for path in ignored_files for test in _ids_in(path, package, files))
            packages.append(
                {
                    "id": package.import_path,
                    "folder": package.folder,
                    "in_workspace": package.in_workspace,
                    "chosen": chosen,
                    "left_out": expression(left_out),
                }
            )
        return Request("go", {"packages": packages}, suite.limits, files) if packages else None


def _chosen(package: GoPackage, entries: Sequence[str], files: Tree) -> list[str]:
    """Return the ids that the entries of `tests` select in this package."""
    chosen = []
    for entry in map(_without_dots, entries):
        if entry in (".", package.import_path) or within(package.folder, entry):
            return [package.import_path]
        if entry in package.test_files:
            chosen += _ids_in(entry, package, files)
        elif entry.startswith(f"{package.import_path}::"):
            chosen.append(entry)
    return chosen


def _without_dots(entry: str) -> str:
    """A folder always stands for those below it too, which Go writes as `folder/...`."""
    return entry if "::" in entry else re.sub(r"(?:^|/)\.\.\.$", "", entry) or "."


def _declared(data: bytes) -> list[str]:
    names = _DECLARATION.findall(lenient.text(data))
    return [name for name in names if name != "TestMain"]


def _ids_in(path: str, package: GoPackage, files: Tree) -> list[str]:
    return [f"{package.import_path}::{name}" for name in _declared(files[path].data)]


def _top_level(test: str) -> str:
    package, _, name = test.partition("::")
    return f"{package}::{name.partition('/')[0]}"
