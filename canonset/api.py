"""The Python interface. `canonset` exports it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from canonset import executors, record
from canonset.errors import CanonsetError as CanonsetError
from canonset.errors import InputError
from canonset.kinds import Task
from canonset.model.answer import Answer, Grade
from canonset.model.findings import Finding as Finding
from canonset.model.row import Row
from canonset.operations.check import check as checks_of
from canonset.operations.current import current_row
from canonset.operations.episodes.episode import CommandResult as CommandResult
from canonset.operations.episodes.episode import Episode
from canonset.operations.grade.judge import AnswerJudge
from canonset.operations.verify import rows_of
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import Selection

_MOST_LISTED = 20


def load_task(path: str | os.PathLike[str]) -> Task:
    """Read one task. A malformed one loads too: `verify` reports what is wrong with it."""
    return Selection([Path(path)]).only("", cure="Name the folder of one, or use load_tasks")


def load_tasks(path: str | os.PathLike[str]) -> Iterator[Task]:
    """Read the tasks of a folder, a bank or a data set, one at a time."""
    return iter(Selection([Path(path)]))


def verify(task: Task | str | os.PathLike[str], *, sandbox: str | None = None) -> Row:
    """Prove a task and return its row. Nothing is recorded.

    `sandbox` is "auto", "native" or "docker". A fault of the machine is the verdict "error".
    """
    with Runtime(executors.cores(), sandbox) as runtime:
        return rows_of([_loaded(task)], runtime)[0]


def check(
    path: str | os.PathLike[str],
    *,
    record: str | os.PathLike[str] | None = None,
    strict: bool = False,
) -> None:
    """Raise CanonsetError unless every task has a valid row that is not stale. Nothing is run.

    It is `canonset check`, for a project's own test suite.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    selection = Selection([Path(path)], one_record=bool(record))
    with Records(Path(record) if record else None) as records:
        faults = [
            one for one in checks_of(selection, records, strict, None) if one.state != "current"
        ]
    if faults:
        lines = [f"{one.id}: {one.state}: {one.message}" for one in faults[:_MOST_LISTED]]
        more = [f"and {len(faults) - len(lines):,} more"] if faults[_MOST_LISTED:] else []
        raise CanonsetError("\n".join([f"{path} does not match its record", *lines, *more]))


class _Grading(NamedTuple):
    """What a grader holds in one process."""

    runtime: Runtime
    records: Records | None
    judge: AnswerJudge


class Grader(contextlib.AbstractContextManager["Grader"]):
    """Judges answers, with its workers kept warm. Any number of threads may share one.

    After a fork, the child starts workers of its own.

    Each task is verified at its first answer, unless `record` has a row for it from this
    environment. Close the grader, or use it in a `with` statement.
    """

    def __init__(
        self,
        *,
        sandbox: str | None = None,
        jobs: int | None = None,
        record: str | os.PathLike[str] | None = None,
    ) -> None:
        if jobs and not (isinstance(jobs, int) and jobs > 0):
            raise InputError(f"jobs must be a whole number above 0, not {jobs!r:.80}")
        self._sandbox, self._jobs = sandbox, jobs
        self._record = Path(record).absolute() if record else None
        self._by_process: dict[int, _Grading] = {}
        self._is_closed = False
        self._in_this_process()  # A wrong argument, or a record that cannot be read, fails now.

    def grade(self, task: Task | str | os.PathLike[str], patch: str | bytes | None) -> Grade:
        """Judge a diff against the task's starting code. A fault of the machine is an "error"."""
        return self._grade(_loaded(task), Answer("patch", _bytes(patch)))

    def grade_completion(
        self, task: Task | str | os.PathLike[str], code: str, *, language: str = ""
    ) -> Grade:
        """Judge the code for a function problem or a stdio task."""
        return self._grade(_loaded(task), Answer("completion", _bytes(code), language))

    def episode(self, task: Task | str | os.PathLike[str]) -> Episode:
        """A sandbox in which an agent can work on the task. Use it in `with` or `async with`."""
        return Episode(_loaded(task), self._in_this_process().runtime, self._grade)

    def close(self) -> None:
        """End this process's workers and episodes. Those of a parent or a child stay."""
        self._is_closed = True
        if own := self._by_process.get(os.getpid()):
            own.runtime.close()
            for opened in own.records or ():
                opened.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _grade(self, task: Task, answer: Answer) -> Grade:
        own = self._in_this_process()
        return own.judge.grade(task, answer, current_row(task, own.records)).grade

    def _in_this_process(self) -> _Grading:
        """A fork has none of its parent's threads, and must not use its workers or open files."""
        if not (own := self._by_process.get(os.getpid())):
            records = Records(self._record) if self._record else None
            if records:
                records.of(None)
            runtime = Runtime(self._jobs or executors.cores(), self._sandbox)
            if self._is_closed:
                runtime.close()
            new = _Grading(runtime, records, AnswerJudge(runtime))
            own = self._by_process.setdefault(os.getpid(), new)
        return own


def _loaded(task: Task | str | os.PathLike[str]) -> Task:
    return task if isinstance(task, Task) else load_task(task)


def _bytes(answer: object) -> bytes:
    if isinstance(answer, str):
        return answer.encode(errors="replace")
    if answer and not isinstance(answer, bytes | bytearray):
        raise InputError(f"give the answer's own text or bytes, not {answer!r:.80}")
    return bytes(answer) if isinstance(answer, bytes | bytearray) else b""


def read_record(path: str | os.PathLike[str] = record.NAME) -> list[Row]:
    """The rows of a record, or of a data set from `canonset export`."""
    return list(record.read(Path(path)))
