"""What the parts of one task's audit share: its harness, its proof and its budget."""

import re
import shlex
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from canonset.kinds import Task
from canonset.kinds.folder import FolderTask
from canonset.kinds.harness import PlannedRun, run_all
from canonset.model.answer import Answer
from canonset.model.candidate import RunOptions, Trial
from canonset.model.run import FAILING, Matrix, Run
from canonset.model.tree import Tree
from canonset.runtime import Runtime

_T = TypeVar("_T")
_R = TypeVar("_R")

_SLOWDOWN = 5  # how many times the reference's time a wrong answer may take


class AuditOptions(NamedTuple):
    """The flags of `audit`."""

    repeats: int = 20
    seed: int = 0
    budget: float = 240  # seconds of runs, for each task
    save: Sequence[str] = ()  # survivors, by id
    suggest: bool = False


class AuditContext:
    """Runs the experiments of one audit, and counts their time against its budget."""

    def __init__(self, task: Task, matrix: Matrix, options: AuditOptions, runtime: Runtime) -> None:
        self.task, self.matrix, self.options = task, matrix, options
        self.harness = task.harness(runtime)
        self.required = dict.fromkeys(_required(matrix))
        self.notes = self.harness.omissions
        self.untried_names = 0
        self.reserved = 0.0  # seconds of the budget that are kept for runs that must still be made
        self._lock = threading.Lock()
        self._spent = 0.0

    def run(self, trial: Trial) -> Run:
        return self.harness.run(self.harness.side(trial.side), trial.options)

    @property
    def usual_seconds(self) -> float:
        """How long the reference's whole run takes."""
        return max(run.seconds for run in self.matrix.references)

    def until_failure(self, seconds: float | None = None) -> RunOptions:
        """How to run a wrong answer, on tests that take the reference `seconds` (default: all).

        The time limits soon end an endless loop, but spare an answer that is only slower.
        """
        grace, limits = self.harness.grace_seconds, self.harness.limits
        whole = grace + _SLOWDOWN * self.usual_seconds
        patience = whole if seconds is None else min(whole, grace + _SLOWDOWN * seconds)
        tighter = {
            "test_seconds": min(limits.test_seconds, round(patience, 1)),
            "run_seconds": min(limits.run_seconds, round(4 * whole, 1)),
        }
        limits = limits.model_copy(update=tighter)
        return RunOptions(limits=limits, required=self.required, fail_fast=True, brief=True)

    def try_all(self, answers: Sequence[Tree], options: RunOptions | None = None) -> list[Run]:
        """Run each answer up to its first failure."""
        harness, options = self.harness, options or self.until_failure()
        candidates = (harness.candidate(Answer("tree", files=files)) for files in answers)
        return run_all([PlannedRun(harness, candidate, options) for candidate in candidates])

    def each(self, work: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
        """Spread the work over the cores. Time spent waiting for one is not charged."""

        def timed(item: _T) -> _R:
            started = time.monotonic()
            result = work(item)
            with self._lock:
                self._spent += time.monotonic() - started
            return result

        return self.harness.runtime.map(timed, items)

    def affordable(
        self, work: Callable[[_T], _R], items: Iterable[_T], share: float = 1
    ) -> list[tuple[_T, _R]]:
        """Like `each`, but no item is begun once the audit has spent this share of its budget."""

        def attempt(item: _T) -> list[tuple[_T, _R]]:
            has_time = self._spent + self.reserved < share * self.options.budget
            return [(item, work(item))] if has_time else []

        return [pair for done in self.each(attempt, items) for pair in done]

    def command(self, *words: object) -> str:
        """`canonset audit` for this task, with its path as the user gave it."""
        path, which = self.task.origin.place, []
        if not is_folder(self.task):  # Then its place is a line of a file.
            path, which = re.sub(r":\d+$", "", path), [f"--id={self.task.id}"]
        path = f"./{path}" if path.startswith("-") else path
        return shlex.join(["canonset", "audit", path, *which, *map(str, words)])


def is_folder(task: Task) -> bool:
    return isinstance(task, FolderTask) and not task.origin.row


def _required(matrix: Matrix) -> list[str]:
    """The tests that an answer must pass, or none if the reference itself does not pass."""
    outcomes = (outcome for row in matrix.rows for outcome in row.reference)
    fails = any(outcome.status in FAILING for outcome in outcomes)
    breaks = any(run.incomplete or run.broken for run in matrix.references)
    return [] if fails or breaks else matrix.required
