"""canonset's own data set: the rows of the record, each with its task's files."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canonset import disk, kinds, record
from canonset.errors import MalformedError
from canonset.kinds import Origin, Task, Unreadable
from canonset.model import stored
from canonset.model.config import SandboxName, Settings, TaskSet, validate
from canonset.model.findings import Code
from canonset.model.row import Row

_MARK = re.compile(rb'"schema"\s*:\s*\d')


def export(task: Task, row: Row) -> dict[str, Any]:
    return row.model_copy(update={"files": stored.store(task.files)}).model_dump()


def is_data_set(path: Path) -> bool:
    with disk.reading(path) as file:
        return any(_MARK.search(line.data) for line in disk.lines(file, path))


def read(path: Path, task_set: TaskSet) -> Iterator[Task]:
    with disk.reading(path) as file:
        for line in disk.lines(file, path):
            place = f"{path}:{line.number}"
            try:
                row = record.parse_row(line.data, place)
                settings = _settings(row.settings, task_set.settings.sandbox)
            except MalformedError as error:
                name = f"{path.name}:{line.number}"
                why = f"line {line.number} is {error}"
                yield Unreadable(name, Origin(place, task_set), why, recordable=False)
                continue
            origin = Origin(place, task_set._replace(settings=settings), row)
            if row.files:
                yield kinds.from_row(row, origin)
            else:
                why = "the row carries no files. Use the task's folder, or `canonset export` it"
                yield Unreadable(row.id, origin, why, code=Code.MACHINE_FAULT, recordable=False)


@functools.lru_cache(maxsize=64)
def _settings(inherited: str, sandbox: SandboxName) -> Settings:
    """A row brings its set's settings along, so it means the same wherever it is read."""
    try:
        return validate(Settings, {**json.loads(inherited or "{}"), "sandbox": sandbox})
    except (ValueError, TypeError, RecursionError, MalformedError):
        raise MalformedError("a row whose settings cannot be read") from None
