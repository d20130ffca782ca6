"""The pytest plugins with which an audit learns what each test reaches, and runs only some."""

from __future__ import annotations

from time import monotonic
from typing import Any, Sequence

import pytest

from ..coverage import Tracer
from ..events import Events
from ..layout import with_testbed
from ..protocol import JsonObject
from .pytest_reporter import Wrapper


def plugin_for(arguments: JsonObject, events: Events) -> object:
    watched = arguments["watched"]
    return Recorder(watched, events) if watched else Chooser(arguments["selected"])


class Recorder:
    """Reports the watched lines that each test runs, and under "" those that tests share."""

    def __init__(self, watched: Sequence[tuple[str, int]], events: Events) -> None:
        self._events = events
        self._test = ""
        self._shared_fixtures = 0  # how many are being set up
        self._since = monotonic()
        self._tracer = Tracer(watched)

    def _report(self) -> None:
        lines, is_blind = self._tracer.cut()
        since, self._since = self._since, monotonic()
        facts: JsonObject = {"lines": f"{lines:x}", "blind": is_blind}
        if self._test:
            self._events.send("reached", id=self._test, seconds=self._since - since, **facts)
        if (self._shared_fixtures or not self._test) and (lines or is_blind):
            self._events.send("reached", id="", seconds=0, **facts)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._report()
        self._test = item.nodeid
        yield
        self._report()
        self._test = ""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        if fixturedef.scope == "function":
            yield
            return
        self._report()
        self._shared_fixtures += 1
        yield
        self._report()
        self._shared_fixtures -= 1

    def pytest_unconfigure(self) -> None:
        self._report()


class Chooser:
    """Keeps only the tests with these ids."""

    def __init__(self, tests: Sequence[str]) -> None:
        self._tests = set(tests)
        self._outermost = {"::".join(test.split("::")[:2]).partition("[")[0] for test in tests}

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> Any:
        """Do not even collect a module's other classes and functions, which can take long."""
        place = f"{collector.nodeid}::{name}".partition("[")[0]
        return None if "::" in collector.nodeid or place in self._outermost else []

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if with_testbed(item.nodeid) in self._tests]
