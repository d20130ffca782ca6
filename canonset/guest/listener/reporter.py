"""Turns what a suite tells its result into events."""

import contextlib
import functools
import unittest
from typing import Any, Callable, Dict, Optional

from .. import absent
from ..events import Events
from ..failures import describe
from ..protocol import DriverRequest, EventFields
from . import names

_WORST_LAST = ("missing", "pass", "skip", "fail", "error")


def reason(error: BaseException, is_assertion: bool = False) -> EventFields:
    fields = describe(error, is_assertion)
    with contextlib.suppress(Exception):  # The error may be of any class, and hold anything.
        fields["absent"] = absent.behind(error) or absent.named_in(fields["message"])
    return fields


def _outcome(method: str, details: Any) -> Optional[EventFields]:
    """Read one call of a TestResult's method. `details` are its arguments after the test."""
    if method == "addSuccess":
        return {"status": "pass"}
    # A skipped subtest skips its test. Otherwise an answer could skip the cases that it fails.
    if method in ("addSkip", "addExpectedFailure"):
        return {"status": "skip"}
    if method == "addUnexpectedSuccess":
        return {"status": "fail", "cause": "assertion", "message": "it was expected to fail"}
    if method == "startTest" or details[-1] is None:
        return None
    return {"status": "fail", **reason(details[-1][1], is_assertion=method == "addFailure")}


class ResultReporter:
    """Reports each test, and the set-up and tear-down of each class and module.

    A test stays open until the suite moves on, since Django does a part of each test's work
    before `startTest` and after `stopTest`.
    """

    _METHODS = (
        *("startTest", "addSuccess", "addFailure", "addError", "addSkip", "addSubTest"),
        *("addExpectedFailure", "addUnexpectedSuccess"),
    )

    def __init__(
        self, events: Events, request: DriverRequest, check: Callable[[Any], None]
    ) -> None:
        self.result: Any = None  # Any other result belongs to a run inside a test.
        self._events, self._check = events, check
        self._test_seconds = request["limits"]["test_seconds"]
        self._load_seconds = request["arguments"]["load_seconds"]
        self._test: Any = None
        self._id = ""  # of the test that is open, or else of the last one
        self._outcome: EventFields = {}
        self._fixture = ""  # the scope that is being set up or torn down
        self._is_setting_up = False
        self._not_set_up: Dict[str, EventFields] = {}

    def listen_to(self, result: Any) -> None:
        self.result = result
        for method in self._METHODS:
            if hasattr(result, method):
                setattr(result, method, self._listening(method, getattr(result, method)))

    def _listening(self, method: str, original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def listening(test: Any, *details: Any, **named: Any) -> Any:
            self._note(test, _outcome(method, [*details, *named.values()]))
            return original(test, *details, **named)

        return listening

    def _note(self, test: Any, outcome: Optional[EventFields]) -> None:
        if self._fixture:
            if outcome:
                self._note_fixture(outcome)
            return
        is_subtest = type(test).__name__ == "_SubTest"
        if isinstance(test, unittest.TestCase) and not is_subtest:
            self.begin(test)
        if outcome and self._test is not None:
            self._outcome = max(
                self._outcome, outcome, key=lambda o: _WORST_LAST.index(o["status"])
            )

    def _note_fixture(self, outcome: EventFields) -> None:
        if outcome["status"] == "fail":
            outcome["status"] = "error"
        if self._is_setting_up:
            self._not_set_up.setdefault(self._fixture, outcome)
        elif outcome["status"] == "error":  # As in pytest, the last test answers for a tear-down.
            self._events.send("close", id=self._id, **outcome)

    def begin(self, test: Any) -> None:
        if test is self._test:
            return
        self.finish()
        scopes = names.scope(type(test).__module__), names.class_scope(type(test))
        known = [self._not_set_up[scope] for scope in scopes if scope in self._not_set_up]
        self._outcome = known[0] if known else {"status": "missing"}
        self._test, self._id = test, names.id_of(test)
        self._check(test)
        self._events.send("open", allow=self._test_seconds, id=self._id)

    def finish(self) -> None:
        test, self._test = self._test, None
        if test is not None:
            self._check(test)
            self._events.die_if_over_memory()
            self._events.send("close", allow=self._load_seconds, id=self._id, **self._outcome)

    def run_fixture(self, scope: str, is_set_up: bool, step: Callable[[], None]) -> None:
        """Set a scope up or tear it down. If the process ends meanwhile, the host blames it."""
        outer = self._fixture, self._is_setting_up
        self._fixture, self._is_setting_up = scope, is_set_up
        self._not_set_up.pop(scope, None)
        self._events.send("open", allow=self._load_seconds, id=scope, group=True)
        step()
        self._events.send("close", allow=self._load_seconds, id=scope, group=True, status="pass")
        self._fixture, self._is_setting_up = outer
