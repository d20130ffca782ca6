"""JSON lines that load as one table.

Hugging Face `datasets` takes each column's type from the first 10 MB of a file. If a list is empty
throughout them, such as `findings`, the first row that fills it breaks the load.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canonset import disk, jsonl
from canonset.errors import MalformedError

_SAMPLED = 8 << 20  # bytes


class TableWriter:
    """Collects rows in a temporary file, and saves them in an order that `datasets` can load."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._sampled: set[str] = set()  # The list columns that an early row fills.
        # For each list column, the size and the offset of the smallest row that fills it.
        self._smallest: dict[str, tuple[int, int]] = {}

    def add(self, row: dict[str, Any]) -> None:
        offset = self._spool.tell()
        with disk.errors("write", self._path):
            jsonl.write(self._spool, [row])
        if (size := self._spool.tell() - offset) > disk.MOST_AT_ONCE:
            self._spool.truncate(self._spool.seek(offset))
            most = f"{disk.MOST_AT_ONCE >> 20} MiB"
            raise MalformedError(f"its line would be over {most}. Share it as a folder")
        for column in set(_filled_lists(row, "")):
            self._smallest[column] = min((size, offset), self._smallest.get(column, (size, offset)))
            if offset < _SAMPLED:
                self._sampled.add(column)

    def save(self) -> None:
        """Write the rows in order, but for the few that must go first. No rows means no file."""
        if not self._spool.tell():
            return
        fills_late = self._smallest.keys() - self._sampled
        first = sorted(set(self._smallest.values())) if fills_late else []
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
