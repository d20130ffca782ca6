"""Telling a change's tests from the rest of it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from canonset.errors import MalformedError
from canonset.kinds.folder import RESIDUE
from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import frameworks, pytest_settings

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?:unit|integration|functional)?[_-]?tests?|specs?|test[_-]?(?:data|suite)"
    r"|__(?:tests|snapshots|fixtures|mocks)__)/|^(?:testing|fixtures|e2e)/"
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:conftest\.py|(?:unit)?test_[^/]*\.py|[^/]*_test\.py|tests\.py"
    r"|(?:test(?:-[^/]*)?|[^/]*[._-](?:test|spec)(?:-d)?)\.[cm]?[jt]sx?)$"
)
_HAS_TESTS = re.compile(rb"def test|class \w*Test|load_tests")
_SETTINGS = re.compile(r"(?:vite|vitest|jest)\.(?:[\w-]+\.)*(?:config|workspace|setup)\.")
_PYTHON, _JAVASCRIPT = re.compile(r"\.py$"), re.compile(r"\.[cm]?[jt]sx?$")
_NO_SOURCE = re.compile(
    r"^(?:\.|docs?/|changelog\.d/|changes/|news/)|\.(?:md|rst|txt|lock|png|svg)$|-lock\.\w+$"
    r"|(?:^|/)(?:LICEN[CS]E|AUTHORS|CHANGE|NEWS|README|CONTRIBUT|THANKS)[^/]*$",
    re.IGNORECASE,
)


class Change(NamedTuple):
    """The three trees of a task."""

    start: Tree
    reference: Tree  # without the hidden tests
    hidden: Tree
    deleted_tests: list[str]

    @property
    def whole(self) -> Tree:
        return tree.overlay(self.reference, self.hidden)


def is_test(path: str) -> bool:
    """A test, or something that only tests use."""
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.search(path))


def is_test_module(path: str) -> bool:
    return bool(_TEST_FILE.search(path)) and not path.endswith("conftest.py")


def is_source(path: str) -> bool:
    return not is_test(path) and not (_NO_SOURCE.search(path) and not _PYTHON.search(path))


def of_the_tests(before: Tree, after: Tree) -> list[str]:
    """The changed paths that no answer could be expected to know: tests, and how they are run."""

    def belongs(path: str) -> bool:
        old, new = (files.get(path, File(b"")).data for files in (before, after))
        name = path.rpartition("/")[2]
        if _TEST_FOLDER.search(path) or name in ("conftest.py", *pytest_settings.OWN):
            return True
        if name in pytest_settings.SHARED:
            return pytest_settings.with_settings_of(name, new, old) != old
        if name == "package.json":
            return frameworks.settings_in(File(old or b"{}")) != frameworks.settings_in(
                File(new or b"{}")
            )
        if _PYTHON.search(path):  # A library may well have a test_utils.py.
            return is_test(path) and bool(_HAS_TESTS.search(old + new))
        return is_test(path) or bool(_SETTINGS.match(name)) or path == frameworks.config_of(after)

    return list(filter(belongs, tree.changed(before, after)))


def language_of(change: Change) -> str:
    """That of the hidden tests, or if they are only data, of the tree's. Empty for any other."""
    for paths in (change.hidden, [path for path in change.start if is_test(path)]):
        modules = [path for path in paths if is_test_module(path)] or paths
        python, node = (sum(bool(p.search(m)) for m in modules) for p in (_PYTHON, _JAVASCRIPT))
        if python or node:
            return "python" if python >= node else "node"
    return ""


def split(before: Tree, after: Tree, tests: Collection[str]) -> Change:
    """`tests` are the changed paths that go into hidden/."""
    hidden = {path: after[path] for path in tests if path in after}
    # hidden/ cannot delete a file. So a test is ignored, and any other is left out from the start.
    deleted = [path for path in tests if path not in after and is_test_module(path)]
    gone = {path for path in tests if path not in after and is_test(path)} - set(deleted)
    start = {path: file for path, file in before.items() if path not in gone}
    reference = {path: file for path, file in after.items() if path not in hidden}
    unchanged = {path: start[path] for path in (*hidden, *deleted) if path in start}
    return Change(start, tree.overlay(unchanged, reference), hidden, deleted)


def portable(files: Tree) -> tuple[Tree, list[str]]:
    """The files that a task can hold, and the others."""
    kept, left_out = {}, []
    for path, file in files.items():
        if not RESIDUE.isdisjoint(path.split("/")):
            continue
        try:
            tree.check_path(path)
        except MalformedError:
            left_out.append(path)
            continue
        if file.mode == "link" and tree.leaves(files, path):
            left_out.append(path)
        else:
            kept[path] = file
    return kept, left_out
