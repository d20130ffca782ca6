"""A run's results, on a channel apart from its output.

A line is `TOKEN SECONDS JSON`. The token tells ours from stray writes. SECONDS is how long the
run may now go without another such allowance, or `-` to leave the clock as it is.
"""

from __future__ import annotations

# Bound now, because tests patch these modules.
from json import JSONEncoder
from os import getpid, kill, write
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from signal import SIGKILL

FD = 201

_encode = JSONEncoder(separators=(",", ":")).encode


class Events:
    def __init__(self, token: str, memory_mb: int) -> None:
        self._token = token
        self._memory_kb = memory_mb * 1024
        self._pid = getpid()

    def in_this_fork(self) -> Events:
        return Events(self._token, self._memory_kb // 1024)

    def send(self, event: str, allow: float | None = None, **fields: object) -> None:
        if getpid() != self._pid:
            return  # A test's forked child has strayed back into the runner.
        text = _encode({"event": event, **fields})
        line = f"\n{self._token} {allow or '-'} {text}\n".encode()
        while line:
            line = line[write(FD, line) :]

    def die_if_over_memory(self) -> None:
        """The watch only samples. This charges a short peak to the test that made it, always."""
        peak = max(getrusage(RUSAGE_SELF).ru_maxrss, getrusage(RUSAGE_CHILDREN).ru_maxrss)
        if peak > self._memory_kb:
            kill(getpid(), SIGKILL)
