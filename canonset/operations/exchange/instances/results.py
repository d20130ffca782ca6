"""What became of each row, and the log of that from which a stopped import resumes."""

import threading
from pathlib import Path
from typing import Literal, Self

from canonset import disk, jsonl
from canonset.model.base import Frozen
from canonset.model.findings import Code, Verdict, errors_in
from canonset.model.row import Row
from canonset.model.text import count
from canonset.operations.exchange.unpack import Imported

LOG = "imported.jsonl"


class Judgement(Frozen):
    """Whether a row is sound, and why."""

    verdict: Verdict | Literal[""] = ""  # It is empty if the row made no task.
    cause: str = ""  # why it is not valid: a finding's code, or "not-a-task"
    summary: str = ""

    @classmethod
    def of(cls, row: Row) -> Self:
        if errors := errors_in(row.findings):
            return cls(verdict=row.verdict, cause=errors[0].code, summary=errors[0].message)
        summary = f"{len(row.fail_to_pass):,} fail → pass, {len(row.pass_to_pass):,} pass → pass"
        if differences := [one.message for one in row.findings if one.code == Code.LIST_DIFFERS]:
            summary += f"; {count(len(differences), 'difference')}: {differences[0]}"
        return cls(verdict=row.verdict, summary=summary)


class ImportedRow(Judgement, Imported):
    """A line of `import swebench --json`."""


class LoggedRow(Frozen):
    """A line of the log: a folder as it was written or verified."""

    id: str
    digest: str  # the task's
    files: str  # a digest of its files, which also covers those that change no result
    judgement: Judgement


class RowLog:
    """The log of an import. Threads may share it. Only each line's place is kept in memory."""

    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / LOG, threading.Lock()
        lines = jsonl.read(self._path, LoggedRow.model_validate_json) if self._path.exists() else ()
        # A broken line is skipped, so its folder is verified again.
        self._offsets = {
            line.value.id: line.end - len(str(line.text).encode())
            for line in lines
            if not line.error
        }

    def earlier(self, name: str) -> LoggedRow | None:
        """The last thing that an earlier run logged for this row."""
        if name not in self._offsets:
            return None
        with disk.reading(self._path) as file:
            file.seek(self._offsets[name])
            return LoggedRow.model_validate_json(file.readline())

    def add(self, entry: LoggedRow) -> None:
        with self._lock:
            jsonl.append(self._path, entry)
