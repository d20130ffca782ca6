"""Proving tasks: lint each one, run its starting code once and its reference twice, and judge."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from canonset.errors import MachineError, MalformedError
from canonset.kinds import Task
from canonset.kinds.harness import Harness, PlannedRun, run_all
from canonset.model.candidate import Candidate, RunOptions
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.model.row import CaseResult, Environment, RunLog
from canonset.model.run import Matrix, Run
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

_FIRST, _SECOND = (RunOptions(seed) for seed in SEEDS)


class Proof(NamedTuple):
    """What linting and running a task showed. It has no matrix if the task could not be run."""

    findings: Sequence[Finding] = ()
    matrix: Matrix | None = None
    logs: Sequence[RunLog] = ()
    environment: Environment = Environment()


def prove(tasks: Sequence[Task], runtime: Runtime) -> list[Proof]:
    """Prove tasks that share their kind and settings. A fault of the machine becomes a finding."""
    lints = {task: task.lint() for task in tasks}
    runnable = [task for task in tasks if not errors_in(lints[task])]
    try:
        proofs = _run([task.harness(runtime) for task in runnable]) if runnable else []
    except MachineError as error:
        proofs = [Proof([finding(Code.MACHINE_FAULT, str(error))])] * len(runnable)
    by_task = dict.fromkeys(tasks, Proof()) | dict(zip(runnable, proofs, strict=True))
    return [one._replace(findings=[*lints[task], *one.findings]) for task, one in by_task.items()]


def of_matrix(task: Task, matrix: Matrix, runtime: Runtime) -> Proof:
    """Prove a task that has no other solutions, from runs of it that were made just now."""
    if any(run.absent and not run.all_pass for run in matrix.references):
        return prove([task], runtime)[0]  # Its harness tells whether the machine is at fault.
    harness = task.harness(runtime)
    proof = _judged(harness, matrix, [], harness.sandbox.as_used(harness.limits))
    return proof._replace(findings=[*task.lint(), *proof.findings])


def _run(harnesses: Sequence[Harness]) -> list[Proof]:
    environment = harnesses[0].sandbox.as_used(harnesses[0].limits)
    try:
        if problems := [found for harness in harnesses for found in harness.build()]:
            return [Proof(problems, environment=environment)] * len(harnesses)
        runs = iter(run_all([step for harness in harnesses for step in _plan(harness)]))
        proofs = []
        for harness in harnesses:
            start, second, first = next(runs), next(runs), next(runs)
            solutions = [(solution, next(runs)) for solution in harness.solutions]
            proofs.append(
                _judged(harness, Matrix.of(start, [first, second]), solutions, environment)
            )
        return proofs
    except MalformedError as error:  # One of the task's own tools broke, such as its checker.
        broken = Proof([finding(Code.MALFORMED, str(error))], environment=environment)
        return [broken] * len(harnesses)


def _judged(
    harness: Harness,
    matrix: Matrix,
    solutions: Sequence[tuple[Candidate, Run]],
    environment: Environment,
) -> Proof:
    ran = [(harness.start, matrix.start)] if "start" in harness.sides else []
    ran += [*((harness.reference, run) for run in matrix.references), *solutions]
    logs = [_log(candidate, run) for candidate, run in ran]
    return Proof(harness.judge(matrix, solutions), matrix, logs, environment)


def _plan(harness: Harness) -> list[PlannedRun]:
    # The two seeds come first, so that their workers warm up side by side.
    return [
        PlannedRun(harness, harness.start, _FIRST),
        PlannedRun(harness, harness.reference, _SECOND),
        *(PlannedRun(harness, one, _FIRST) for one in (harness.reference, *harness.solutions)),
    ]


def _log(candidate: Candidate, run: Run) -> RunLog:
    log = _shared(
        role=candidate.role,
        name=candidate.name,
        exit_code=run.exit_code,
        seconds=round(run.seconds, 3),
        output=run.output,
    )
    cases = [
        CaseResult(id=name, status=run.tests[name].status, seconds=round(result.seconds, 3))
        for name, result in run.cases.items()
    ]
    return log.model_copy(update={"cases": cases}) if cases else log


_shared = functools.lru_cache(maxsize=32)(RunLog)  # In a bank, thousands of logs are the same.
