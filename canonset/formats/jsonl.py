"""canonset's own data set: the rows of the record, each with its task's files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canonset import disk, kinds, record
from canonset.errors import MalformedError
from canonset.kinds import Origin, Task, Unreadable
from canonset.model import stored
from canonset.model.config import TaskSet
from canonset.model.row import MACHINE_FAULT, Row


def export(task: Task, row: Row) -> dict[str, Any]:
    # The notes and the set's other limits may have changed without making the row stale.
    current = {"files": stored.store(task.files), "default_limits": task.default_limits}
    return row.model_copy(update=current).model_dump()


def read(path: Path, task_set: TaskSet) -> Iterator[Task]:
    with disk.reading(path) as file:
        for line in disk.lines(file, path):
            place = f"{path}:{line.number}"
            try:
                row = record.parse_row(line.data, place)
            except MalformedError as error:
                name = f"{path.name}:{line.number}"
                why = f"line {line.number} is {error}"
                yield Unreadable(name, Origin(place, task_set), why, recordable=False)
                continue
            # A row brings its set's limits along, so it means the same wherever it is read.
            settings = task_set.settings.model_copy(update={"limits": row.default_limits})
            origin = Origin(place, task_set._replace(settings=settings), row)
            if row.files:
                yield kinds.from_row(row, origin)
            else:
                why = "the row carries no files. Use the task's folder, or `canonset export` it"
                yield Unreadable(row.id, origin, why, code=MACHINE_FAULT, recordable=False)
