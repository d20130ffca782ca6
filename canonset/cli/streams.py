"""Standard output and standard error, made safe to write to whatever they lead to.

A command always does all of its work, so its record and its exit status do not depend on whether
anyone reads what it prints.
"""

import io
import os
import sys
from typing import TextIO


class _Stream(io.TextIOWrapper):
    """A text stream that remembers its first failure, and then discards what it is given."""

    failure: OSError | None = None

    def write(self, text: str) -> int:
        try:
            return super().write(text)
        except OSError as error:
            self._discard(error)
            return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            self._discard(error)

    def _discard(self, error: OSError) -> None:
        self.failure = self.failure or error
        _point_at_null(self.fileno())


def prepare() -> None:
    if sys.stdin is None:
        _point_at_null(0)
    sys.stdout, sys.stderr = _reopen(sys.stdout, 1), _reopen(sys.stderr, 2)


def lost_output() -> OSError | None:
    """Why standard output is incomplete, if it is. A reader that left early has lost nothing."""
    sys.stdout.flush()
    failure = sys.stdout.failure if isinstance(sys.stdout, _Stream) else None
    return None if isinstance(failure, ConnectionError) else failure


def _reopen(stream: TextIO | None, descriptor: int) -> _Stream:
    if stream is None:  # It is closed, so the next file to be opened would receive its output.
        _point_at_null(descriptor)
    # Piped output is always UTF-8, whatever the locale says.
    encoding = stream.encoding if stream and stream.isatty() else "utf-8"
    buffer = io.BufferedWriter(io.FileIO(descriptor, "w", closefd=False))
    if sys.platform == "win32" and stream:
        buffer = stream.buffer  # A Windows console takes text only through Python's own stream.
    return _Stream(buffer, encoding, "backslashreplace", line_buffering=True)


def _point_at_null(descriptor: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    if null == descriptor:
        os.set_inheritable(null, True)
    else:
        os.dup2(null, descriptor)
        os.close(null)
