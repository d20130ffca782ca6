"""JSON lines that load as one table.

Hugging Face `datasets` takes each column's type from the first 10 MB of a file. If a list is empty
throughout them, such as `findings`, the first row that fills it breaks the load.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from canonset import disk
from canonset.errors import MalformedError

_SAMPLED = 8 << 20
# ASCII only, so that no reader can take a character inside a row for the end of a line.
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Table:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._spool: IO[bytes] = disk.scratch()
        self._sampled: set[str] = set()
        self._smallest: dict[str, tuple[int, int]] = {}  # by list: a row's size and offset

    def add(self, row: dict[str, Any]) -> None:
        line, offset = _encode(row).encode() + b"\n", self._spool.tell()
        if len(line) > disk.MOST_AT_ONCE:
            most = f"{disk.MOST_AT_ONCE >> 20} MiB"
            raise MalformedError(f"its line would be over {most}. Share it as a folder")
        with disk.errors("write", self._path):
            self._spool.write(line)
        for column in set(_filled_lists(row, "")):
            here = len(line), offset
            self._smallest[column] = min(here, self._smallest.get(column, here))
            if offset < _SAMPLED:
                self._sampled.add(column)

    def save(self) -> None:
        """In the order given, unless a few rows must go first. With no row, nothing is written."""
        first = (
            sorted(set(self._smallest.values())) if self._smallest.keys() - self._sampled else []
        )
        if not self._spool.tell():
            return
        with disk.replacing(self._path) as file:
            for size, offset in first:
                self._spool.seek(offset)
                file.write(self._spool.read(size))
            offset = self._spool.seek(0)
            for line in self._spool:
                if (len(line), offset) not in first:
                    file.write(line)
                offset += len(line)

    def close(self) -> None:
        self._spool.close()


def _filled_lists(fields: dict[str, Any], prefix: str) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, list) and value:
            yield prefix + key
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict):
                yield from _filled_lists(inner, f"{prefix}{key}.")
