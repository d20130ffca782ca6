"""Splitting a commit's change into its tests and everything else."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from canonset.model import tree
from canonset.model.tree import Tree
from canonset.projects import conventions
from canonset.projects.conventions.base import Conventions
from canonset.runners import frameworks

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
    # The changed files that hold both code and tests, whole. `hidden` has only their tests.
    mixed: Tree = {}

    @property
    def solved(self) -> Tree:
        """The reference with the hidden tests laid over it."""
        return tree.overlay(self.reference, {**self.hidden, **self.mixed})

    @property
    def test_modules(self) -> list[str]:
        """The hidden files that hold tests, as opposed to their helpers or data."""
        return [path for path in self.hidden if path in self.mixed or is_test_module(path)]


def is_test(path: str) -> bool:
    """Whether its path says that it is a test, or a file that only tests use."""
    return conventions.of(path).is_test(path)


def is_test_module(path: str) -> bool:
    return conventions.of(path).is_test_module(path)


def may_hold_tests(path: str) -> bool:
    return is_test(path) or conventions.of(path).has_inline_tests


def may_be_source(path: str) -> bool:
    language = conventions.of(path)
    is_prose = language is Conventions and _NO_SOURCE.search(path)
    return language.may_be_product(path) and not is_prose


def test_paths(before: Tree, after: Tree) -> list[str]:
    """The changed files that belong wholly in hidden/: tests, and the settings for running them."""
    rules_for, settings = _rules(before, after), frameworks.config_of(after)
    changed = tree.changed(before, after)
    return [path for path in changed if path == settings or rules_for(path).is_for_tests(path)]


def split(before: Tree, after: Tree, tests: Collection[str]) -> SplitChange:
    """`tests` are the changed paths that go into hidden/. So do changed tests in a source file."""
    rules_for = _rules(before, after)
    changed = tree.changed(before, after)
    parts = {path: both for path in changed if (both := rules_for(path).divided(path))}
    tests = [path for path in tests if path not in parts and not rules_for(path).is_code(path)]
    whole = {path: after[path] for path in tests if path in after}
    # hidden/ cannot delete a file. So a deleted test module is ignored where a runner can do that,
    # and any other deleted test, helper or fixture is left out of the starting code.
    removed = [path for path in tests if path not in after]
    deleted = [p for p in removed if is_test_module(p) and rules_for(p).can_ignore_files]
    gone = {p for p in removed if is_test(p) or rules_for(p).has_inline_tests} - set(deleted)
    start = {path: file for path, file in before.items() if path not in gone}
    reference = {path: file for path, file in after.items() if path not in whole}
    reference |= {path: both.reference for path, both in parts.items()}
    unchanged = {path: start[path] for path in (*whole, *deleted) if path in start}
    return SplitChange(
        start,
        tree.overlay(unchanged, reference),
        whole | {path: both.hidden for path, both in parts.items()},
        deleted,
        mixed={path: after[path] for path in parts},
    )


def _rules(before: Tree, after: Tree) -> Callable[[str], Conventions]:
    """Gives each path its language's view of the change, which is worked out only once."""
    views = {kind: kind(before, after) for kind in (*conventions.LANGUAGES, Conventions)}
    return lambda path: views[conventions.of(path)]
