"""canonset's own data set: the rows of the record, each with its task's files."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canonset import jsonl, kinds, record
from canonset.errors import MalformedError
from canonset.kinds import Origin, Task, Unreadable
from canonset.model import stored
from canonset.model.config import SandboxName, Settings, TaskSet, validate
from canonset.model.findings import Code
from canonset.model.row import Row

_MARK = re.compile(r'"schema"\s*:\s*\d')


def export(task: Task, row: Row) -> dict[str, Any]:
    return row.model_copy(update={"files": stored.store(task.files)}).model_dump()


def is_data_set(path: Path) -> bool:
    return any(line.value for line in jsonl.read(path, loads=_MARK.search))


def read(path: Path, task_set: TaskSet) -> Iterator[Task]:
    for line in jsonl.read(path, Row.model_validate_json):
        place, row = f"{path}:{line.number}", line.value
        settings = row and _settings(row.settings, task_set.settings.sandbox)
        if not settings:
            what = "a row whose settings cannot be read" if row else record.explain_line(line, path)
            name, why = f"{path.name}:{line.number}", f"line {line.number} is {what}"
            yield Unreadable(name, Origin(place, task_set), why, recordable=False)
            continue
        origin = Origin(place, task_set._replace(settings=settings), row)
        if row.files:
            yield kinds.from_row(row, origin)
        else:
            why = "the row carries no files. Use the task's folder, or `canonset export` it"
            yield Unreadable(row.id, origin, why, code=Code.MACHINE_FAULT, recordable=False)


@functools.lru_cache(maxsize=64)
def _settings(inherited: str, sandbox: SandboxName) -> Settings | None:
    """The settings that a row carries from its set, or None if they cannot be read."""
    try:
        return validate(Settings, {**json.loads(inherited or "{}"), "sandbox": sandbox})
    except (ValueError, TypeError, RecursionError, MalformedError):
        return None
