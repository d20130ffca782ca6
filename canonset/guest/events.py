"""Sends a run's results on a channel that is separate from its output.

A line is `TOKEN SECONDS JSON`. The token distinguishes events from stray writes. SECONDS sets a
new deadline, counted from now, at which the run is stopped. `-` keeps the current deadline.

The channel is a named pipe, so that it can be opened again after a test has closed all descriptors.
"""

from __future__ import annotations

import contextlib
import os

# Bound now, because tests patch these modules.
from json import JSONEncoder
from os import O_WRONLY, close, fstat, getpid, kill, write
from os import open as open_file
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from signal import SIGKILL

from .layout import EVENTS

FD = 201

_encode = JSONEncoder(separators=(",", ":")).encode


def make_pipe() -> None:
    """Make a new pipe, which its owner can write to but not read."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(EVENTS)
    os.mkfifo(EVENTS, 0o200)


class Events:
    """The sending end of the event channel. Only the process that created it can send."""

    def __init__(self, token: str, memory_mb: int) -> None:
        self._token = token
        self._memory_kb = memory_mb * 1024
        self._pid = getpid()
        pipe = os.stat(EVENTS)
        self._pipe = pipe.st_dev, pipe.st_ino

    def in_this_fork(self) -> Events:
        return Events(self._token, self._memory_kb // 1024)

    def send(self, event: str, allow: float | None = None, **fields: object) -> None:
        if getpid() != self._pid:
            return  # A test has forked, and its child has returned into the runner's code.
        text = _encode({"event": event, **fields})
        line = f"\n{self._token} {allow or '-'} {text}\n".encode()
        # A test may have closed the descriptor, and its number may now belong to another file.
        is_ours = self._holds_pipe()
        handle = FD if is_ours else open_file(EVENTS, O_WRONLY)
        while line:
            line = line[write(handle, line) :]
        if not is_ours:
            close(handle)

    def _holds_pipe(self) -> bool:
        try:
            status = fstat(FD)
        except OSError:
            return False
        return (status.st_dev, status.st_ino) == self._pipe

    def die_if_over_memory(self) -> None:
        """Blame a short memory peak on the test that caused it. The watch could miss it."""
        peak = max(getrusage(RUSAGE_SELF).ru_maxrss, getrusage(RUSAGE_CHILDREN).ru_maxrss)
        if peak > self._memory_kb:
            kill(getpid(), SIGKILL)
