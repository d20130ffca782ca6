"""What canonset found in each row of a large record, kept so that it need not parse the row again.

A summary is filed under the SHA-256 of its row, and every line of the record is hashed each time it
is read. A row that was edited or merged therefore has no summary, whatever the file's date says.
"""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from pydantic_core import from_json, to_json

from canonset import disk
from canonset.environments import cache
from canonset.model.row import Row
from canonset.record import rows
from canonset.record.rows import Summary
from canonset.version import __version__

_LARGE_BYTES = 1 << 20  # A smaller record is parsed in a few hundredths of a second.


class IndexCache:
    """The summaries of one record's rows. Threads may share it."""

    def __init__(self, record: Path) -> None:
        self._record = record
        stored = cache.read_checked(self._path()) if self._is_large() else None
        self._known: dict[str, Summary] = from_json(stored, cache_strings=False) if stored else {}
        self._has_grown = False

    def summary(self, text: str) -> Summary:
        """Raises ValueError or RecursionError if the line is not a row."""
        line = text.encode()
        if not (summary := self._known.get(_key(line))):
            self.add(line, summary := rows.summary_of(Row.model_validate_json(line)))
        return summary

    def add(self, line: bytes, summary: Summary) -> None:
        self._known[_key(line)], self._has_grown = summary, True

    def save(self, names: Collection[str]) -> None:
        """Store the latest summary for each of these ids."""
        if self._has_grown and self._is_large():
            known, self._has_grown = self._known.copy(), False
            latest = {name: key for key, (name, *_) in known.items() if name in names}
            cache.write_checked(self._path(), to_json({key: known[key] for key in latest.values()}))

    def _is_large(self) -> bool:
        try:
            return os.path.getsize(self._record) >= _LARGE_BYTES
        except OSError:
            return False

    def _path(self) -> Path:
        # Another canonset may judge the same row differently.
        judge = __version__, disk.version_of(Path(rows.__file__))
        return cache.folder("records", cache.key(os.path.realpath(self._record), judge))


def _key(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
