"""The outcomes of a run, and the matrix that compares the runs of a proof, test by test."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from canonset.guest.selection import within

Status = Literal["pass", "fail", "error", "timeout", "skip", "missing"]
Cause = Literal["", "assertion", "exception", "import", "timeout", "exit", "limit"]
Role = Literal["start", "reference", "accepted", "rejected"]

FAILING: frozenset[Status] = frozenset({"fail", "error", "timeout"})


class Outcome(NamedTuple):
    """How one test, or one group of tests, ended."""

    status: Status
    cause: Cause = ""
    message: str = ""
    limit: str = ""  # the key under [limits] that it ran into

    @property
    def reason(self) -> str:
        """The message, as the end of a sentence."""
        return f": {self.message}" if self.message else ""


PASSED, MISSING = Outcome("pass"), Outcome("missing")


class ProgramResult(NamedTuple):
    """What a program did with one input."""

    output: bytes
    exit_code: int
    seconds: float  # CPU time
    limit: str
    errors: str


class Reach(NamedTuple):
    """The watched lines that one test ran."""

    lines: int  # Bit N stands for `RunOptions.watched[N]`.
    is_blind: bool  # It may have run others, in a child process or under another tracer.
    seconds: float


class Run(NamedTuple):
    """The facts of one candidate's run. `rules` turns them into findings."""

    tests: Mapping[str, Outcome]
    # Files, folders and suites that failed or were skipped as a whole. "" is the whole run.
    scopes: Mapping[str, Outcome] = {}
    incomplete: str = ""  # why some results may be missing
    limit: str = ""  # the limit that cut it short
    exit_code: int = 0
    seconds: float = 0.0
    output: str = ""
    alarms: frozenset[str] = frozenset()  # signs that the runner was rewired, in a guarded run
    absent: Sequence[str] = ()  # programs that are not on PATH, and that may explain a failure
    restored: Sequence[str] = ()  # protected paths at which an answer's change was set aside
    build_error: str = ""  # why the candidate did not compile
    cases: Mapping[str, ProgramResult] = {}  # for a stdio task, by the name of the case
    # The seconds that each test took, or was given if it timed out. Quick ones may be left out.
    elapsed: Mapping[str, float] = {}
    reached: Mapping[str, Reach] = {}  # by test; "" is for imports and for fixtures that are shared

    def outcome(self, test: str) -> Outcome:
        """Return a test's outcome. An unreported test gets that of the smallest scope around it."""
        if outcome := self.tests.get(test):
            return outcome
        holders = [scope for scope in self.scopes if within(test, scope)]
        return self.scopes[max(holders, key=len)] if holders else MISSING

    @property
    def all_pass(self) -> bool:
        return {PASSED}.issuperset(self.tests.values())

    @property
    def broken(self) -> dict[str, Outcome]:
        return {scope: result for scope, result in self.scopes.items() if result.status in FAILING}


def shortfall(required: Iterable[str], run: Run) -> str:
    """Say why this run does not resolve the task, or return "" if it does."""
    unmet = [test for test in required if run.outcome(test).status != "pass"]
    if unmet:
        outcome = run.outcome(unmet[0])
        more = f" (and {len(unmet) - 1} more)" if len(unmet) > 1 else ""
        return f"{unmet[0]} gives {outcome.status}{outcome.reason}{more}"
    for scope, outcome in run.broken.items():
        return f"{scope or 'the run'} fails outside its tests{outcome.reason}"
    return run.incomplete and f"the run {run.incomplete}"


class MatrixRow(NamedTuple):
    """The outcomes of one test."""

    test: str
    start: Outcome
    reference: Sequence[Outcome]


class Matrix(NamedTuple):
    """The runs of a proof, test by test."""

    start: Run
    references: Sequence[Run]
    rows: Sequence[MatrixRow]
    fail_to_pass: list[str]
    pass_to_pass: list[str]

    @classmethod
    def of(cls, start: Run, references: Sequence[Run]) -> Matrix:
        runs = (*references, start)
        rows, fail_to_pass, pass_to_pass = [], [], []
        for test in dict.fromkeys(chain.from_iterable(run.tests for run in runs)):
            *after, before = [run.tests.get(test) or run.outcome(test) for run in runs]
            rows.append(MatrixRow(test, before, after))
            if after.count(PASSED) == len(after):
                if before.status in FAILING:
                    fail_to_pass.append(test)
                elif before == PASSED:
                    pass_to_pass.append(test)
        return cls(start, references, rows, fail_to_pass, pass_to_pass)

    @property
    def tests(self) -> list[str]:
        return [row.test for row in self.rows]

    @property
    def required(self) -> list[str]:
        """The tests that an answer must pass: all that pass on every run of the reference."""
        passing = (row.test for row in self.rows if set(row.reference) == {PASSED})
        return list(dict.fromkeys([*self.fail_to_pass, *self.pass_to_pass, *passing]))
