"""Turns what go/hooks.go says about one package's tests into events, and answers its questions."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..events import Events
from ..ordering import arranged
from ..protocol import DriverRequest, JsonObject
from ..selection import within


class GoFailure(NamedTuple):
    """Why a Go test did not pass."""

    status: str
    cause: str
    message: str


class PackageReporter:
    """Follows a package's tests through as many processes as their crashes make necessary.

    A test is known here by Go's name for it, such as TestClamp/too_high.
    """

    def __init__(self, package: JsonObject, request: DriverRequest, events: Events) -> None:
        self._arguments = arguments = request["arguments"]
        self.has_failed = False
        self.is_serial: bool = arguments["serial"]

        self._package, self._events = package, events
        self._test_seconds = request["limits"]["test_seconds"]
        self._ignored = re.compile(f"{arguments['ignore']}|{package['left_out']}").match
        self._settled: set[str] = set(arguments["settled"])
        self._failures: dict[str, GoFailure] = {}

    def process_begins(self) -> None:
        self._skipped = frozenset(self._settled)
        self._planned: set[str] | None = None
        self._running: dict[str, None] = {}
        self._unfinished: set[str] = set()  # This includes those that wait for their turn.
        self._logs: dict[str, str] = {}
        self._panicked = ""
        self._has_begun = False
        load_seconds = self._arguments["load_seconds"]
        self._events.send("open", allow=load_seconds, id=self._package["id"], group=True)

    def read(self, kind: str, *words: str) -> str | None:
        """Take in one message, and return the reply if it is a question."""
        if kind == "plan":
            return self._plan(words)
        test = words[0]
        # A test may run tests of its own making, to see whether a helper fails them.
        is_ours = test.partition("/")[0] in (self._planned or ())
        if kind == "wants":
            return "yes" if not is_ours or self._wants(test) else "no"
        if not is_ours:
            return None
        text = words[1]
        if kind == "step":
            self._step(test, text)
        elif kind == "log":
            self._logs[test] = " ".join(text.split())
        elif kind == "fail":
            self._fail(test, GoFailure("fail", "assertion", self._logs.get(test) or "it failed"))
        elif kind == "panic" and not self._panicked:
            self._panicked = test
            self._fail(test, GoFailure("fail", "exception", f"panic: {text}"))
            self._close(test, "fail")
        elif kind == "end" and not (self._panicked and _holds(test, self._panicked)):
            self._close(test, text)
        return None

    def process_ended(self, exit_code: int, crash: str) -> bool:
        """Blame an early end on the test that was running, and return whether more are to run."""
        self._events.die_if_over_memory()
        how = f"exited with status {exit_code}" if exit_code >= 0 else f"got signal {-exit_code}"
        death = GoFailure("error", "exit", crash or how)
        running = list(self._running)
        suspects = [a for a in running if not any(a != b and _holds(a, b) for b in running)]
        if self._panicked:
            suspects = []  # That test is closed already.
        if len(suspects) > 1 and not self.is_serial:
            self.is_serial = True  # Any of them may be at fault, so they run again one at a time.
        elif suspects:
            for test in suspects:
                for around in reversed(self._unfinished_around(test)):
                    self._fail(around, death)
                self._close(test, "fail")
        elif not self._panicked:
            self._finish(exit_code, death)
            return False
        for test in list(self._running):
            self._pause(test)
        return not self._has_stopped

    def close_package(self, status: str, cause: str = "", message: str = "") -> None:
        self.has_failed |= status == "error"
        outcome = {"status": status, "cause": cause, "message": message}
        self._events.send("close", None, id=self._package["id"], group=True, **outcome)

    def _finish(self, exit_code: int, death: GoFailure) -> None:
        """Close the package, after a process that ended while no test was running."""
        unrun = any(map(self._is_due, self._planned or ()))
        is_unexplained = exit_code and (unrun or not self.has_failed)
        if self._planned is None or is_unexplained or (unrun and self._has_begun):
            self.close_package(*death)
        else:  # TestMain may choose to run nothing.
            self.close_package("skip" if unrun else "pass")

    @property
    def _has_stopped(self) -> bool:
        return self.has_failed and bool(self._arguments["fail_fast"])

    def _id(self, test: str) -> str:
        return f"{self._package['id']}::{test}"

    def _plan(self, tests: tuple[str, ...]) -> str:
        self._planned = set(tests)
        self._events.send("found", ids=[self._id(test) for test in tests if self._is_due(test)])
        return " ".join(arranged(tests, self._arguments["order"]))

    def _wants(self, test: str) -> bool:
        name, chosen = self._id(test), self._package["chosen"]
        if name in self._skipped or self._ignored(name) or self._has_stopped:
            return False
        return any(within(name, scope) or within(scope, name) for scope in chosen)

    def _is_due(self, test: str) -> bool:
        return self._wants(test) and self._id(test) not in self._settled

    def _step(self, test: str, heading: str) -> None:
        if heading.startswith("=== PAUSE"):
            self._pause(test)
        elif heading.startswith(("=== RUN", "=== CONT")):
            if self.is_serial and heading.startswith("=== CONT"):
                # The others only wait for their parallel subtests, and cannot be to blame.
                for other in [other for other in self._running if not _holds(other, test)]:
                    self._pause(other)
            self._has_begun = True
            self._unfinished.add(test)
            resumed = self._unfinished_around(test) if self.is_serial else [test]
            for name in resumed:
                self._running[name] = None
                self._events.send("open", allow=self._test_seconds, id=self._id(name))

    def _unfinished_around(self, test: str) -> list[str]:
        """Return the test and its parents, outermost first."""
        names = (test[: slash.start()] for slash in re.finditer("/|$", test))
        return [name for name in names if name in self._unfinished]

    def _fail(self, test: str, failure: GoFailure) -> None:
        """Report a test's first failure at once, since the test may never reach its end."""
        if test in self._failures:
            return
        inner = next(reversed(self._failures), "")
        if inner and _holds(test, inner):  # Go fails a subtest first, and then its parent.
            cause = self._failures[inner]
            failure = cause._replace(message=f"{inner[len(test) + 1 :]}: {cause.message}")
        self._failures[test] = failure
        self._events.send("failing", None, id=self._id(test), **failure._asdict())

    def _pause(self, test: str) -> None:
        self._running.pop(test, None)
        self._events.send("pause", self._test_seconds, id=self._id(test))

    def _close(self, test: str, status: str) -> None:
        self._running.pop(test, None)
        self._unfinished.discard(test)
        self._logs.pop(test, None)
        self._settled.add(self._id(test))
        outcome = self._failures[test]._asdict() if test in self._failures else {"status": status}
        self.has_failed |= outcome["status"] not in ("pass", "skip")
        # With no test running, what follows may be TestMain's tearing down.
        allow = self._test_seconds if self._running else self._arguments["load_seconds"]
        self._events.send("close", allow, id=self._id(test), **outcome)


def _holds(test: str, other: str) -> bool:
    """Whether `other` is this test, or one of its subtests."""
    return f"{other}/".startswith(f"{test}/")
