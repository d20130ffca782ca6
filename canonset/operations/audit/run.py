"""Auditing tasks: prove each, ask whether it is stable, fair and strong, or replay one trial."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from canonset import disk, executors, mutants, rules
from canonset.errors import InputError, MachineError, MalformedError
from canonset.executors import Executor
from canonset.kinds import Task
from canonset.model import text
from canonset.model.audit import Audit, Suggestion
from canonset.model.base import Frozen
from canonset.model.candidate import Trial
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.model.run import FAILING, Status
from canonset.operations.audit import reading, stability, unstated
from canonset.operations.audit.context import AuditContext, AuditOptions, is_folder
from canonset.operations.audit.strength import Strength, WrongAnswer
from canonset.operations.audit.suggest import suggest
from canonset.operations.audit.suggest_editors import Edit, Editor, Editors
from canonset.operations.proof import Proof, prove
from canonset.operations.verify import batches
from canonset.runtime import Runtime


class Audited(NamedTuple):
    """A row of `audit`, and what the command needs in order to print and save it."""

    row: Audit
    place: str
    where_to_mark: str = ""
    saved: Mapping[str, tuple[Path, bytes]] = {}  # by the survivor's id
    edits: Sequence[Edit] = ()  # that add the suggested tests


class _Proven(NamedTuple):
    task: Task
    proof: Proof
    is_stable: bool  # True if `stability.screen` has already shown it


def audit(tasks: Iterable[Task], options: AuditOptions, executor: Executor) -> Iterator[Audited]:
    """Yield a row for each task, in order."""
    editors = Editors()

    def prove_group(group: list[Task]) -> list[_Proven]:
        return executor.call(partial(_prove, group, options), group[0].affinity)

    def examine(proven: _Proven) -> Audited:
        editor = editors.of(proven.task) if options.suggest else None
        audited = executor.call(partial(_audit, proven, options, editor), proven.task.affinity)
        for path, data in audited.saved.values():
            with disk.replacing(path) as file:
                file.write(data)
        return audited

    proven = chain.from_iterable(executors.in_order(prove_group, batches(tasks), executor.width))
    return executors.in_order(examine, proven, executor.width)


def _prove(tasks: Sequence[Task], options: AuditOptions, runtime: Runtime) -> list[_Proven]:
    proofs = dict(zip(tasks, prove(tasks, runtime), strict=True))
    matrices = {task: proof.matrix for task, proof in proofs.items() if proof.matrix}
    stable = stability.screen(matrices, options, runtime)
    return [_Proven(task, proof, task in stable) for task, proof in proofs.items()]


def _audit(
    proven: _Proven, options: AuditOptions, editor: Editor | str | None, runtime: Runtime
) -> Audited:
    task, proof, _ = proven
    errors = errors_in(proof.findings)
    try:
        if proof.matrix:
            return _examine(AuditContext(task, proof.matrix, options, runtime), proven, editor)
    except MalformedError as error:
        errors.append(finding(Code.MALFORMED, str(error)))
    except MachineError as error:
        errors.append(finding(Code.MACHINE_FAULT, str(error)))
    notes = ["Nothing was audited"]
    row = Audit(
        id=task.id,
        digest=task.digest,
        findings=errors,
        seed=options.seed,
        notes=notes,
        suggestion=Suggestion() if editor else None,
    )
    return Audited(row, task.origin.place)


def _examine(context: AuditContext, proven: _Proven, editor: Editor | str | None) -> Audited:
    task, harness, options = context.task, context.harness, context.options
    errors = errors_in(proven.proof.findings)
    strength = Strength(context, task.marks)
    changes = mutants.changes(harness.start.files, harness.reference.files, harness.is_test)

    if proven.is_stable:
        unstable: list[Finding] = []
        tried = stability.summary(stability.plan(options, harness.features))
    else:
        unstable, tried = stability.examine(context)
    if any(found.code == Code.FLAKY for found in unstable):  # These say more than the proof's do.
        errors = [found for found in errors if found.code != Code.FLAKY]
    findings = [*errors, *unstable, *reading.examine(context, changes)]

    if context.required and not any(found.code == Code.FLAKY for found in findings):
        findings += unstated.examine(context, changes)
        strength.examine(changes)
    else:
        why = "the reference must first pass its tests, every time"
        context.notes.append(f"Mutants and unstated names were not tried: {why}")

    known = proven.proof.findings
    suggestion, edits = suggest(context, strength, editor, known) if editor else (None, ())
    row = Audit(
        id=task.id,
        digest=task.digest,
        findings=rules.abridged(findings + strength.findings),
        mutants=strength.counts,
        survivors=strength.survivors,
        equivalents=strength.equivalents,
        stability=tried,
        untried_names=context.untried_names,
        seed=options.seed,
        notes=list(map(text.encodable, context.notes)),
        suggestion=suggestion,
    )
    wanted = [strength.answers[name] for name in options.save if name in strength.answers]
    saved = {answer.id: _as_a_file(answer, context) for answer in wanted}
    return Audited(row, task.origin.place, task.marks_place, saved, edits)


def _as_a_file(answer: WrongAnswer, context: AuditContext) -> tuple[Path, bytes]:
    name, data = context.harness.as_rejected(answer.id, answer.files())
    place = context.task.origin.place
    if not is_folder(context.task):
        raise InputError(f"{place}: --save needs a task's folder. `canonset import` makes one")
    return Path(place, name), data


class Replayed(Frozen):
    """What became of one test, or of a file or suite that failed as a whole."""

    id: str
    statuses: dict[Status, int]
    message: str = ""


class Replay(Frozen):
    """A row of `audit --replay`."""

    id: str
    trial: str
    tests: list[Replayed]
    output: str  # of the first run with a failure

    @property
    def has_failures(self) -> bool:
        return any(FAILING.intersection(test.statuses) for test in self.tests)


def replay(task: Task, trial: Trial, times: int, runtime: Runtime) -> Replay:
    place = task.origin.place
    if errors_in(task.lint()):
        raise InputError(f"{place} cannot be run. `canonset lint` says why")
    try:
        harness = task.harness(runtime)
        varied = {"order": trial.order, "clock": trial.days}
        lacking = [name for name, value in varied.items() if value and name not in harness.features]
        if lacking or trial.side not in harness.sides:
            raise InputError(f"{place}: this task has no {(*lacking, trial.side)[0]} to replay")
        options = trial.options._replace(brief=False)
        runs = runtime.map(partial(harness.run, harness.side(trial.side)), [options] * times)
    except MalformedError as error:
        raise InputError(f"{place}: {error}") from None

    tests = []
    for name in dict.fromkeys(name for run in runs for name in (*run.tests, *run.broken)):
        outcomes = [run.outcome(name) for run in runs]
        statuses = Counter(outcome.status for outcome in outcomes)
        message = next((outcome.message for outcome in outcomes if outcome.message), "")
        tests.append(Replayed(id=name, statuses=statuses, message=message))
    shown = next((run for run in runs if not run.all_pass or run.broken), runs[0])
    return Replay(id=task.id, trial=str(trial), tests=tests, output=shown.output)
