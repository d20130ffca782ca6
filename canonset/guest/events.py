"""Sends a run's results on a channel that is separate from its output.

A line is `TOKEN SECONDS JSON`. The token distinguishes events from stray writes. SECONDS sets a
new deadline, counted from now, at which the run is stopped. `-` keeps the current deadline.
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
    """The sending end of the event channel. Only the process that created it can send."""

    def __init__(self, token: str, memory_mb: int) -> None:
        self._token = token
        self._memory_kb = memory_mb * 1024
        self._pid = getpid()

    def in_this_fork(self) -> Events:
        return Events(self._token, self._memory_kb // 1024)

    def send(self, event: str, allow: float | None = None, **fields: object) -> None:
        if getpid() != self._pid:
            return  # A test has forked, and its child has returned into the runner's code.
        text = _encode({"event": event, **fields})
        line = f"\n{self._token} {allow or '-'} {text}\n".encode()
        while line:
            line = line[write(FD, line) :]

    def die_if_over_memory(self) -> None:
        """Blame a short memory peak on the test that caused it. The watch could miss it."""
        peak = max(getrusage(RUSAGE_SELF).ru_maxrss, getrusage(RUSAGE_CHILDREN).ru_maxrss)
        if peak > self._memory_kb:
            kill(getpid(), SIGKILL)
