"""What an agent may see of a task. Nothing is copied from the row, so that no answer can leak."""

from typing import Any

from canonset.kinds import Task
from canonset.model import stored
from canonset.model.row import Row


def export(task: Task, row: Row) -> dict[str, Any]:
    return {
        "id": task.id,
        "kind": task.kind,
        "title": task.title,
        "statement": task.statement,
        "files": [file.model_dump() for file in stored.store(task.starting_files)],
    }
