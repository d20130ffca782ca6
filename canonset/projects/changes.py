"""Splitting a commit's change into its tests and everything else."""

import re
from collections.abc import Collection
from posixpath import basename
from typing import NamedTuple

from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import RUNNERS, frameworks, pytest_settings

# A commit is split before its runner is known, so these cover more than any one runner looks for.
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?:unit|integration|functional)?[_-]?tests?|specs?|test[_-]?(?:data|suite)"
    r"|__(?:tests|snapshots|fixtures|mocks)__)/|^(?:testing|fixtures|e2e)/"
)
_TEST_NAME = re.compile(
    r"(?:conftest|unittest_.*|tests)\.py|(?:test(?:-.*)?|.*[._-](?:test|spec)(?:-d)?)\.[cm]?[jt]sx?"
)
_HAS_TESTS = re.compile(rb"def test|class \w*Test|load_tests")
_SETTINGS = re.compile(r"(?:vite|vitest|jest)\.(?:[\w-]+\.)*(?:config|workspace|setup)\.")
_PYTHON = re.compile(r"\.py$")
_NO_SOURCE = re.compile(
    r"^(?:\.|docs?/|changelog\.d/|changes/|news/)|\.(?:md|rst|txt|lock|png|svg)$|-lock\.\w+$"
    r"|(?:^|/)(?:LICEN[CS]E|AUTHORS|CHANGE|NEWS|README|CONTRIBUT|THANKS)[^/]*$",
    re.IGNORECASE,
)


class SplitChange(NamedTuple):
    """A commit's change, split into the three trees of a task."""

    start: Tree
    reference: Tree  # It does not include the hidden tests.
    hidden: Tree
    deleted_tests: list[str]

    @property
    def solved(self) -> Tree:
        """The reference with the hidden tests laid over it."""
        return tree.overlay(self.reference, self.hidden)

    @property
    def test_modules(self) -> list[str]:
        return list(filter(is_test_module, self.hidden))


def is_test(path: str) -> bool:
    """Whether it is a test, or a file that only tests use."""
    return bool(_TEST_FOLDER.search(path)) or _has_a_test_name(path)


def is_test_module(path: str) -> bool:
    return _has_a_test_name(path) and not path.endswith("conftest.py")


def _has_a_test_name(path: str) -> bool:
    return RUNNERS["pytest"].is_test_file(path) or bool(_TEST_NAME.fullmatch(basename(path)))


def is_source(path: str) -> bool:
    return not is_test(path) and not (_NO_SOURCE.search(path) and not _PYTHON.search(path))


def test_paths(before: Tree, after: Tree) -> list[str]:
    """The changed paths that belong in hidden/: tests, and the settings for running them."""

    def is_for_tests(path: str) -> bool:
        old, new = (files.get(path, File(b"")).data for files in (before, after))
        name = basename(path)
        if _TEST_FOLDER.search(path) or name in ("conftest.py", *pytest_settings.OWN):
            return True
        if name in pytest_settings.SHARED:
            return pytest_settings.with_settings_of(name, new, old) != old
        if name == "package.json":
            was, now = (frameworks.settings_in(File(data or b"{}")) for data in (old, new))
            return was != now
        if _PYTHON.search(path):  # A library's own code may have a name like test_utils.py.
            return is_test(path) and bool(_HAS_TESTS.search(old + new))
        return is_test(path) or bool(_SETTINGS.match(name)) or path == frameworks.config_of(after)

    return list(filter(is_for_tests, tree.changed(before, after)))


def split(before: Tree, after: Tree, tests: Collection[str]) -> SplitChange:
    """`tests` are the changed paths that go into hidden/."""
    hidden = {path: after[path] for path in tests if path in after}
    # hidden/ cannot delete a file. So a deleted test module is ignored, and a deleted helper or
    # fixture is left out of the starting code.
    deleted = [path for path in tests if path not in after and is_test_module(path)]
    gone = {path for path in tests if path not in after and is_test(path)} - set(deleted)
    start = {path: file for path, file in before.items() if path not in gone}
    reference = {path: file for path, file in after.items() if path not in hidden}
    unchanged = {path: start[path] for path in (*hidden, *deleted) if path in start}
    return SplitChange(start, tree.overlay(unchanged, reference), hidden, deleted)
