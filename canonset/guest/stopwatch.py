"""Measures how long a run would have taken on an idle machine. Every time limit is set against it.

That is the run's CPU time, plus the time in which none of its threads was ready to run. What is
left out is the wait for a core or a disk, whether other programs or a cgroup's quota cause it.
Threads that only wait for each other gain nothing, since one of them is using the CPU meanwhile.
"""

from __future__ import annotations

import contextlib
import os
import resource
import time
from typing import Callable, Iterable, NamedTuple

TICK = 0.025  # the least time between two samples

_PAUSE_PER_THREAD = 0.0005  # Many threads are sampled less often, to keep the cost down.
_SLACK = 0.1  # how late a sample may be, and how much time one may pass on to the next
# Threads that are ready together are taken to run side by side, on at most this many cores. The
# bound keeps a run from diluting its time with threads for which a quota would never find cores.
_MOST_CORES = 4
_PATIENCE, _GRACE_SECONDS = 50, 60
_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_STATE, _TIMES, _THREADS = 0, slice(11, 15), 17  # fields of /proc/PID/stat, after the name


class Sample(NamedTuple):
    """What a run's processes are doing at one moment."""

    cpu_seconds: float  # so far, including that of the processes that have ended
    states: bytes  # the kernel's letter for each thread


class Stopwatch:
    """Adds up a run's time from samples of its processes. It never runs ahead of the wall clock."""

    def __init__(self, now: float, cores: int) -> None:
        self.seconds = 0.0
        self.cpu_seconds = 0.0
        self.idle_seconds = 0.0
        self.due = now + TICK  # when the next sample should be taken

        self._cores = min(cores, _MOST_CORES)
        self._started = self._sampled = now
        self._owed = 0.0

    @property
    def is_starved(self) -> bool:
        """Whether the run gets so little of the machine that waiting for its end is hopeless."""
        return self._sampled - self._started > _GRACE_SECONDS + _PATIENCE * self.seconds

    def add(self, now: float, sample: Sample) -> None:
        passed, ready = now - self._sampled, sample.states.count(b"R")
        used = max(0.0, sample.cpu_seconds - self.cpu_seconds)
        self._owed += used / max(1, min(ready, self._cores))
        if sample.states and not ready and b"D" not in sample.states:
            # If the sample is late, the machine kept us waiting, and perhaps the run too.
            idle = min(now, self.due + _SLACK) - self._sampled
            self.idle_seconds += idle
            self._owed += idle
        # The kernel reports CPU time in steps, so a sample may show more than has passed.
        charged = min(self._owed, passed)
        self.seconds += charged
        self._owed = min(self._owed - charged, _SLACK)
        self.cpu_seconds, self._sampled = sample.cpu_seconds, now
        self.due = now + max(TICK, _PAUSE_PER_THREAD * len(sample.states))


class ProcessStopwatch(Stopwatch):
    """A stopwatch for the processes that `processes` lists. The caller must be their reaper."""

    def __init__(self, processes: Callable[[], Iterable[str]]) -> None:
        super().__init__(time.monotonic(), len(os.sched_getaffinity(0)))
        self._processes = processes
        self._reaped_before = _reaped_seconds()

    def tick(self) -> bool:
        """Take a sample if one is due, and return whether it was."""
        if time.monotonic() < self.due:
            return False
        self._sample(self._processes())
        return True

    def stop(self) -> None:
        """Count the time since the last sample, once every process has been reaped."""
        self._sample(())

    def _sample(self, pids: Iterable[str]) -> None:
        ticks, states = 0, b""
        for pid in pids:
            with contextlib.suppress(OSError, IndexError):  # It has just ended.
                fields = _stat(f"/proc/{pid}")
                ticks += sum(map(int, fields[_TIMES]))  # These include the children that it reaped.
                states += fields[_STATE] if fields[_THREADS] == b"1" else _thread_states(pid)
        reaped = _reaped_seconds() - self._reaped_before
        self.add(time.monotonic(), Sample(reaped + ticks / _TICKS_A_SECOND, states))


def _reaped_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _thread_states(pid: str) -> bytes:
    states = b""
    for thread in os.listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(OSError, IndexError):
            states += _stat(f"/proc/{pid}/task/{thread}")[_STATE]
    return states


def _stat(folder: str) -> list[bytes]:
    with open(f"{folder}/stat", "rb", buffering=0) as file:
        return file.read(4096).rpartition(b")")[2].split()
