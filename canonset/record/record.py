"""Reading a record, and adding rows to it safely while a command runs."""

import contextlib
import os
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO

from canonset import disk
from canonset.errors import CanonsetError, InputError
from canonset.model.row import Row
from canonset.record import journal, rows
from canonset.record.index_cache import IndexCache
from canonset.record.rows import IndexEntry

NAME = "samples.jsonl"

_BUFFER = 1 << 16
_TICK_SECONDS = 1.0
# The pause after a save is this many times as long as the save, so saving takes about 3% of a run.
_PAUSE_FACTOR = 30


class Record:
    """One record file and its journal. Threads may share it.

    Only an index is kept in memory, so memory use does not grow with the size of the rows.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[str, IndexEntry] = {}  # Never changed in place, so it needs no lock.
        self._journal = journal.beside(path)
        self._files: dict[bool, IO[bytes]] = {}  # The key is `IndexEntry.in_journal`.
        self._open_files = contextlib.ExitStack()
        self._saved: dict[str, IndexEntry] = {}
        self._cache = IndexCache(path)
        self._version: object = None
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._next_save = 0.0
        self._load()

    def get(self, name: str) -> Row | None:
        with self._lock:
            entry = self.entries.get(name)
            return Row.model_validate_json(self._line(entry)) if entry else None

    def add(self, fresh: Iterable[Row], refresh: bool = False) -> None:
        """Add rows to the journal. Once this returns, they survive a kill.

        A row with the verdict "error" says nothing about its task, so it is skipped. So is a row
        that proves the same as the recorded one, unless `refresh` is set.
        """
        lines = []
        for row in (row for row in fresh if row.verdict != "error"):
            name, *_, fingerprint = summary = rows.summary_of(row)
            old = self.entries.get(name)
            if refresh or not old or (old.digest, old.fingerprint) != (row.digest, fingerprint):
                line = row.to_json().encode()
                lines.append(journal.line_of(summary, line))
                self._cache.add(line, summary)
        if not lines:
            return
        with self._lock:
            with disk.locked(self.path), disk.appending(self._journal) as file:
                file.writelines(lines)
            self._tick_soon()

    def save(self, drop: Collection[str] = ()) -> None:
        """Move all the journal's rows into the record, and remove the rows named in `drop`."""
        with self._lock:
            self._stop_ticking()
            if not drop and not self._journal.exists():
                return
            started = time.monotonic()
            with disk.locked(self.path):
                self._load()
                try:
                    self._rewrite(sorted(self.entries.keys() - set(drop)))
                    self._journal.unlink(missing_ok=True)
                finally:
                    self._load()
            self._next_save = time.monotonic() + _PAUSE_FACTOR * (time.monotonic() - started)

    def touch(self) -> None:
        if not self.path.exists():
            with disk.locked(self.path):
                self.path.touch()

    def close(self) -> None:
        with self._lock:
            self._stop_ticking()
            self._open_files.close()
            self._cache.save(self.entries)

    def _rewrite(self, names: list[str]) -> None:
        saved, offset = {}, 0
        with disk.replacing(self.path) as out:
            for name in names:
                entry = self.entries[name]
                out.write(self._line(entry) + b"\n")  # A copy, so that no byte of a row changes.
                saved[name] = IndexEntry(*entry[:4], offset, entry.size)
                offset += entry.size + 1
            self._open_files.close()  # Windows cannot replace an open file.
        self._saved, self._version = saved, disk.version_of(self.path)

    def _load(self) -> None:
        self._open_files.close()
        pending = {}
        # The journal is read first. If another process saves meanwhile, the record has its rows.
        with disk.errors("read", self._journal), contextlib.suppress(FileNotFoundError):
            self._files[True] = self._open_files.enter_context(self._journal.open("rb", _BUFFER))
            pending = dict(journal.entries(self._files[True], self._journal))
        if version := disk.version_of(self.path):
            if not self.path.is_file():
                raise InputError(f"cannot read {self.path}: a record must be a file")
            self._files[False] = self._open_files.enter_context(disk.reading(self.path))
        if version != self._version:
            self._saved = self._index(self._files[False]) if version else {}
            self._version = version
        self.entries = self._saved | pending

    def _index(self, file: IO[bytes]) -> dict[str, IndexEntry]:
        entries = {}
        for line in rows.lines(file, self.path, self._cache.summary):
            name, digest, verdict, warns, fingerprint = line.value
            if name in entries:
                why = f'a second row for "{name}". Delete one'
                raise InputError(f"{self.path}:{line.number}: {why}")
            size = len(str(line.text).encode())
            entries[name] = IndexEntry(digest, verdict, warns, fingerprint, line.end - size, size)
        return entries

    def _line(self, entry: IndexEntry) -> bytes:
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
        """Save in the background if a save is due, and otherwise sync the journal to disk."""
        # An error can be ignored here, because the command's final save will report it.
        with self._lock, contextlib.suppress(CanonsetError, OSError):
            if self._timer is not threading.current_thread():
                return
            self._timer = None
            if time.monotonic() >= self._next_save:
                self.save()
                return
            with open(self._journal, "rb") as file:
                os.fsync(file.fileno())
            self._tick_soon()


def read(path: Path) -> Iterator[Row]:
    """The rows of a data set, or of a record together with its journal."""
    if journal.beside(path).exists():
        with contextlib.closing(Record(path)) as record:
            yield from filter(None, map(record.get, sorted(record.entries)))
        return
    with disk.reading(path) as file:
        yield from (line.value for line in rows.lines(file, path))


class Records(contextlib.AbstractContextManager["Records"]):
    """The record of each set of tasks that a command touches, or the one that the user named."""

    def __init__(self, chosen: Path | None = None) -> None:
        self.chosen = chosen
        self._records: dict[Path | None, Record] = {}

    def of(self, home: Path | None) -> Record:
        key = None if self.chosen or not home or not home.parts else home
        if key not in self._records:
            self._records[key] = Record(self.chosen or (key or Path()) / NAME)
        return self._records[key]

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records.values())

    def __exit__(self, *_: object) -> None:
        for record in self:
            record.close()
