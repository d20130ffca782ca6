"""Whether a row is still about its task. Every command that reuses a row asks here."""

from canonset.kinds import Task
from canonset.model.row import Row
from canonset.record import Records, is_consistent


def recorded_row(task: Task, records: Records) -> Row | None:
    """The task's row in its record, unless that is missing or stale."""
    record = records.of(task.home)
    entry = record.entries.get(task.id) if task.recordable else None
    # The index saves reading a stale row. Another process may have replaced the row since.
    return _if_current(record.get(task.id), task) if entry and entry.digest == task.digest else None


def has_clean_row(task: Task, records: Records) -> bool:
    """Whether the recorded row is current, valid and without findings. The row is not parsed."""
    entry = records.of(task.home).entries.get(task.id) if task.recordable else None
    return entry is not None and entry.is_clean_proof_of(task.digest)


def current_row(task: Task, records: Records | None) -> Row | None:
    """The recorded row, or else the row of a data set that carried the task, unless it is stale."""
    return (records and recorded_row(task, records)) or _if_current(task.origin.row, task)


def _if_current(row: Row | None, task: Task) -> Row | None:
    return row if row and row.digest == task.digest and is_consistent(row) else None
