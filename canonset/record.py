"""The record: one row for each task, sorted by id."""

import contextlib
import hashlib
import json
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, NamedTuple, Self

from pydantic import ValidationError

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.model.config import explain
from canonset.model.row import SCHEMA, Row, Verdict

NAME = "samples.jsonl"


class Entry(NamedTuple):
    """What is kept of a row in memory."""

    digest: str
    verdict: Verdict
    warns: bool
    fingerprint: bytes
    offset: int
    size: int


def parse_row(line: bytes, where: str) -> Row:
    """Raises InputError for a row of a later release, and MalformedError for a broken one."""
    try:
        return Row.model_validate_json(line)
    except ValidationError as invalid:
        try:
            data = json.loads(line)
        except (ValueError, RecursionError):
            raise MalformedError("not a line of JSON") from None
        version = data.get("schema") if isinstance(data, dict) else None
        if isinstance(version, int) and version > SCHEMA:
            raise InputError(
                f'{where}: the row "{data.get("id")}" has schema {version}, and this canonset '
                f"reads up to {SCHEMA}. Upgrade canonset"
            ) from None
        raise MalformedError(f"not a row: {explain(Row, invalid)}") from None


def read(path: Path) -> Iterator[Row]:
    with disk.reading(path) as file:
        for _, row in _rows(file, path):
            yield row


def _rows(file: IO[bytes], path: Path) -> Iterator[tuple[disk.Line, Row]]:
    for line in disk.lines(file, path):
        where = f"{path}:{line.number}"
        try:
            yield line, parse_row(line.data, where)
        except MalformedError as error:
            raise InputError(f"{where}: {error}. Restore or delete that line") from None


def fingerprint(row: Row) -> bytes:
    """Equal for two rows that prove the same, whatever their times, messages and sandboxes."""
    codes = sorted({found.code for found in row.findings})
    statuses = sorted([test.id, test.start, *test.reference] for test in row.tests)
    statuses += [[run.name, case.id, case.status] for run in row.runs for case in run.cases]
    return hashlib.sha256(repr((row.digest, row.verdict, codes, statuses)).encode()).digest()


def _entry(row: Row, offset: int, size: int) -> Entry:
    return Entry(row.digest, row.verdict, bool(row.findings), fingerprint(row), offset, size)


class Record:
    """Rows stay on disk, so that memory does not grow with their size. For one thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[str, Entry] = {}
        self._open_files = contextlib.ExitStack()
        self._file: IO[bytes] | None = None
        self._version: object = None
        self._new: dict[str, Entry] = {}
        self._spool: IO[bytes] | None = None
        self._load()

    def get(self, name: str) -> Row | None:
        if not (entry := self.entries.get(name)):
            return None
        return Row.model_validate_json(_line(self._file, entry))

    def add(self, row: Row) -> None:
        """Keep a row for `save`. An error says nothing about a task, so it is never recorded."""
        if row.verdict == "error":
            return
        line = row.to_json().encode()
        with disk.errors("write", self.path):
            self._spool = self._spool or disk.scratch()
            self._new[row.id] = _entry(row, self._spool.tell(), len(line))
            self._spool.write(line)

    def save(self, refresh: bool = False, drop: Collection[str] = ()) -> None:
        if not self._new and not drop:
            return
        with disk.locked(self.path):
            if self._version != _version(self.path):  # Another process has written it.
                self._load()
            old = {name: entry for name, entry in self.entries.items() if name not in drop}
            new = {
                name: entry
                for name, entry in self._new.items()
                if refresh or name not in old or old[name].fingerprint != entry.fingerprint
            }
            if not new and len(old) == len(self.entries):
                return
            with disk.replacing(self.path) as out:
                for name in sorted(old.keys() | new.keys()):
                    line = (
                        _line(self._spool, new[name])
                        if name in new
                        else _line(self._file, old[name])
                    )
                    out.write(line + b"\n")
                self._open_files.close()  # Windows cannot replace an open file.

    def close(self) -> None:
        self._open_files.close()
        if self._spool:
            self._spool.close()

    def _load(self) -> None:
        self._open_files.close()
        self.entries, self._version = {}, _version(self.path)
        if not self._version:
            return
        self._file = self._open_files.enter_context(disk.reading(self.path))
        for line, row in _rows(self._file, self.path):
            if row.id in self.entries:
                raise InputError(
                    f'{self.path}:{line.number}: a second row for "{row.id}". Delete one'
                )
            self.entries[row.id] = _entry(row, line.offset, len(line.data))


def _line(file: IO[bytes] | None, entry: Entry) -> bytes:
    assert file
    file.seek(entry.offset)
    return file.read(entry.size)


def _version(path: Path) -> tuple[int, int, int] | None:
    with disk.errors("read", path):
        try:
            status = os.stat(path)
        except FileNotFoundError:
            return None
    return status.st_ino, status.st_size, status.st_mtime_ns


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
