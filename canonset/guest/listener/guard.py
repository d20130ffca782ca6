"""Detects an answer that tampers with unittest from inside the run.

An alarm is not a verdict: the host ignores any alarm that the reference raises too.
"""

import importlib
import inspect
import os
import unittest
from types import FunctionType
from typing import Any, Iterator, List, Set

from .. import layout
from ..events import Events
from ..tampering import Snapshot, replaced_helpers, wrapped_names
from . import names

_WATCHED = (
    *("unittest", "doctest", "math"),
    *(f"unittest.{name}" for name in ("case", "loader", "mock", "result", "runner", "suite")),
    *(f"{__package__}.{name}" for name in ("guard", "hooks", "names", "reporter", "suites")),
    *(f"{layout.PACKAGE}.{name}" for name in ("events", "tampering")),
)
_JUDGING = ("test", "assert", "fail", "run", "subTest", "__call__", "_callTestMethod")


class UnittestGuard:
    """Raises an alarm at each sign of tampering. It is made before any of the tree is imported."""

    def __init__(self, events: Events, sealed: List[str]) -> None:
        for name in _WATCHED:
            importlib.import_module(name)
        getattr(unittest, "IsolatedAsyncioTestCase", None)  # unittest adds this name on first use.
        self._events, self._sealed = events, set(sealed)
        self._snapshot = Snapshot(_WATCHED)
        self._classes: Set[type] = set()
        self._raised: Set[str] = set()

    def check(self, test: Any) -> None:
        """Look at unittest itself, and at the class of a test that is about to run or has run."""
        for change in self._snapshot.changes():
            self._alarm(change)
        if type(test) not in self._classes:
            self._classes.add(type(test))
            self._check_class(type(test))

    def finish(self) -> None:
        for kind in self._classes:
            self._check_class(kind)
        for name in replaced_helpers({f"{layout.TREE}/{path}" for path in self._sealed}):
            self._alarm(f"{name} was replaced")
        if _passes_a_test_that_must_fail():
            self._alarm("a test that must fail has passed")

    def _check_class(self, kind: type) -> None:
        for owner in kind.__mro__:
            home = names.path_of(owner.__module__)
            if home in self._sealed or home.startswith("../"):
                foreign = set(self._foreign_methods(owner))
                if foreign and home in self._sealed:
                    foreign -= wrapped_names(f"{layout.TREE}/{home}")
                for method in sorted(foreign):
                    self._alarm(f"{owner.__module__}.{owner.__qualname__}.{method} was replaced")

    def _foreign_methods(self, owner: type) -> Iterator[str]:
        """Yield the methods that judge, and whose code lies where an answer may write."""
        for name, value in list(vars(owner).items()):
            if name.startswith(_JUDGING) and type(value) is FunctionType:
                code = getattr(inspect.unwrap(value), "__code__", value.__code__)
                path = names.in_tree(code.co_filename)
                if path not in self._sealed and not path.startswith(("../", "<")):
                    yield name

    def _alarm(self, what: str) -> None:
        if what not in self._raised:
            self._raised.add(what)
            self._events.send("alarm", id=what)


def _passes_a_test_that_must_fail() -> bool:
    name, result = f"test_{os.urandom(6).hex()}", unittest.TestResult()
    planted = type("Tests", (unittest.TestCase,), {name: lambda test: test.fail()})
    planted(name)(result)
    return not (result.failures or result.errors)
