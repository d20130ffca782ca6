"""Passes a command's output on, and keeps both ends of it to explain a failure."""

import os
import threading

from ..files import write_all
from ..output import Output

_KEPT = 1 << 16


class Relay:
    """Copies all that is written to the descriptor `end` to standard output."""

    def __init__(self) -> None:
        self._source, self.end = os.pipe()
        self._kept = Output(_KEPT, _KEPT)
        self._copier = threading.Thread(target=self._copy, daemon=True)
        self._copier.start()

    def finish(self, seconds: float) -> str:
        """Return what was kept. The wait is limited, since a daemon may hold the pipe open."""
        os.close(self.end)
        self._copier.join(seconds)
        return bytes(self._kept).decode(errors="replace")

    def _copy(self) -> None:
        for data in iter(lambda: os.read(self._source, _KEPT), b""):
            write_all(1, data)
            self._kept.add(data)
