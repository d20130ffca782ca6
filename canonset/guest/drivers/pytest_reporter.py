"""The pytest plugin that turns hooks into events. It works with pytest 4 and later."""

from __future__ import annotations

import contextlib
import copy
import re
from typing import Any, Generator

import pytest
from _pytest.reports import CollectReport

from .. import absent
from ..events import Events
from ..failures import describe, first_line
from ..layout import with_testbed
from ..ordering import arranged
from ..protocol import EventFields, JsonObject
from ..selection import within

Wrapper = Generator[None, Any, None]

_MOST_STDERR = 8192
_MOST_TRACEBACKS = 10  # For each one, pytest parses every file that it passes through.
_SESSION = ("", ".")
# Whatever a project's settings say, every test runs, in this process, with nobody at the keyboard.
_OVERRIDES: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "looponfail": False,
    "no_header": True,  # As a flag, pytest 5 would reject this.
    **dict.fromkeys(("stepwise", "stepwise_skip", "stepwise_reset", "lf", "usepdb"), False),
}


class Reporter:
    """Reports each file and test as it starts and ends, and leaves out the unwanted ones."""

    def __init__(self, events: Events, arguments: JsonObject, test_seconds: float) -> None:
        self._events = events
        self._test_seconds = test_seconds
        self._load_seconds = arguments["load_seconds"]
        self._only = arguments["only"]
        self._ignored = re.compile(arguments["ignore"]).match
        self._settled = set(arguments["settled"])
        self._order = arguments["order"]
        self._loading = True
        self._failures = 0
        self._outcome: EventFields = {}
        self._raised: EventFields = {}
        self._attempt: list[tuple[pytest.TestReport, EventFields]] = []

    def finish(self) -> None:
        if self._loading:
            outcome = self._raised or {"cause": "exception", "message": "pytest did not start"}
            self._events.send("close", id="", group=True, status="error", **outcome)
        self._events.send("end")

    # Starting up

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_parse(self) -> Wrapper:
        self._note_failure((yield))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        for name in _OVERRIDES.keys() & vars(config.option).keys():
            setattr(config.option, name, copy.copy(_OVERRIDES[name]))
        self._note_failure((yield))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Wrapper:
        self._note_failure((yield))

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._raised = _describe(excinfo.value)

    def _note_failure(self, result: Any) -> None:
        if result.excinfo:
            self._raised = _describe(result.excinfo[1])

    # Collecting

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        scope = collector.nodeid
        if self.leaves_out(scope):
            yield
            return
        if scope not in _SESSION:
            self._events.send("open", allow=self._load_seconds, id=scope, group=True)
        result = yield
        if result.excinfo:
            return  # The run ends here, and the host blames what is still open.
        report = result.get_result()
        outcome: EventFields = {"status": "skip" if report.skipped else "pass"}
        if report.failed:
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            reason = _describe(raised.value) if raised else _reason(report)
            outcome = {"status": "error", **reason}
        self._events.die_if_over_memory()
        if scope not in _SESSION or report.failed:
            scope = "" if scope in _SESSION else scope
            self._events.send("close", allow=self._load_seconds, id=scope, group=True, **outcome)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._wanted(item.nodeid)]

    def leaves_out(self, name: str) -> bool:
        return name not in _SESSION and (name in self._settled or bool(self._ignored(name)))

    def _wanted(self, test: str) -> bool:
        test = with_testbed(test)
        chosen = not self._only or any(within(test, scope) for scope in self._only)
        return chosen and not self.leaves_out(test)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        self._loading = False
        # pytest-cov would fail the run of a right answer that has a branch which no test takes.
        coverage = session.config.pluginmanager.get_plugin("_cov")
        if coverage:
            vars(coverage.options).update(cov_fail_under=0, cov_report={})
        session.items[:] = arranged(session.items, self._order, lambda item: item.nodeid)
        self._events.send("found", ids=[item.nodeid for item in session.items])
        self._events.send("close", allow=self._load_seconds, id="", group=True, status="pass")
        yield

    # Running

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._outcome, self._attempt = {"status": "missing"}, []
        self._events.send("open", allow=self._test_seconds, id=item.nodeid)
        result = yield
        if not result.excinfo:
            self._events.die_if_over_memory()
            self._events.send("close", allow=self._load_seconds, id=item.nodeid, **self._outcome)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        if call.when == "setup":
            self._note_unlogged_failure()
        options = item.config.option
        style = options.tbstyle
        options.tbstyle = style if self._failures < _MOST_TRACEBACKS else "no"
        result = yield
        options.tbstyle = style
        self._raised = _describe(call.excinfo.value) if call.excinfo else {}
        if call.excinfo and not result.excinfo:
            self._attempt.append((result.get_result(), self._raised))

    def _note_unlogged_failure(self) -> None:
        """A test that is set up again is being retried. `flaky` logs only its last attempt."""
        for report, raised in self._attempt:
            if report.failed:
                self._raised = raised
                self.pytest_runtest_logreport(report)
        self._attempt = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        status = self._outcome.get("status")
        if status in ("fail", "error"):
            return  # The first failure stands, whatever a retry or a parent test says next.
        if report.outcome not in ("passed", "skipped"):
            status = "fail" if report.when == "call" else "error"
            self._outcome = {"status": status, **(self._raised or _reason(report))}
            self._failures += 1
            if not self._outcome.get("absent"):  # A shell's complaint is all that os.system leaves.
                self._outcome["absent"] = absent.named_in(report.capstderr[-_MOST_STDERR:])
        elif hasattr(report, "context"):
            pass  # A subtest that did not fail says nothing about its test.
        elif report.skipped:
            self._outcome = {"status": "skip"}
        elif report.when == "call" and status != "skip":
            self._outcome = {"status": "pass"}


class Skipper:
    """Keeps pytest from loading the files that the reporter leaves out.

    It is a plugin of its own because, before pluggy 1.0, a plugin can implement a hook only once.
    """

    def __init__(self, reporter: Reporter) -> None:
        self._leaves_out = reporter.leaves_out

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> CollectReport | None:
        if self._leaves_out(collector.nodeid):
            return CollectReport(collector.nodeid, "passed", None, [])
        return None


def _describe(error: BaseException) -> EventFields:
    wrappers = ("CollectError", "ConftestImportFailure")
    while type(error).__name__ in wrappers:
        cause = error.__cause__ or error.__context__  # Before pytest 6, it is only the context.
        if not cause:
            break
        error = cause
    if isinstance(error, pytest.UsageError):  # Its first line is the usage.
        error = pytest.UsageError(str(error).rpartition("error: ")[2])
    reason = describe(error, is_assertion=isinstance(error, pytest.fail.Exception))
    with contextlib.suppress(Exception):  # The error may be of any class, and hold anything.
        reason["absent"] = absent.behind(error) or absent.named_in(reason["message"])
    return reason


def _reason(report: pytest.TestReport | CollectReport) -> EventFields:
    return {"cause": "exception", "message": first_line(str(report.longrepr))}
