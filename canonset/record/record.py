"""One record, and the rows that a run adds to it."""

import contextlib
import os
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Self

from canonset import disk
from canonset.errors import CanonsetError, InputError
from canonset.model.row import Row
from canonset.record import journal, rows
from canonset.record.rows import Entry

NAME = "samples.jsonl"

_TICK_SECONDS = 1.0
_REST = 30  # times as long as a save took, before the next. So saving costs 3% of a run at most.


class Record:
    """Rows stay on disk, so that memory does not grow with their size. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[str, Entry] = {}  # replaced whole, never changed
        self._journal = journal.beside(path)
        self._files: dict[bool, IO[bytes]] = {}  # the journal under True
        self._open_files = contextlib.ExitStack()
        self._saved: dict[str, Entry] = {}
        self._version: object = None
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._due = 0.0
        self._load()

    def get(self, name: str) -> Row | None:
        with self._lock:
            entry = self.entries.get(name)
            return Row.model_validate_json(self._line(entry)) if entry else None

    def add(self, fresh: Iterable[Row], refresh: bool = False) -> None:
        """Once this returns, the rows outlive a kill. An error says nothing about a task, so it
        is never recorded, and a row that proves the same as its recorded one is not either."""
        lines = []
        for row in (row for row in fresh if row.verdict != "error"):
            entry, old = Entry.of(row), self.entries.get(row.id)
            if (
                refresh
                or not old
                or (old.digest, old.fingerprint) != (row.digest, entry.fingerprint)
            ):
                lines.append(journal.line_of(row, entry))
        if not lines:
            return
        with self._lock:
            with disk.locked(self.path):
                disk.append(self._journal, *lines)
            self._tick_soon()

    def save(self, drop: Collection[str] = ()) -> None:
        """Fold the journal into the record, whoever wrote it."""
        with self._lock:
            self._stop_ticking()
            if not drop and not self._journal.exists():
                return
            started = time.monotonic()
            with disk.locked(self.path), disk.errors("write", self.path):
                self._load()
                self._rewrite(sorted(self.entries.keys() - set(drop)))
                self._journal.unlink(missing_ok=True)
            self._due = time.monotonic() + _REST * (time.monotonic() - started)

    def touch(self) -> None:
        if not self.path.exists():
            with disk.locked(self.path), disk.errors("write", self.path):
                self.path.touch()

    def close(self) -> None:
        with self._lock:
            self._stop_ticking()
            self._open_files.close()

    def _rewrite(self, names: list[str]) -> None:
        saved, offset = {}, 0
        try:
            with disk.replacing(self.path) as out:
                for name in names:
                    entry = self.entries[name]
                    out.write(self._line(entry) + b"\n")
                    saved[name] = entry._replace(offset=offset, in_journal=False)
                    offset += entry.size + 1
                self._open_files.close()  # Windows cannot replace an open file.
            self._saved, self._version = saved, disk.version_of(self.path)
        finally:
            self._load(with_journal=self._saved is not saved)

    def _load(self, with_journal: bool = True) -> None:
        self._open_files.close()
        pending = {}
        # The journal comes first: if it is folded in meanwhile, the record has its rows.
        with disk.errors("read", self._journal), contextlib.suppress(FileNotFoundError):
            if with_journal:
                self._files[True] = self._open_files.enter_context(open(self._journal, "rb"))  # noqa: SIM115
                pending = dict(journal.entries(self._files[True], self._journal))
        if version := disk.version_of(self.path):
            if not self.path.is_file():
                raise InputError(f"cannot read {self.path}: a record must be a file")
            self._files[False] = self._open_files.enter_context(disk.reading(self.path))
        if version != self._version:
            self._saved = self._index(self._files[False]) if version else {}
            self._version = version
        self.entries = self._saved | pending

    def _index(self, file: IO[bytes]) -> dict[str, Entry]:
        entries = {}
        for line, row in rows.each(file, self.path):
            if row.id in entries:
                why = f'a second row for "{row.id}". Delete one'
                raise InputError(f"{self.path}:{line.number}: {why}")
            entries[row.id] = Entry.of(row, line.offset, len(line.data))
        return entries

    def _line(self, entry: Entry) -> bytes:
        file = self._files[entry.in_journal]
        file.seek(entry.offset)
        return file.read(entry.size)

    def _tick_soon(self) -> None:
        if not self._timer:
            self._timer = threading.Timer(_TICK_SECONDS, self._tick)
            self._timer.daemon = True
            self._timer.start()

    def _stop_ticking(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _tick(self) -> None:
        # What goes wrong here goes wrong again in the last save, which tells.
        with self._lock, contextlib.suppress(CanonsetError, OSError):
            if self._timer is not threading.current_thread():
                return
            self._timer = None
            if time.monotonic() >= self._due:
                self.save()
                return
            with open(self._journal, "rb") as file:
                os.fsync(file.fileno())
            self._tick_soon()


def read(path: Path) -> Iterator[Row]:
    """The rows of a record or of a data set."""
    if journal.beside(path).exists():
        with contextlib.closing(Record(path)) as record:
            yield from filter(None, map(record.get, sorted(record.entries)))
        return
    with disk.reading(path) as file:
        yield from (row for _, row in rows.each(file, path))


class Records:
    """The record of each set of tasks that a command touches, or the one that the user named."""

    def __init__(self, chosen: Path | None = None) -> None:
        self.chosen = chosen
        self._records: dict[Path | None, Record] = {}

    def of(self, home: Path | None) -> Record:
        key = None if self.chosen or home == Path() else home
        if key not in self._records:
            self._records[key] = Record(self.chosen or (key or Path()) / NAME)
        return self._records[key]

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for record in self:
            record.close()
