"""One task's audit while it is under way: what its parts share."""

import re
import shlex
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from canonset.kinds import Task
from canonset.kinds.folder import FolderTask
from canonset.model.matrix import Matrix
from canonset.model.run import FAILING, Run
from canonset.model.tree import Tree
from canonset.runtime import Runtime

_T = TypeVar("_T")
_R = TypeVar("_R")


class Options(NamedTuple):
    repeats: int = 20
    seed: int = 0
    budget: float = 240  # seconds of runs, for each task
    save: Sequence[str] = ()  # survivors, by id


class AuditContext:
    def __init__(self, task: Task, matrix: Matrix, options: Options, runtime: Runtime) -> None:
        self.task, self.matrix, self.options = task, matrix, options
        self.subject = task.subject(runtime)
        self.required = dict.fromkeys(_required(matrix))
        self.notes = list(self.subject.lacks)
        self._runtime = runtime
        self._lock = threading.Lock()
        self._spent = 0.0

    def try_all(self, answers: Sequence[Tree]) -> list[Run]:
        usual = max(run.seconds for run in self.matrix.references)
        return self.subject.try_all(answers, self.required, usual)

    def each(self, work: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
        """Over the cores. Its time counts against the budget, but not its wait for a core."""

        def timed(item: _T) -> _R:
            started = time.monotonic()
            result = work(item)
            with self._lock:
                self._spent += time.monotonic() - started
            return result

        return self._runtime.map(timed, items)

    def affordable(
        self, work: Callable[[_T], _R], items: Iterable[_T], share: float = 1
    ) -> list[tuple[_T, _R]]:
        """Work is begun until the audit has spent this share of its budget."""

        def attempt(item: _T) -> list[tuple[_T, _R]]:
            return [(item, work(item))] if self._spent < share * self.options.budget else []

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
    """What an answer must pass. Nothing, if the reference itself would not count as right."""
    outcomes = (outcome for line in matrix.lines for outcome in line.reference)
    fails = any(outcome.status in FAILING for outcome in outcomes)
    breaks = any(run.incomplete or run.broken for run in matrix.references)
    return [] if fails or breaks else matrix.fail_to_pass + matrix.pass_to_pass
