"""Finds all the processes that one job has started, even those that left its session.

They are known by a resource limit that Linux no longer enforces, which every child inherits. A
process that changes it only escapes its job's timeout: it still ends with the episode.
"""

from __future__ import annotations

import contextlib
import os
import re
import resource
import signal
from typing import Callable, Iterable

_RLIMIT_LOCKS = 10
_MARK = re.compile(rb"^Max file locks +\S+ +(\d+)", re.MULTILINE)
_FIRST_MARK = 1 << 30
_MOST_ROUNDS = 100


def join(job: int) -> None:
    with contextlib.suppress(OSError, ValueError):  # The process group is then all that is known.
        resource.setrlimit(_RLIMIT_LOCKS, (_FIRST_MARK + job, _FIRST_MARK + job))


def job_of(pid: str) -> int | None:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/limits", "rb", buffering=0) as file:
        match = _MARK.search(file.read(4096))
        return int(match[1]) - _FIRST_MARK if match else None
    return None


def kill(job: int, leader: int, processes: Callable[[], Iterable[str]]) -> set[str]:
    """Kill the job's processes, and return their ids. All are stopped first, so none can fork."""
    stopped: set[str] = set()
    _signal([leader, -leader], signal.SIGSTOP)
    for _ in range(_MOST_ROUNDS):
        found = {pid for pid in processes() if pid not in stopped and job_of(pid) == job}
        if not found:
            break
        _signal(map(int, found), signal.SIGSTOP)
        stopped |= found
    _signal([leader, -leader, *map(int, stopped)], signal.SIGKILL)
    return stopped


def _signal(targets: Iterable[int], number: int) -> None:
    for target in targets:
        with contextlib.suppress(ProcessLookupError):
            os.kill(target, number)
