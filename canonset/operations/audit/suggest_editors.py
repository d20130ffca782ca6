"""Adding tests to a copy of a task, and saying how its files on disk would have to change."""

import functools
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from canonset import disk
from canonset.formats import bank, bank_edits
from canonset.jsonl import JsonLine
from canonset.kinds import Task
from canonset.kinds.folder import FolderTask
from canonset.kinds.function import values
from canonset.kinds.harness import Example, Harness, UnwritableError
from canonset.model.config import TaskSet


class Edit(NamedTuple):
    """A change of a whole file, or of one entry of a bank."""

    owner: str  # the task's folder, or the bank
    name: str  # the file's path in that folder, or nothing for a bank
    before: bytes | None  # None for a new file
    after: bytes
    line: int = 0  # where the entry begins

    @property
    def path(self) -> str:
        """Where the file really lies, since git and patch follow no links."""
        return os.path.realpath(os.path.join(self.owner, self.name))


class Revision(NamedTuple):
    """A task as it would be after these edits."""

    task: Task
    edits: list[Edit]


class Editor(Protocol):
    """Writes tests into one task. It may be used on another machine, so it opens no file."""

    def revised(self, harness: Harness, examples: Sequence[Example]) -> Revision:
        """Raises UnwritableError."""


class _FolderEditor(NamedTuple):
    task: FolderTask

    def revised(self, harness: Harness, examples: Sequence[Example]) -> Revision:
        old, place = self.task.files, self.task.origin.place
        written = harness.with_examples(examples)
        files = {name: file for name, file in written.items() if file != old.get(name)}
        if not files:
            raise UnwritableError("canonset cannot write it in the style of this task's tests")
        edits = [
            Edit(place, name, old[name].data if name in old else None, file.data)
            for name, file in sorted(files.items())
        ]
        return Revision(self.task.with_files(files), edits)


class _BankEditor(NamedTuple):
    path: Path
    task_set: TaskSet
    line: int
    entry: str

    def revised(self, harness: Harness, examples: Sequence[Example]) -> Revision:
        entry = functools.reduce(bank_edits.with_example, examples, self.entry)
        [task] = bank.tasks([JsonLine(self.line, values.decode(entry))], self.path, self.task_set)
        edit = Edit(str(self.path), "", self.entry.encode(), entry.encode(), self.line)
        return Revision(task, [edit])


class Editors:
    """Finds the editor of each task. It reads each bank once."""

    def __init__(self) -> None:
        self._banks: dict[str, dict[tuple[int, str], str] | str] = {}
        self._lock = threading.Lock()

    def of(self, task: Task) -> Editor | str:
        """The editor, or the reason why no patch can change this task."""
        place, task_set, row = task.origin
        if row:
            cure = "Audit the tasks that it was made from, or those that `canonset import` writes"
            return f"a patch cannot change an exported data set. {cure}"
        if isinstance(task, FolderTask):
            return _FolderEditor(task)
        name, _, line = place.rpartition(":")
        if not line.isdecimal() or not os.path.isfile(name):
            return "the task could not be read"
        with self._lock:
            if name not in self._banks:
                self._banks[name] = _entries(Path(name), task_set)
        if isinstance(entries := self._banks[name], str):
            return entries
        if entry := entries.get((int(line), task.digest)):
            return _BankEditor(Path(name), task_set, int(line), entry)
        return f"{name} changed during the audit. Run it again"


def _entries(path: Path, task_set: TaskSet) -> dict[tuple[int, str], str] | str:
    """The text of each problem by its line and its digest, or why the file cannot be patched."""
    with disk.errors("read", path), open(path, "rb") as file:
        start = file.read(2)
    if start == b"\x1f\x8b":
        return "a patch cannot change a gzipped bank. Unpack it with gunzip, and audit that file"
    if start in (b"\xff\xfe", b"\xfe\xff"):
        return "a patch cannot change a bank in UTF-16. Save it as UTF-8, and audit it again"
    return {
        (entry.number, task.digest): entry.text
        for entry in bank.entries(path)
        for task in bank.tasks([entry], path, task_set)
        if isinstance(entry.text, str)
    }
