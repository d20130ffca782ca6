"""Limits and measures the memory of a task's processes, since there may be no cgroup."""

from __future__ import annotations

import contextlib
import os
import resource
from typing import Collection

from .isolation import Isolation
from .protocol import RunLimits

_PAGE_KB = os.sysconf("SC_PAGE_SIZE") // 1024


def set_limits(limits: RunLimits) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # This stops one huge allocation between two of the watch's checks. It is generous, because
    # it counts address space that may never be used, such as threads' stacks.
    most = (2 * limits["memory_mb"] + 8 * limits["processes"]) << 20
    with contextlib.suppress(ValueError):  # The limit that we inherited is tighter already.
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as file:
        file.write(b"1000")


def memory_if_over(
    pids: Collection[str], limits: RunLimits, isolation: Isolation
) -> dict[str, int]:
    """Return each process's kilobytes if their sum is over the limit, and otherwise nothing."""
    most_kb = limits["memory_mb"] * 1024
    if sum(map(_resident_kb, pids)) <= most_kb:
        return {}
    with isolation.as_task():  # This is slower, but counts a shared page only once.
        used = {pid: _proportional_kb(pid) for pid in pids}
    return used if sum(used.values()) > most_kb else {}


def _resident_kb(pid: str) -> int:
    try:
        with open(f"/proc/{pid}/statm", "rb", buffering=0) as file:
            return int(file.read(256).split()[1]) * _PAGE_KB
    except (OSError, IndexError):
        return 0


def _proportional_kb(pid: str) -> int:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/smaps_rollup", "rb") as file:
        for line in file:
            if line.startswith(b"Pss:"):
                return int(line.split()[1])
    return _resident_kb(pid)
