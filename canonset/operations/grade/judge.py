"""Judging answers. An answer is one more candidate, run as the reference was."""

import contextlib
import logging
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from canonset import rules
from canonset.environments import cache
from canonset.errors import MachineError, MalformedError
from canonset.kinds import Task
from canonset.model.answer import Answer, Grade, GradedTest, GradeOutcome
from canonset.model.candidate import RunOptions
from canonset.model.findings import Code, Finding, errors_in, finding, verdict_of
from canonset.model.row import Environment, Row
from canonset.model.run import Run, shortfall
from canonset.operations.verify import rows_of
from canonset.patches import PatchError
from canonset.runtime import Runtime
from canonset.version import __version__

_log = logging.getLogger(__name__)


class RequiredTests(NamedTuple):
    """The tests that an answer to a task must pass."""

    tests: Sequence[str]
    why_invalid: Finding | None = None  # set if the task is invalid, and so can grade nothing


class Graded(NamedTuple):
    """A grade, and the task's new row if the task had to be verified first."""

    grade: Grade
    row: Row | None


class AnswerJudge:
    """Grades answers, from any number of threads.

    It verifies each task once, unless it is given a current row from this environment.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._required: dict[str, RequiredTests] = {}  # by digest
        self._locks: dict[str, threading.Lock] = {}
        self._machine = _SharedLock()

    def key(self, task: Task, answer: Answer) -> str:
        """A hash of the task, the answer and the environment. Empty if the task cannot run."""
        if verdict_of(task.lint()) != "valid":
            return ""
        try:
            where = _identity(task.harness(self._runtime).sandbox.environment)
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
        except MalformedError as error:  # The task's checker broke on this answer's output.
            grade = _unrun(task, "error", finding(Code.INVALID_TASK, str(error)))
        names = {"digest": task.digest, "key": self.key(task, answer)}
        return Graded(grade.model_copy(update=names), fresh)

    def prepare(self, tasks: Sequence[tuple[Task, Row | None]]) -> list[Row | None]:
        """Find the required tests of a batch of tasks, which is quicker than one at a time.

        Returns a new row for each task that had to be verified.
        """
        rows = {task: row for task, row in tasks if task.digest not in self._required}
        unproven = [task for task, row in rows.items() if not self._is_reusable(row, task)]
        with self._machine.shared():
            fresh = dict(zip(unproven, rows_of(unproven, self._runtime), strict=True))
        for task, known in (rows | fresh).items():
            assert known
            if known.verdict == "error":
                raise MachineError(known.findings[-1].message)
            self._required[task.digest] = _required_tests(known)
        return [fresh.get(task) for task, _ in tasks]

    def _is_reusable(self, row: Row | None, task: Task) -> bool:
        if not row or errors_in(task.lint()):
            return False
        here = task.harness(self._runtime).sandbox.environment
        return _identity(row.environment) == _identity(here)

    def _grade(self, task: Task, answer: Answer) -> Grade:
        required, why_invalid = self._required[task.digest]
        if why_invalid:
            return _unrun(task, "error", why_invalid)
        if answer.is_empty:
            return Grade(id=task.id, outcome="unresolved", cause="empty")
        harness, options = task.harness(self._runtime), RunOptions(required=required, guarded=True)
        try:
            candidate = harness.candidate(answer)
        except PatchError as error:
            return _unrun(task, "patch-error", finding(Code.PATCH_FAILED, str(error)))
        with self._machine.shared():
            run = harness.run(candidate, options)
        if _timed_out(run):  # Our other runs may have slowed it down.
            _log.debug("An answer to %s timed out, so it runs again alone", task.id)
            with self._machine.alone():
                run = harness.run(candidate, options)
        return _judged(task, run, required, candidate.repairs)


def _identity(environment: Environment) -> tuple[object, ...]:
    return environment.sandbox, environment.image_id, environment.runtime, environment.packages


def _required_tests(row: Row) -> RequiredTests:
    if row.verdict == "valid":
        return RequiredTests(row.fail_to_pass + row.pass_to_pass)
    first = errors_in(row.findings)[0]
    why = f"the task is invalid, so it grades nothing. {first.code}: {first.message}"
    return RequiredTests((), finding(Code.INVALID_TASK, why))


def _unrun(task: Task, outcome: GradeOutcome, why: Finding) -> Grade:
    return Grade(id=task.id, outcome=outcome, cause=why.code, findings=[why])


def _timed_out(run: Run) -> bool:
    outcomes = (*run.tests.values(), *run.scopes.values())
    return run.limit.endswith("_seconds") or any(one.cause == "timeout" for one in outcomes)


def _judged(task: Task, run: Run, required: Sequence[str], repairs: Sequence[Finding]) -> Grade:
    findings = rules.abridged([*repairs, *rules.judge_answer(run)])
    outcomes = {test: run.outcome(test) for test in required}
    tests = [GradedTest(id=t, status=o.status, message=o.message) for t, o in outcomes.items()]
    if (why := shortfall(required, run)) and all(test.status == "pass" for test in tests):
        findings.append(finding(Code.RUN_INCOMPLETE, why))

    cause = why and ("timeout" if _timed_out(run) else "tests-failed")
    cause = next((found.code for found in errors_in(findings)), cause)
    outcome: GradeOutcome = "unresolved" if cause else "resolved"
    return Grade(id=task.id, outcome=outcome, cause=cause, findings=findings, tests=tests)


class _SharedLock:
    """A readers-writer lock. A thread that waits to hold it alone keeps new readers out."""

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
