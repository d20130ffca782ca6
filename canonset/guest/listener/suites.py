"""Turns the suite that a command has built into the one that is run."""

import sys
import unittest
from typing import Any, Callable, Iterator, List, Mapping

from ..ordering import arranged
from . import names


def tests_in(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for member in _members(suite):
            yield from tests_in(member)
    else:
        yield suite


def rebuilt(suite: Any, keep: Callable[[Any], bool], order: str) -> Any:
    """Return a suite with the tests to keep, in this order. It runs them all in this process.

    A suite of the project's own class stays whole, since it may set something up for its tests.
    """
    members = arranged(list(_kept(suite, keep, order)), order, _place)
    django = sys.modules.get("django.test.testcases")
    if django and order not in ("", "written"):
        # Django runs these first, because its other tests may empty the database.
        members.sort(key=lambda test: not isinstance(test, django.TestCase))
    if _is_plain(suite):
        return unittest.TestSuite(members)
    suite._tests = members
    return suite


def restore_doctests(suite: Any, docstrings: Mapping[str, str]) -> None:
    """Give these doctests, by id, the examples that the task has, whatever an answer wrote."""
    for test in tests_in(suite):
        if hasattr(test, "_dt_test") and test.id() in docstrings:
            parser = sys.modules["doctest"].DocTestParser()
            test._dt_test.examples = parser.get_examples(docstrings[test.id()], test.id())


def _kept(suite: Any, keep: Callable[[Any], bool], order: str) -> Iterator[Any]:
    for member in _members(suite):
        if _is_plain(member):
            yield from _kept(member, keep, order)
        elif isinstance(member, unittest.BaseTestSuite):
            yield rebuilt(member, keep, order)
        elif keep(member):
            yield member


def _is_parallel(suite: object) -> bool:
    """Whether this is Django's suite for --parallel, which reports tests only after their end."""
    return any(kind.__name__ == "ParallelTestSuite" for kind in type(suite).__mro__)


def _is_plain(suite: object) -> bool:
    return type(suite) is unittest.TestSuite or _is_parallel(suite)


def _members(suite: Any) -> List[Any]:
    return list(suite.subsuites if _is_parallel(suite) else suite)


def _place(member: Any) -> str:
    """Return an id in the form that `arranged` takes apart."""
    first = next(tests_in(member), None)
    return names.id_of(first).replace(".", "::") if first else ""
