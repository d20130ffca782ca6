"""`check`: comparing tasks with their record."""

import re
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from canonset.kinds import Task
from canonset.model.base import Frozen
from canonset.model.findings import errors_in
from canonset.model.row import Row
from canonset.operations.current import current_row
from canonset.record import Record, Records, fingerprint
from canonset.sources import SETTINGS, Selection, gone

if TYPE_CHECKING:
    from canonset.runtime import Runtime

State = Literal["current", "missing", "stale", "invalid", "warned", "gone", "changed", "error"]


class Checked(Frozen):
    """A row of `check`."""

    id: str
    state: State
    message: str = ""


def check(
    selection: Selection, records: Records, strict: bool, runtime: "Runtime | None"
) -> Iterator[Checked]:
    """Yield the state of each task's row. Given a runtime, current tasks are also run again."""
    seen: dict[Record, set[str]] = {records.of(home): set() for home in selection.homes}

    def tasks() -> Iterator[Task]:
        for task in selection:
            seen[records.of(task.home)].add(task.id)
            yield task

    if runtime:
        yield from _rerun(tasks(), records, strict, runtime)
    else:
        yield from (_explained(task, records, strict) for task in tasks())
    for found in selection.miscounts():
        yield Checked(id=SETTINGS, state="invalid", message=f"{found.code}: {found.message}")
    for record in dict.fromkeys(map(records.of, selection.sets)):
        for name in gone(record, seen[record]):
            why = f"{record.path} has its row, but the task is gone. `verify --prune` drops it"
            yield Checked(id=name, state="gone", message=why)


def standing(task: Task, records: Records, strict: bool = False) -> Checked:
    """The state of this task's row, found without running anything."""
    record = records.of(task.home)
    entry = record.entries.get(task.id)
    if not task.recordable:
        return Checked(id=task.id, state="invalid", message=task.lint()[0].message)
    if entry and entry.is_clean_proof_of(task.digest):
        return Checked(id=task.id, state="current")

    cure = "Run `canonset verify` on it"
    if not (row := current_row(task, records)):
        if entry or task.origin.row:
            return Checked(id=task.id, state="stale", message=f"changed since its row. {cure}")
        return Checked(id=task.id, state="missing", message=f"no row in {record.path}. {cure}")
    if row.verdict != "valid":
        reasons = (f"{found.code}: {found.message}" for found in errors_in(row.findings))
        why = next(reasons, f"its verdict is {row.verdict}")
        return Checked(id=task.id, state="invalid", message=why)
    if strict and row.findings:
        why = f"{row.findings[0].code}: {row.findings[0].message}"
        return Checked(id=task.id, state="warned", message=why)
    return Checked(id=task.id, state="current")


def _explained(task: Task, records: Records, strict: bool) -> Checked:
    """Like `standing`, and a row that git made stale gets the cure for that."""
    checked = standing(task, records, strict)
    if checked.state != "stale" or not (row := records.of(task.home).get(task.id)):
        return checked
    from canonset.operations.checkouts import what_git_did

    if why := what_git_did(task, row):
        return checked.model_copy(update={"message": f"changed since its row. {why}"})
    return checked


def _rerun(
    tasks: Iterator[Task], records: Records, strict: bool, runtime: "Runtime"
) -> Iterator[Checked]:
    from canonset.executors.local import LocalExecutor
    from canonset.operations.verify import verify

    waiting: deque[tuple[Checked, Row | None]] = deque()

    def runnable() -> Iterator[Task]:
        for task in tasks:
            checked = _explained(task, records, strict)
            row = current_row(task, records) if checked.state == "current" else None
            waiting.append((checked, row))
            if row:
                yield task

    for fresh in verify(runnable(), LocalExecutor(runtime)):
        while True:
            checked, row = waiting.popleft()
            if row:
                yield _compared(row, fresh.row)
                break
            yield checked
    yield from (checked for checked, _ in waiting)


def _compared(recorded: Row, fresh: Row) -> Checked:
    if fresh.verdict == "error":
        return Checked(id=fresh.id, state="error", message=fresh.findings[-1].message)
    if fingerprint(recorded) == fingerprint(fresh):
        return Checked(id=fresh.id, state="current")
    was, now = _facts(recorded), _facts(fresh)
    changes = [
        f"{name}: was {was.get(name, 'absent')}, now {now.get(name, 'absent')}"
        for name in {**was, **now}
        if was.get(name) != now.get(name)
    ]
    packages = [change for change in changes if change.startswith("package ")]
    others = [change for change in changes if change not in packages]
    message = "\n".join(["a fresh run differs from the row", *_some(others), *_some(packages)])
    return Checked(id=fresh.id, state="changed", message=message)


def _some(lines: list[str], most: int = 20) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most} more"]


def _pin(package: str) -> tuple[str, str]:
    name, *version = re.split(r"==|(?<=.)@| ", package, maxsplit=1)
    return name, "".join(version)


def _facts(row: Row) -> dict[str, str]:
    return {
        "verdict": row.verdict,
        "findings": ", ".join(sorted({found.code for found in row.findings})) or "none",
        "runtime": row.environment.runtime,
        "image": row.environment.image_id[:19] or "none",
        **{f"package {name}": version for name, version in map(_pin, row.environment.packages)},
        **{test.id: "/".join([test.start, *test.reference]) for test in row.tests},
        **{f"{run.name} on {case.id}": case.status for run in row.runs for case in run.cases},
    }
