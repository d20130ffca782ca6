"""`verify`: proving tasks, turning each proof into a row, and recording the rows."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from canonset import executors
from canonset.executors import Executor
from canonset.kinds import Origin, Task
from canonset.model import stored, tree
from canonset.model.findings import verdict_of
from canonset.model.row import Row
from canonset.operations.current import has_clean_row, recorded_row
from canonset.operations.proof import Proof, prove
from canonset.record import Record, Records
from canonset.runtime import Runtime
from canonset.sources import Selection, gone

_Known = TypeVar("_Known")

_MOST_CARRIED_BYTES = 256 * 1024


class Verified(NamedTuple):
    """A task's row, and what the command needs to know in order to print it."""

    row: Row
    origin: Origin
    recordable: bool
    ran: bool  # False if its recorded row was reused
    in_bulk: bool  # True for a kind that comes by the thousand


class StillValid(NamedTuple):
    """Stands for the row of an unchanged problem of a bank, where only totals are wanted."""

    category: str


class Recording(NamedTuple):
    """What `verify` does with the record."""

    write: bool = True
    only_changed: bool = False
    refresh: bool = False
    prune: bool = False
    only_totals: bool = False  # Nobody reads the row of a problem that has no findings.


def verify_and_record(
    selection: Selection, records: Records, executor: Executor, how: Recording
) -> Generator[Verified | StillValid, None, None]:
    """Verify the tasks, and save each row as soon as it is finished, even if the run is cut off."""
    # A record that cannot be read stops the command now, not after hours of work.
    uses_record = how.write or how.only_changed
    seen: dict[Record, set[str]] = {records.of(h): set() for h in selection.homes if uses_record}
    drop: dict[Record, list[str]] = {}

    def recorded(task: Task) -> Verified | StillValid | None:
        if not how.only_changed:
            return None
        seen[records.of(task.home)].add(task.id)
        in_bulk = task.batch_size > 1
        if how.only_totals and in_bulk and has_clean_row(task, records):
            return StillValid(task.metadata.category)
        if row := recorded_row(task, records):
            return Verified(row, task.origin, recordable=False, ran=False, in_bulk=in_bulk)
        return None

    def finished(results: list[Verified]) -> None:
        if how.write:
            record = records.of(results[0].origin.task_set.folder)
            seen[record].update(result.row.id for result in results)
            record.add((result.row for result in results if result.recordable), how.refresh)

    try:
        yield from _verify_unknown(selection, executor, recorded, finished)
        if how.prune:
            drop = {r: gone(r, seen[r]) for r in map(records.of, selection.sets)}
        if how.write and records.chosen and not len(selection):
            records.of(None).touch()  # An empty shard still has a record for `merge`.
    finally:
        for record in seen if how.write else ():
            record.save(drop.get(record, ()))


def verify(tasks: Iterable[Task], executor: Executor) -> Iterator[Verified]:
    """Yield a row for each task, in order."""
    return _verify_unknown(tasks, executor, lambda _: None, lambda _: None)


def _verify_unknown(
    tasks: Iterable[Task],
    executor: Executor,
    known: Callable[[Task], _Known | None],
    finished: Callable[[list[Verified]], None],
) -> Iterator[Verified | _Known]:
    """Yield a result for each task, in order. A task for which `known` gives one is not run.

    `finished` gets each new row at once, even while a slower task before it is still running.
    """

    def work(group: list[Task | _Known]) -> list[Verified | _Known]:
        unproven = [item for item in group if isinstance(item, Task)]
        results = [
            Verified(row, task.origin, task.recordable, ran=True, in_bulk=task.batch_size > 1)
            for task, row in zip(unproven, proven(unproven, executor), strict=True)
        ]
        if results:
            finished(results)
        fresh = iter(results)
        return [next(fresh) if isinstance(item, Task) else item for item in group]

    for results in executors.in_order(work, _batches(tasks, known), executor.width):
        yield from results


def proven(tasks: Sequence[Task], executor: Executor) -> list[Row]:
    """Prove tasks of one batch, wherever the executor runs them."""
    return executor.call(partial(rows_of, tasks), tasks[0].affinity) if tasks else []


def rows_of(tasks: Sequence[Task], runtime: Runtime) -> list[Row]:
    """Prove tasks of one batch on this machine."""
    return list(map(row_of, tasks, prove(tasks, runtime)))


def batches(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    """Group neighbours that share their kind, environment and settings, up to their batch size."""
    return _batches(tasks, lambda _: None)


def _batches(
    tasks: Iterable[Task], known: Callable[[Task], _Known | None]
) -> Iterator[list[Task | _Known]]:
    """A known result takes the place of its task, whose memory is then freed at once."""
    group: list[Task | _Known] = []
    shared: object = None
    for task in tasks:
        key = task.kind, task.affinity, task.origin.task_set
        if group and key != shared:
            yield group
            group = []
        shared = key
        group.append(known(task) or task)
        if len(group) >= task.batch_size:
            yield group
            group = []
    if group:
        yield group


def row_of(task: Task, proof: Proof) -> Row:
    findings, matrix = list(proof.findings), proof.matrix
    # Validating dicts in one go is several times quicker than making each model.
    tests: list[Any] = [
        {
            "id": test,
            "start": start.status,
            "reference": [outcome.status for outcome in reference],
            "cause": start.cause,
            "message": start.message,
        }
        for test, start, reference in (matrix.rows if matrix else ())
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
