"""Builds a Run from a runner's events, which `guest.protocol.RunnerEvent` describes.

If a process exits without sending `end`, the innermost test or group that was open is blamed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from canonset.errors import InstallError
from canonset.guest.protocol import RunnerEvent
from canonset.guest.selection import within
from canonset.model.run import FAILING, MISSING, Outcome, Reach, Run, Status
from canonset.runners import outcomes
from canonset.sandbox.base import Execution

if TYPE_CHECKING:
    from canonset.model.config import Limits

_WORST_LAST: tuple[Status, ...] = ("missing", "pass", "skip", "fail", "error", "timeout")


class RunCollector:
    """Combines the executions of one run, and says whether another is needed to finish it.

    With `fail_fast`, the run ends at its first failure, whether or not the runner stops.
    """

    def __init__(self, limits: Limits, fail_fast: bool = False) -> None:
        self.wants_more = True
        self.settled: set[str] = set()  # The next request must leave out these tests and groups.
        self.serial = False

        self._limits = limits
        self._fail_fast = fail_fast
        self._executions: list[Execution] = []
        self._found: dict[str, None] = {}
        self._tests: dict[str, Outcome] = {}
        self._scopes: dict[str, Outcome] = {}
        self._elapsed: dict[str, float] = {}
        self._reached: dict[str, Reach] = {}
        self._incomplete = self._limit = ""
        self._alarms: set[str] = set()
        self._absent: set[str] = set()

        self._open: dict[str, bool] = {}  # outermost first; True for a group
        self._hint: Outcome | None = None
        self._ended = self._interrupted = False
        self._passes = self._failures = 0
        self._failures_before_file = 0

    @property
    def seconds_left(self) -> float:
        return self._limits.run_seconds - sum(done.seconds for done in self._executions)

    @property
    def _has_stopped(self) -> bool:
        return self._fail_fast and self._failures > 0

    def add(self, execution: Execution) -> None:
        self._executions.append(execution)
        progress = len(self.settled), self.serial
        self._interrupted, self._passes, self._failures, self._failures_before_file = False, 0, 0, 0
        for event in execution.events:
            self._read(cast(RunnerEvent, event))
            if self._has_stopped:
                break
        else:
            self._request_ended(execution)
        self._alarms.update(f"{path} was changed during the run" for path in execution.touched)

        unrun = self._unrun()
        self.wants_more = False
        if self._incomplete or self._has_stopped or not (unrun or self._interrupted):
            return
        if self.seconds_left <= 0:
            self._cut_short("run_seconds")
        elif progress != (len(self.settled), self.serial):
            self.wants_more = True
        else:
            tests = "1 test" if len(unrun) == 1 else f"{len(unrun):,} tests"
            self._incomplete = f"left {tests} unrun" if unrun else "broke off"

    def run(self) -> Run:
        reported = Run(self._tests, self._scopes_of_found())
        output = "\n[the remaining tests, in a new process]\n".join(
            done.output for done in self._executions
        )
        return Run(
            tests={test: reported.outcome(test) for test in {**self._found, **self._tests}},
            scopes=self._scopes,
            incomplete=self._incomplete,
            limit=self._limit,
            exit_code=next((done.exit_code for done in self._executions if done.exit_code), 0),
            seconds=sum(done.seconds for done in self._executions),
            elapsed=self._elapsed,
            reached=self._reached,
            output=output[-outcomes.MOST_OUTPUT :],
            alarms=frozenset(self._alarms),
            absent=sorted(self._absent),
        )

    def _read(self, event: RunnerEvent) -> None:
        """Take in one event. Any of its fields may be missing, or of the wrong type."""
        kind, name = event.get("event"), outcomes.text(event.get("id"))
        group = bool(event.get("group"))
        if program := outcomes.text(event.get("absent")):
            self._absent.add(program)
        if kind == "found" and isinstance(event.get("ids"), list):
            self._found.update(dict.fromkeys(map(outcomes.text, event["ids"])))
        elif kind == "open":
            self._open[name], self._hint = group, None
        elif kind == "close":
            self._open.pop(name, None)
            if seconds := outcomes.elapsed(event):
                self._elapsed[name] = seconds
            self._settle(name, group, outcomes.of_event(event))
        elif kind == "pause":
            self._open.pop(name, None)
        elif kind == "failing":
            self._record(self._tests, name, outcomes.of_failure(event))
        elif kind == "hint":
            self._hint = outcomes.of_event({**event, "status": "error"})
        elif kind == "alarm":
            self._alarms.add(name)
        elif kind == "reached":
            self._reached[name] = outcomes.reach(event, self._reached.get(name))
        elif kind == "end":
            self._ended = True
        elif kind == "exit" and isinstance(event.get("exit_code"), int):
            self._file_ended(name, event["exit_code"])

    def _settle(self, name: str, group: bool, outcome: Outcome) -> None:
        self._failures += outcome.status in FAILING
        self._passes += outcome.status == "pass" and not group
        if not group or outcome.status != "pass":
            self._record(self._scopes if group else self._tests, name, outcome)
            self.settled.add(name)

    @staticmethod
    def _record(known: dict[str, Outcome], name: str, outcome: Outcome) -> None:
        earlier = known.get(name, MISSING)
        known[name] = max(earlier, outcome, key=lambda one: _WORST_LAST.index(one.status))

    def _file_ended(self, file: str, exit_code: int) -> None:
        more_to_run = False
        if self._open:
            more_to_run = self._blame(self._death(exit_code, "")) != file
        elif exit_code and self._failures == self._failures_before_file:
            self._settle(file, True, self._death(exit_code, ""))
        if not more_to_run:
            self.settled.add(file)
        self._interrupted |= more_to_run
        self._ended, self._hint, self._failures_before_file = False, None, self._failures

    def _request_ended(self, execution: Execution) -> None:
        ended, self._ended = self._ended, False
        death = self._death(execution.exit_code, execution.limit)
        if execution.limit == "run_seconds" or (execution.limit and not self._open):
            for test in (name for name, group in self._open.items() if not group):
                self._record(self._tests, test, death)
            self._cut_short(execution.limit)
        elif self._open:
            self._interrupted = self._blame(death) != ""
        elif len(execution.events) < 2:
            raise InstallError(f"the test runner did not start: {execution.output[-2000:]}")
        elif self._unrun():
            return  # Another request will run them.
        elif not ended:
            self._incomplete = f"{death.message} before it had finished"
        elif execution.exit_code and self._passes and not (self._failures or self._interrupted):
            self._incomplete = f"{death.message}, although no test failed"

    def _blame(self, death: Outcome) -> str | None:
        """Blame the innermost thing that was open, and return its name."""
        was_open, self._open = self._open, {}
        tests = [name for name, group in was_open.items() if not group]
        leaves = [a for a in tests if not any(b.startswith((f"{a}::", f"{a}/")) for b in tests)]
        if len(leaves) > 1 and not self.serial:
            self.serial = True  # Any of them may be at fault, so they run again one at a time.
            return None
        if not leaves:
            scope = list(was_open)[-1]
            self._settle(scope, True, death._replace(status="error"))
            return scope
        for test in tests:
            self._record(self._tests, test, death)
        if death.limit == "test_seconds":
            self._elapsed.update(dict.fromkeys(leaves, self._limits.test_seconds))
        self.settled.update(leaves)
        self._failures += 1
        return leaves[0]

    def _death(self, exit_code: int, limit: str) -> Outcome:
        if self._hint and not limit:
            is_hang = self._hint.cause == "timeout"
            return self._hint._replace(status="timeout" if is_hang else "error")
        return outcomes.of_death(exit_code, limit, self._limits)

    def _cut_short(self, limit: str) -> None:
        self._limit, self._incomplete = limit, f"was stopped at {limit}"

    def _scopes_of_found(self) -> dict[str, Outcome]:
        """Leave out the whole run's scope: if a test was found, the runner did start."""
        return {scope: outcome for scope, outcome in self._scopes.items() if scope}

    def _unrun(self) -> list[str]:
        scopes = self._scopes_of_found()
        waiting = (test for test in self._found if test not in self._tests)
        return [test for test in waiting if not any(within(test, scope) for scope in scopes)]
