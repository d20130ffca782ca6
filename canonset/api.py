"""The Python interface. `canonset` exports it."""

import os
from pathlib import Path

from canonset import batch, record
from canonset.environments.lab import Lab
from canonset.errors import CanonsetError, InputError
from canonset.jobs.verify import rows_of
from canonset.kinds import Task
from canonset.model.row import Finding, Row
from canonset.sources import Selection

__all__ = ["CanonsetError", "Finding", "Row", "Task", "load_task", "read_record", "verify"]


def load_task(path: str | os.PathLike[str]) -> Task:
    """Read one task. A malformed one loads too: `verify` reports what is wrong with it."""
    selection = Selection([Path(path)])
    if len(selection) != 1:
        raise InputError(f"{path} holds {len(selection)} tasks. Name the folder of one")
    return next(iter(selection))


def verify(task: Task | str | os.PathLike[str], *, sandbox: str | None = None) -> Row:
    """Prove a task and return its row. Nothing is recorded.

    `sandbox` is "auto", "native" or "docker". A fault of the machine is the verdict "error".
    """
    task = task if isinstance(task, Task) else load_task(task)
    with Lab(batch.cores(), sandbox) as lab:
        return rows_of([task], lab)[0]


def read_record(path: str | os.PathLike[str] = record.NAME) -> list[Row]:
    """The rows of a record, or of a data set from `canonset export`."""
    return list(record.read(Path(path)))
