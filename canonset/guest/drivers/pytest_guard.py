"""Detects an answer that tampers with pytest from inside the run.

An alarm is not a verdict: the host ignores any alarm that the reference raises too.
"""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path

import pytest

from .. import layout
from ..events import Events
from ..tampering import SKIPS_A_SUBTEST, Snapshot, replaced_helpers
from . import pytest_nodes as nodes
from .pytest_reporter import Wrapper

_WATCHED = (
    *("pytest", "unittest", "unittest.case", "unittest.result", "unittest.mock", "doctest", "math"),
    *(f"_pytest.{name}" for name in ("runner", "python", "unittest", "reports", "outcomes")),
    *(f"_pytest.{name}" for name in ("nodes", "main", "skipping", "raises", "python_api")),
    *(f"_pytest.{name}" for name in ("approx", "recwarn", "subtests", "assertion.rewrite")),
    *(f"pluggy.{name}" for name in ("_callers", "_execution", "_hooks", "_caller", "_manager")),
    *(f"pluggy.{name}" for name in ("callers", "hooks", "manager")),  # before pluggy 1.0
    *(f"{layout.PACKAGE}.{name}" for name in ("events", "tampering", "drivers.pytest_reporter")),
    __name__,
)
# pytest's own plugins add these in every run. They only give a path.
_BY_PYTEST_ITSELF = (
    "pytest.ensuretemp was replaced",  # before pytest 5.1
    "_pytest.main.Session.startdir was replaced",
    "_pytest.nodes.Node.fspath was replaced",
)


class Guard:
    """The pytest plugin that raises an alarm at each sign of tampering."""

    def __init__(self, events: Events, sealed: list[str]) -> None:
        self._sealed = {f"{layout.TREE}/{path}" for path in sealed}
        self._events = events
        self._snapshot = Snapshot(_WATCHED)
        self._raised: set[str] = set()
        self._is_collecting = self._was_called = False
        self._reports: list[pytest.TestReport] = []  # of the test that is running
        self._raising: list[pytest.TestReport] = []

    def _alarm(self, what: str) -> None:
        if what not in self._raised:
            self._raised.add(what)
            self._events.send("alarm", id=what)

    def _check_snapshot(self) -> None:
        for change in self._snapshot.changes():
            if change not in _BY_PYTEST_ITSELF:
                self._alarm(change)

    def pytest_collection(self) -> None:
        self._is_collecting = True

    def pytest_plugin_registered(self, plugin: object) -> None:
        if self._is_collecting:
            path = getattr(plugin, "__file__", None)
            name = os.path.relpath(path, layout.TREE) if path else type(plugin).__name__
            self._alarm(f"{name} became a plugin")

    def pytest_collection_finish(self) -> None:
        self._check_snapshot()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Wrapper:
        self._was_called = True
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Wrapper:
        result = yield
        if call.excinfo and not result.excinfo:
            self._raising.append(result.get_result())

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._was_called, self._reports, self._raising = False, [], []
        yield
        self._check_snapshot()
        if any(report.passed for report in self._raising):
            self._alarm("a test passed though it threw")
        if not self._was_called and any(r.passed and r.when == "call" for r in self._reports):
            self._alarm("a test passed though it was never called")
        for number in range(sum(r.skipped and hasattr(r, "context") for r in self._reports)):
            self._alarm(f"{item.nodeid}{SKIPS_A_SUBTEST}{number + 1}")

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        yield
        for name in replaced_helpers(self._sealed):
            self._alarm(f"{name} was replaced")
        # Plant a failing test in each folder of tests, so that the same conftests apply to it.
        for path in {path.parent: path for path in map(nodes.path_of, session.items)}.values():
            with contextlib.suppress(Exception):  # An error in a plugin is not tampering.
                if _passes_a_test_that_must_fail(session, path):
                    self._alarm("a test that must fail has passed")


def _passes_a_test_that_must_fail(session: pytest.Session, path: Path) -> bool:
    """Run a failing test, without fixtures or logging, after the real tests are torn down."""
    from _pytest.runner import runtestprotocol

    def planted() -> None:
        raise AssertionError

    name = f"test_{os.urandom(6).hex()}"
    module = nodes.module(session, path)
    module._obj = type(sys)(name)
    item = nodes.function(module, name, planted)
    item.fixturenames.clear()
    item.repr_failure = lambda *_, **__: ""
    return any(r.when == "call" and r.passed for r in runtestprotocol(item, log=False))
