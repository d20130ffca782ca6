"""Proving tasks, and turning each proof into a row."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from canonset import executors
from canonset.errors import MachineError
from canonset.executors import Executor
from canonset.kinds import Origin, Proof, Task
from canonset.model import stored, tree
from canonset.model.findings import Finding, verdict_of
from canonset.model.row import Row
from canonset.record import Record, Records
from canonset.runtime import Runtime
from canonset.sources import Selection, gone

_MOST_CARRIED_BYTES = 256 * 1024


class Verified(NamedTuple):
    row: Row
    origin: Origin
    recordable: bool
    ran: bool
    in_bulk: bool  # one of a kind that comes by the thousand


class Recording(NamedTuple):
    write: bool = True
    only_changed: bool = False
    refresh: bool = False
    prune: bool = False


def verify_and_record(
    selection: Selection, records: Records, executor: Executor, how: Recording
) -> Generator[Verified, None, None]:
    """Each row is saved as soon as it is finished, however this ends."""
    # A record that cannot be read stops the command now, not after hours of work.
    uses_record = how.write or how.only_changed
    seen: dict[Record, set[str]] = {records.of(h): set() for h in selection.homes if uses_record}
    drop: dict[Record, list[str]] = {}

    def recorded(task: Task) -> Row | None:
        record = records.of(task.home) if how.only_changed and task.recordable else None
        entry = record and record.entries.get(task.id)
        row = record.get(task.id) if record and entry and entry.digest == task.digest else None
        return row if row and row.digest == task.digest else None  # Another run may be writing.

    def finished(results: list[Verified]) -> None:
        if how.write:
            record = records.of(results[0].origin.task_set.folder)
            seen[record].update(result.row.id for result in results)
            record.add((result.row for result in results if result.recordable), how.refresh)

    try:
        yield from verify(selection, executor, recorded, finished)
        if how.prune:
            drop = {r: gone(r, seen[r]) for r in map(records.of, selection.sets)}
        if how.write and records.chosen and not len(selection):
            records.of(None).touch()  # An empty shard still has a record for `merge`.
    finally:
        for record in seen if how.write else ():
            record.save(drop.get(record, ()))


def verify(
    tasks: Iterable[Task],
    executor: Executor,
    recorded: Callable[[Task], Row | None] = lambda _: None,
    finished: Callable[[list[Verified]], None] = lambda _: None,
) -> Iterator[Verified]:
    """A row for each task, in order. A task for which `recorded` has one is not run. `finished`
    hears of rows at once, though a slower task before them may hold up their turn."""

    def work(group: list[tuple[Task, Row | None]]) -> list[Verified]:
        unproven = [task for task, row in group if not row]
        fresh = iter(proven(unproven, executor))
        results = [
            Verified(
                row or next(fresh),
                task.origin,
                task.recordable and not row,
                not row,
                task.batch_size > 1,
            )
            for task, row in group
        ]
        finished(results)
        return results

    groups = ([(task, recorded(task)) for task in group] for group in batches(tasks))
    for results in executors.in_order(work, groups, executor.width):
        yield from results


def proven(tasks: Sequence[Task], executor: Executor) -> list[Row]:
    return executor.call(partial(rows_of, tasks), tasks[0].affinity) if tasks else []


def rows_of(tasks: Sequence[Task], runtime: Runtime) -> list[Row]:
    """For tasks of one kind."""
    structures = [task.lint() for task in tasks]
    sound = [
        task for task, found in zip(tasks, structures, strict=True) if verdict_of(found) == "valid"
    ]
    try:
        proofs = type(sound[0]).prove_all(sound, runtime) if sound else []
    except MachineError as error:
        proofs = [Proof.impossible(error)] * len(sound)
    proof_of = dict(zip(sound, proofs, strict=True))
    return [
        row_of(task, found, proof_of.get(task) or Proof())
        for task, found in zip(tasks, structures, strict=True)
    ]


def batches(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    group: list[Task] = []
    for task in tasks:
        if group and (task.kind, task.origin.task_set) != (group[0].kind, group[0].origin.task_set):
            yield group
            group = []
        group.append(task)
        if len(group) >= task.batch_size:
            yield group
            group = []
    if group:
        yield group


def row_of(task: Task, structure: list[Finding], proof: Proof) -> Row:
    findings, matrix = [*structure, *proof.findings], proof.matrix
    # Validating dicts in one go is several times quicker than making each model.
    tests: list[Any] = [
        {
            "id": test,
            "start": start.status,
            "reference": [outcome.status for outcome in reference],
            "cause": start.cause,
            "message": start.message,
        }
        for test, start, reference in (matrix.lines if matrix else ())
    ]
    return Row(
        id=task.id,
        kind=task.kind,
        title=task.title,
        digest=task.digest,
        verdict=verdict_of(findings),
        findings=findings,
        fail_to_pass=matrix.fail_to_pass if matrix else [],
        pass_to_pass=matrix.pass_to_pass if matrix else [],
        tests=tests,
        runs=list(proof.logs),
        environment=proof.environment,
        checked_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        statement=task.statement,
        metadata=task.metadata,
        settings=task.inherited_json,
        files=stored.store(task.files) if tree.size(task.files) < _MOST_CARRIED_BYTES else [],
    )
