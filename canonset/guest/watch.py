"""Watches one run until all of its processes are gone."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import time
from typing import Callable, Dict

from . import linux, resources
from .isolation import Isolation
from .output import Output
from .protocol import STARVED, WorkerRequest
from .stopwatch import TICK, ProcessStopwatch

Readers = Dict[int, Callable[[bytes], None]]

_NAP = 0.002
_HEARTBEAT_SECONDS = 10
_PIPE = 1 << 16
_HEAD, _TAIL = 8 * 1024, 24 * 1024
_MOST_EVENTS = 128 << 20


class Watch:
    """Collects a run's output and events, and stops the run when it goes over a limit.

    It calls `heartbeat` every few seconds, so that the host can tell a slow run from a lost one.
    """

    def __init__(
        self, request: WorkerRequest, isolation: Isolation, heartbeat: Callable[[], None]
    ) -> None:
        self.output = Output(_HEAD, _TAIL)
        self.events = bytearray()
        self.exit_code: int | None = None
        self.limit = ""

        self._limits = request["limits"]
        self._token = request["token"].encode()
        self._isolation = isolation
        self._unfinished_line = bytearray()
        self._event_bytes = 0
        self._heartbeat = heartbeat
        self._next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
        self._stopwatch = ProcessStopwatch(isolation.processes)
        self._allowance = float("inf")
        # An allowance begins at the next sample, so that it never pays for what came before it.
        self._allowed_from: float | None = None
        self._peak_kb = 0

    @property
    def seconds(self) -> float:
        return self._stopwatch.seconds

    @property
    def _elapsed(self) -> float:
        """How much of the current allowance is used."""
        return 0.0 if self._allowed_from is None else self.seconds - self._allowed_from

    def follow(self, child: int, output: int, events: int, host: int) -> None:
        """Return once the run is over and all of its processes are gone."""
        readers: Readers = {output: self.output.add, events: self._add_events}
        try:
            self._wait(child, readers, host)
        finally:
            self._kill_run(child)
        self._stopwatch.stop()
        for handle, add in readers.items():
            os.set_blocking(handle, False)
            with contextlib.suppress(BlockingIOError):
                while data := os.read(handle, 1 << 16):
                    add(data)
        self.limit = self.limit or self._size_limit()

    def _wait(self, child: int, readers: Readers, host: int) -> None:
        woken, wake = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        poll = select.poll()
        for handle in (*readers, woken, host):
            poll.register(handle, select.POLLIN)
        nap = select.poll()
        nap.register(woken, select.POLLIN)
        last_woken = 0.0
        self._reap(child, os.WNOHANG)
        while self.exit_code is None and not self.limit:
            sizes = 0
            for handle, _ in poll.poll(TICK * 1000):
                if handle == host:
                    raise EOFError  # The host sends nothing during a run, so it has gone.
                data = os.read(handle, _PIPE)
                sizes += len(data)
                if handle == woken:
                    self._reap(child, os.WNOHANG)
                elif data:
                    readers[handle](data)
                else:
                    poll.unregister(handle)
            if self.exit_code is None:
                self.limit = self._size_limit()
                if not self.limit and self._stopwatch.tick():
                    self._after_sample()
                # Waking for every event of a fast stream would cost more than the tests do.
                if time.monotonic() - last_woken < _NAP and sizes < _PIPE // 2:
                    nap.poll(_NAP * 1000)
                last_woken = time.monotonic()

    def _after_sample(self) -> None:
        if self._allowed_from is None:
            self._allowed_from = self.seconds
        self.limit = self._time_limit() or self._process_limits()
        if time.monotonic() > self._next_heartbeat:
            self._next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
            self._heartbeat()

    def _add_events(self, data: bytes) -> None:
        self._event_bytes += len(data)
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            for line in (bytes(self._unfinished_line) + whole).split(b"\n"):
                self._add_event(line)
            self._unfinished_line.clear()
        self._unfinished_line += rest

    def _add_event(self, line: bytes) -> None:
        if line.startswith(self._token):
            with contextlib.suppress(ValueError):
                _, allow, event = line.split(b" ", 2)
                if allow != b"-":
                    if self._elapsed and event.endswith(b"}"):
                        event = event[:-1] + b',"elapsed":%.3f}' % self._elapsed
                    self._allowance, self._allowed_from = float(allow), None
                self.events += event + b"\n"

    def _size_limit(self) -> str:
        if self.output.size > self._limits["output_mb"] << 20 or self._event_bytes > _MOST_EVENTS:
            return "output_mb"
        return "memory_mb" if self._peak_kb > self._limits["memory_mb"] * 1024 else ""

    def _time_limit(self) -> str:
        if self._elapsed > self._allowance:
            return "test_seconds"
        if self.seconds > self._limits["run_seconds"]:
            return "run_seconds"
        return STARVED if self._stopwatch.is_starved else ""

    def _process_limits(self) -> str:
        """Check the number of processes and their total memory, since there may be no cgroup."""
        pids = self._isolation.processes()
        if len(pids) > self._limits["processes"]:
            return "processes"
        is_over = resources.memory_if_over(pids, self._limits, self._isolation)
        return "memory_mb" if is_over else ""

    def _reap(self, child: int, options: int) -> None:
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status, usage = os.wait4(-1, options)
                if not pid:
                    return
                self._peak_kb = max(self._peak_kb, usage.ru_maxrss)
                if pid == child:
                    self.exit_code = linux.exit_code(status)

    def _kill_run(self, child: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._isolation.kill_processes()
        self._reap(child, 0)
