"""Judging answers. An answer is one more candidate, run as the reference was."""

import math
import threading
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from canonset import rules
from canonset.environments import cache
from canonset.errors import MachineError, MalformedError
from canonset.kinds import Task
from canonset.kinds.harness import Harness
from canonset.model.answer import Answer, Grade, GradedTest, GradeOutcome
from canonset.model.candidate import RunOptions
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.model.row import Row, required_tests
from canonset.model.run import Run, shortfall
from canonset.operations.grade import literals
from canonset.operations.verify import rows_of
from canonset.patches import PatchError
from canonset.runtime import Runtime
from canonset.version import __version__


class RequiredTests(NamedTuple):
    """The tests that an answer to a task must pass."""

    tests: Sequence[str] = ()
    pass_to_pass: Collection[str] = ()  # those of them that the starting code passes
    is_recorded: bool = False  # They come from a row, so the reference has not yet run here.
    obstacle: Finding | None = None  # why no answer to the task can be graded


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
        self._required: dict[Hashable, RequiredTests] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def key(self, task: Task, answer: Answer) -> str:
        """A hash of the task, the answer and the environment. Empty if the task cannot run."""
        if errors_in(task.lint()):
            return ""
        try:
            where = task.harness(self._runtime).sandbox.environment.identity
        except MachineError:
            return ""
        is_cold = self._runtime.cold  # Whoever gives --cold wants to see the answer run that way.
        return cache.key(__version__, task.id, task.digest, answer.digest, where, is_cold)

    def grade(self, task: Task, answer: Answer, recorded: Row | None = None) -> Graded:
        fresh = None
        try:
            with self._locks.setdefault(_key_of(task), threading.Lock()):
                [fresh] = self.prepare([(task, recorded)])
            grade = self._grade(task, answer)
        except MachineError as error:
            grade = unrun(task, "error", finding(Code.MACHINE_FAULT, str(error)))
        except MalformedError as error:  # The task's checker broke on this answer's output.
            grade = unrun(task, "error", finding(Code.INVALID_TASK, str(error)))
        names = {"digest": task.digest, "key": self.key(task, answer)}
        return Graded(grade.model_copy(update=names), fresh)

    def prepare(self, tasks: Sequence[tuple[Task, Row | None]]) -> list[Row | None]:
        """Find the required tests of a batch of tasks, which is quicker than one at a time.

        Returns a row to record for each task that had to be verified.
        """
        unproven = {}
        for task, row in tasks:
            if _key_of(task) in self._required:
                continue
            if row and self._is_reusable(row, task):
                self._required[_key_of(task)] = _required_by(row)._replace(is_recorded=True)
            else:
                unproven[task] = row
        to_record = {}
        for task, fresh in zip(unproven, rows_of([*unproven], self._runtime), strict=True):
            if fresh.verdict == "error":
                raise MachineError(fresh.findings[-1].message)
            if why := _lost_here(unproven[task], fresh):
                required = RequiredTests(obstacle=finding(Code.MACHINE_FAULT, _not_here(why)))
            else:
                required, to_record[task] = _required_by(fresh), fresh
            self._required[_key_of(task)] = required
        return [to_record.get(task) for task, _ in tasks]

    def _is_reusable(self, row: Row, task: Task) -> bool:
        if errors_in(task.lint()):
            return False
        here = task.harness(self._runtime).sandbox.environment
        return row.environment.identity == here.identity

    def _grade(self, task: Task, answer: Answer) -> Grade:
        tests, _, is_recorded, obstacle = required = self._required[_key_of(task)]
        if obstacle:
            return unrun(task, "error", obstacle)
        if answer.is_empty:
            return Grade(id=task.id, outcome="unresolved", cause="empty")
        harness = task.harness(self._runtime)
        try:
            candidate = harness.candidate(answer)
        except PatchError as error:
            return unrun(task, "patch-error", finding(Code.PATCH_FAILED, str(error)))
        run = harness.run(candidate, RunOptions(required=tests, guarded=True))
        if is_recorded and shortfall(tests, run):
            # Before a failure counts against an answer, the reference must pass on this machine.
            self._runtime.once(_key_of(task), lambda: _confirm_reference(harness, tests))
        warnings = literals.findings(harness, task.statement, candidate.files)
        return _judged(task, run, required, [*candidate.repairs, *warnings])


def _key_of(task: Task) -> Hashable:
    """Equal for tasks that get the same verdict. The digest leaves out the id, which lint reads."""
    return task.id, task.digest, task.recordable, task.settings.sandbox


def _required_by(row: Row) -> RequiredTests:
    if row.verdict == "valid":
        return RequiredTests(required_tests(row), frozenset(row.pass_to_pass))
    first = errors_in(row.findings)[0]
    why = f"the task is invalid, so it grades nothing. {first.code}: {first.message}"
    return RequiredTests(obstacle=finding(Code.INVALID_TASK, why))


def _lost_here(recorded: Row | None, fresh: Row) -> str:
    """Name a test that a row from elsewhere requires, and that the reference fails to pass here."""
    if not recorded or recorded.verdict != "valid" or not fresh.runs:
        return ""
    statuses = {test.id: test.reference for test in fresh.tests}
    for test in required_tests(recorded):
        for status in statuses.get(test, ["missing"]):
            if status != "pass":
                return f"{test} gives {status}"
    return ""


def _confirm_reference(harness: Harness, tests: Sequence[str]) -> None:
    if why := harness.shortfall_here(tests):
        raise MachineError(_not_here(why))


def _not_here(why: str) -> str:
    return (
        f"the reference passed when the task was recorded, but on this machine {why}\n"
        "The task is flaky, which `canonset audit` shows, or the machines differ. "
        "Grade on a machine like that one, or record the task anew with `canonset verify`"
    )


def unrun(task: Task, outcome: GradeOutcome, why: Finding) -> Grade:
    """The grade of an answer whose tests could not be run."""
    return Grade(id=task.id, outcome=outcome, cause=why.code, findings=[why], digest=task.digest)


def _timed_out(run: Run) -> bool:
    outcomes = (*run.tests.values(), *run.scopes.values())
    return run.limit.endswith("_seconds") or any(one.cause == "timeout" for one in outcomes)


def _judged(task: Task, run: Run, required: RequiredTests, warnings: Sequence[Finding]) -> Grade:
    findings = rules.abridged([*warnings, *rules.judge_answer(run)])
    outcomes = {test: run.outcome(test) for test in required.tests}
    tests = [GradedTest(id=t, status=o.status, message=o.message) for t, o in outcomes.items()]
    if (why := shortfall(required.tests, run)) and all(test.status == "pass" for test in tests):
        findings.append(finding(Code.RUN_INCOMPLETE, why))

    cause = why and ("timeout" if _timed_out(run) else "tests-failed")
    cause = next((found.code for found in errors_in(findings)), cause)
    return Grade(
        id=task.id,
        outcome="unresolved" if cause else "resolved",
        cause=cause,
        score=0 if run.alarms else _score(tests, required.pass_to_pass, is_resolved=not cause),
        findings=findings,
        tests=tests,
    )


def _score(tests: Sequence[GradedTest], pass_to_pass: Collection[str], is_resolved: bool) -> float:
    """The share of the old behaviour that is kept, times the share of the new that works."""
    kept = [test.status == "pass" for test in tests if test.id in pass_to_pass]
    gained = [test.status == "pass" for test in tests if test.id not in pass_to_pass]
    if all(kept + gained) and not is_resolved:
        gained.append(False)  # A run that ends badly counts as one more failed test.
    return math.prod((sum(some) / len(some) for some in (kept, gained) if some), start=1.0)
