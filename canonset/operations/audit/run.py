"""Auditing tasks: prove each, then ask whether it is stable, fair and strong."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, get_args

from canonset import disk, executors, mutants, rules
from canonset.errors import InputError, MachineError, MalformedError
from canonset.executors import Executor
from canonset.kinds import Proof, Task
from canonset.model import text
from canonset.model.audit import Audit
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.model.trial import Feature, Side
from canonset.operations.audit import leaks, stability, unstated
from canonset.operations.audit.context import AuditContext, Options, is_folder
from canonset.operations.audit.strength import Strength, Wrong
from canonset.operations.verify import batches
from canonset.runtime import Runtime


class Audited(NamedTuple):
    row: Audit
    place: str
    where_to_mark: str = ""
    saved: Mapping[str, tuple[Path, bytes]] = {}  # by the survivor's id


class _Proven(NamedTuple):
    task: Task
    proof: Proof
    is_steady: bool = False


def audit(tasks: Iterable[Task], options: Options, executor: Executor) -> Iterator[Audited]:
    """A row for each task, in order."""

    def prove(group: list[Task]) -> list[_Proven]:
        return executor.call(partial(_prove, group, options), group[0].affinity)

    def examine(proven: _Proven) -> Audited:
        audited = executor.call(partial(_audit, proven, options), proven.task.affinity)
        for path, data in audited.saved.values():
            with disk.replacing(path) as file:
                file.write(data)
        return audited

    proven = chain.from_iterable(executors.in_order(prove, batches(tasks), executor.width))
    return executors.in_order(examine, proven, executor.width)


def _prove(tasks: Sequence[Task], options: Options, runtime: Runtime) -> list[_Proven]:
    """For tasks of one kind."""
    sound = [task for task in tasks if not errors_in(task.lint())]
    trials = [
        trial._replace(side=side)
        for trial in stability.plan(options, get_args(Feature))
        for side in get_args(Side)
    ]
    steady: set[Task] = set()
    proofs: dict[Task, Proof] = {}
    try:
        if sound:
            kind = type(sound[0])
            proofs = dict(zip(sound, kind.prove_all(sound, runtime), strict=True))
            steady = kind.steady(proofs, trials, runtime)
    except MachineError as error:
        proofs = dict.fromkeys(sound, Proof.impossible(error))
    return [_Proven(task, proofs.get(task, Proof()), task in steady) for task in tasks]


def _audit(proven: _Proven, options: Options, runtime: Runtime) -> Audited:
    task, proof, _ = proven
    errors = [found for found in (*task.lint(), *proof.findings) if found.level == "error"]
    try:
        if proof.matrix:
            return _examine(
                AuditContext(task, proof.matrix, options, runtime), errors, proven.is_steady
            )
    except MalformedError as error:
        errors.append(finding(Code.MALFORMED, str(error)))
    except MachineError as error:
        errors += Proof.impossible(error).findings
    notes = ["Nothing was audited"]
    row = Audit(id=task.id, digest=task.digest, findings=errors, seed=options.seed, notes=notes)
    return Audited(row, task.origin.place)


def _examine(context: AuditContext, errors: list[Finding], is_steady: bool) -> Audited:
    task, subject, options = context.task, context.subject, context.options
    strength = Strength(context, task.marks)
    changes = mutants.changes(subject.start, subject.reference, subject.is_test)

    if is_steady:
        unstable, tried = (
            list[Finding](),
            stability.summary(stability.plan(options, subject.features)),
        )
    else:
        unstable, tried = stability.examine(context)
    if any(found.code == Code.FLAKY for found in unstable):  # These say more than the proof's.
        errors = [found for found in errors if found.code != Code.FLAKY]
    findings = [*errors, *unstable, *leaks.examine(task.statement, subject.start, changes)]

    if context.required and not any(found.code == Code.FLAKY for found in findings):
        findings += unstated.examine(context, changes)
        strength.examine(changes)
    else:
        why = "the reference must first pass its tests, every time"
        context.notes.append(f"Mutants and unstated names were not tried: {why}")

    row = Audit(
        id=task.id,
        digest=task.digest,
        findings=rules.abridged(findings + strength.findings),
        mutants=strength.counts,
        survivors=strength.survivors,
        equivalents=strength.equivalents,
        stability=tried,
        seed=options.seed,
        notes=list(map(text.encodable, context.notes)),
    )
    wanted = [strength.answers[name] for name in options.save if name in strength.answers]
    saved = {answer.id: _as_a_file(answer, context) for answer in wanted}
    return Audited(row, task.origin.place, subject.where_to_mark, saved)


def _as_a_file(answer: Wrong, context: AuditContext) -> tuple[Path, bytes]:
    name, data = context.subject.as_rejected(answer.id, answer.files())
    place = context.task.origin.place
    if not is_folder(context.task):
        raise InputError(f"{place}: --save needs a task's folder. `canonset import` makes one")
    return Path(place, name), data
