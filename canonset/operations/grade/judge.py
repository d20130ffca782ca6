"""Judging answers. An answer is one more candidate, run as the reference was."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from canonset import rules
from canonset.environments import cache
from canonset.errors import MachineError, MalformedError
from canonset.kinds import Task
from canonset.kinds.answers import Attempt
from canonset.model.answer import Answer, Grade, GradedTest, Outcome
from canonset.model.findings import Code, Finding, finding, verdict_of
from canonset.model.row import Environment, Row
from canonset.operations.verify import rows_of
from canonset.patches import PatchError
from canonset.runtime import Runtime
from canonset.version import __version__


class RequiredTests(NamedTuple):
    """What a task asks of an answer."""

    required: Sequence[str]
    objection: Finding | None = None  # why it cannot grade


class Graded(NamedTuple):
    grade: Grade
    row: Row | None  # the task's, if it had to be verified first


class AnswerJudge:
    """Safe to use from many threads. It verifies a task once, unless a row vouches for it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._standards: dict[str, RequiredTests] = {}  # by digest
        self._locks: dict[str, threading.Lock] = {}
        self._floor = _Floor()

    def key(self, task: Task, answer: Answer) -> str:
        """Empty if the task cannot run."""
        if verdict_of(task.lint()) != "valid":
            return ""
        try:
            where = _identity(task.sandbox(self._runtime).environment)
        except MachineError:
            return ""
        return cache.key(__version__, task.digest, answer.digest, where)

    def grade(self, task: Task, answer: Answer, recorded: Row | None = None) -> Graded:
        fresh = None
        try:
            with self._locks.setdefault(task.digest, threading.Lock()):
                [fresh] = self.prepare([(task, recorded)])
            grade = self._grade(task, answer)
        except MachineError as error:
            grade = _unrun(task, "error", finding(Code.MACHINE_FAULT, str(error)))
        except MalformedError as error:  # Its checker broke on this answer's output.
            grade = _unrun(task, "error", finding(Code.INVALID_TASK, str(error)))
        names = {"digest": task.digest, "key": self.key(task, answer)}
        return Graded(grade.model_copy(update=names), fresh)

    def prepare(self, tasks: Sequence[tuple[Task, Row | None]]) -> list[Row | None]:
        """Learn the standards of tasks of one batch, which is quicker than one at a time.
        Returns a fresh row for each that had to be verified."""
        rows = {task: row for task, row in tasks if task.digest not in self._standards}
        unproven = [task for task, row in rows.items() if not self._vouches(row, task)]
        with self._floor.shared():
            fresh = dict(zip(unproven, rows_of(unproven, self._runtime), strict=True))
        for task, known in (rows | fresh).items():
            assert known
            if known.verdict == "error":
                raise MachineError(known.findings[-1].message)
            self._standards[task.digest] = _standard(known)
        return [fresh.get(task) for task, _ in tasks]

    def _vouches(self, row: Row | None, task: Task) -> bool:
        if not row or row.digest != task.digest or verdict_of(task.lint()) != "valid":
            return False
        return _identity(row.environment) == _identity(task.sandbox(self._runtime).environment)

    def _grade(self, task: Task, answer: Answer) -> Grade:
        required, objection = self._standards[task.digest]
        if objection:
            return _unrun(task, "error", objection)
        if answer.is_empty:
            return Grade(id=task.id, outcome="unresolved", cause="empty")
        try:
            with self._floor.shared():
                attempt = task.attempt(answer, required, self._runtime)
            if _timed_out(attempt):  # Our other runs may have slowed it down.
                with self._floor.alone():
                    attempt = task.attempt(answer, required, self._runtime)
        except PatchError as error:
            return _unrun(task, "patch-error", finding(Code.PATCH_FAILED, str(error)))
        return _judged(task, attempt, required)


def _identity(environment: Environment) -> tuple[object, ...]:
    return environment.sandbox, environment.image_id, environment.runtime, environment.packages


def _standard(row: Row) -> RequiredTests:
    if row.verdict == "valid":
        return RequiredTests(row.fail_to_pass + row.pass_to_pass)
    first = next(found for found in row.findings if found.level == "error")
    why = f"the task is invalid, so it grades nothing. {first.code}: {first.message}"
    return RequiredTests((), finding(Code.INVALID_TASK, why))


def _unrun(task: Task, outcome: Outcome, why: Finding) -> Grade:
    return Grade(id=task.id, outcome=outcome, cause=why.code, findings=[why])


def _timed_out(attempt: Attempt) -> bool:
    run = attempt.run
    fates = (*run.tests.values(), *run.scopes.values())
    return run.limit.endswith("_seconds") or any(fate.cause == "timeout" for fate in fates)


def _judged(task: Task, attempt: Attempt, required: Sequence[str]) -> Grade:
    run, findings = attempt.run, rules.abridged(attempt.findings)
    fates = {test: run.outcome(test) for test in required}
    all_pass = all(fate.status == "pass" for fate in fates.values())
    if (why := rules.shortfall(required, run)) and all_pass:
        findings.append(finding(Code.RUN_INCOMPLETE, why))

    errors = [found.code for found in findings if found.level == "error"]
    cause = "timeout" if _timed_out(attempt) and why else "tests-failed" if why else ""
    cause = errors[0] if errors else cause
    return Grade(
        id=task.id,
        outcome="unresolved" if cause else "resolved",
        cause=cause,
        findings=findings,
        tests=[
            GradedTest(id=t, status=fate.status, message=fate.message) for t, fate in fates.items()
        ],
    )


class _Floor:
    """Many may hold it together, or one alone. One who waits to be alone holds up newcomers."""

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._changed = threading.Condition()
        self._present = 0

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        with self._door, self._changed:
            self._present += 1
        try:
            yield
        finally:
            with self._changed:
                self._present -= 1
                self._changed.notify_all()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._changed:
                self._changed.wait_for(lambda: not self._present)
            yield
