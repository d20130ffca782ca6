"""The loop that serves an open episode. It is the parent or the reaper of every process there."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import select
import signal
import time
from typing import cast

from ... import linux, resources, wire
from ...files import write_all
from ...isolation import Isolation
from ...protocol import EpisodeNews, EpisodeOrder, JobSpec, WorkerRequest
from ...stopwatch import TICK
from . import child, family
from .disk import Baseline
from .job import Job

_CHUNK = 1 << 20
_IDLE_TICK = 0.1  # between checks of the limits, while only background processes run
_MOST_LAST_READS = 64  # A terminal gives 4 KiB a read, and a background process may never stop.
_DYING_SECONDS = 5


class Host:
    """The connection to the host."""

    def __init__(self, orders: int, news: int) -> None:
        self.orders, self._news = orders, news

    def next_order(self) -> tuple[EpisodeOrder, bytes]:
        """Raises EOFError if the host is gone, which ends the worker and all its processes."""
        read = functools.partial(os.read, self.orders)
        header, size = wire.read_header(read)
        return cast(EpisodeOrder, header), wire.read_exactly(lambda n: read(min(n, _CHUNK)), size)

    def tell(self, news: EpisodeNews, body: bytes = b"") -> None:
        write_all(self._news, wire.frame(news, len(body)) + body)


class Server:
    """Starts jobs, relays their streams, and enforces the limits on all processes together."""

    def __init__(
        self, request: WorkerRequest, isolation: Isolation, host: Host, baseline: Baseline
    ) -> None:
        self._request, self._isolation = request, isolation
        self._host, self._baseline = host, baseline
        self._jobs: dict[int, Job] = {}  # those whose end the host has not been told
        # A job's output is still read after its end, or its background processes would block.
        self._outputs: dict[int, Job] = {}
        self._next_check = math.inf

    def run(self) -> None:
        """Return once the host has closed the episode, and no process is left."""
        woken, wake = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            ready = self._wait(woken)
            for handle in ready & self._outputs.keys():
                self._relay(handle)
            for job in self._jobs.values():
                if job.input in ready:
                    self._feed(job)
            if woken in ready:
                os.read(woken, _CHUNK)
                self._reap(os.WNOHANG)
            self._enforce_limits()
            for job in [job for job in self._jobs.values() if job.exit_code is not None]:
                self._finish(job)
            if self._host.orders in ready and not self._obey(*self._host.next_order()):
                return self._kill_all()

    def _wait(self, woken: int) -> set[int]:
        poll = select.poll()
        for handle in (self._host.orders, woken, *self._outputs):
            poll.register(handle, select.POLLIN)
        for job in self._jobs.values():
            if job.unfed and job.input is not None:
                poll.register(job.input, select.POLLOUT)
        seconds = max(0, self._next_check - time.monotonic())
        return {handle for handle, _ in poll.poll(None if seconds == math.inf else seconds * 1000)}

    def _obey(self, order: EpisodeOrder, body: bytes) -> bool:
        """Carry out an order, and return whether the episode stays open."""
        if order["order"] == "close":
            return False
        if order["order"] == "purge":
            self._kill_all()
        elif order["order"] == "start":
            self._start(order["job"], order["spec"], body)
        elif job := self._jobs.get(order["job"]):
            if order["order"] == "feed":
                job.unfed += body
                job.expects_input = bool(body)
                self._feed(job)
            elif order["order"] == "resize":
                job.resize(order["size"])
            else:
                self._kill(job, "")
        return True

    def _start(self, number: int, spec: JobSpec, given: bytes) -> None:
        try:
            job = self._fork(number, spec, given)
        except OSError:  # Background processes have used up the processes or the descriptors.
            self._kill_all()
            for handle in list(self._outputs):
                self._relay(handle)
            job = self._fork(number, spec, given)
        self._jobs[number] = job
        self._outputs.update(dict.fromkeys(job.outputs, job))
        self._next_check = min(self._next_check, time.monotonic() + TICK)
        job.feed()

    def _fork(self, number: int, spec: JobSpec, given: bytes) -> Job:
        with self._isolation.as_task():
            job = Job(number, spec, given)
        try:
            job.pid = os.fork()
            if not job.pid:
                where = self._request, self._isolation, self._baseline
                child.become(number, spec, job.streams, *where)
        except OSError:
            job.close_input()
            for handle in job.outputs:
                os.close(handle)
            raise
        finally:
            for handle in set(job.streams):
                os.close(handle)
        return job

    def _feed(self, job: Job) -> None:
        job.feed()
        if job.spec["keeps_input_open"] and not job.unfed:
            self._host.tell({"news": "fed", "job": job.number})

    def _relay(self, handle: int) -> bool:
        """Pass on what a job has written to this stream, and return whether there was any."""
        job = self._outputs[handle]
        try:
            data = os.read(handle, _CHUNK)
        except BlockingIOError:
            return False
        except OSError:  # This is how a terminal ends.
            data = b""
        if not data:
            del self._outputs[handle], job.outputs[handle]
            os.close(handle)
        elif job.number in self._jobs:
            job.output_bytes += len(data)
            news: EpisodeNews = {"news": "output", "job": job.number, "stream": job.outputs[handle]}
            self._host.tell(news, data)
            if job.output_bytes > (job.spec["most_bytes"] or math.inf):
                self._kill(job, "output_mb")
        return bool(data)

    def _finish(self, job: Job) -> None:
        for handle in list(job.outputs):
            all(self._relay(handle) for _ in range(_MOST_LAST_READS if job.spec["terminal"] else 1))
        job.close_input()
        del self._jobs[job.number]
        status = cast(int, job.exit_code)
        status = status if status >= 0 else 128 - status
        self._host.tell(
            {"news": "ended", "job": job.number, "exit_code": status, "limit": job.limit}
        )

    def _enforce_limits(self) -> None:
        now = time.monotonic()
        if now < self._next_check:
            return
        for job in self._jobs.values():
            if now > job.deadline and job.exit_code is None:
                self._kill(job, "timeout")
        ours = {str(job.pid) for job in self._jobs.values() if job.spec["action"] != "exec"}
        pids, limits = set(self._isolation.processes()) - ours, self._request["limits"]
        if len(pids) > limits["processes"]:
            self._kill_all()
        elif used := resources.memory_if_over(pids, limits, self._isolation):
            self._kill_largest(max(used, key=used.__getitem__))
        pause = TICK if self._jobs or len(pids) > limits["processes"] else _IDLE_TICK
        self._next_check = time.monotonic() + pause if pids or self._jobs else math.inf

    def _kill(self, job: Job, limit: str) -> None:
        """End a job and all that it started, and wait until they are gone."""
        job.limit = job.limit or limit
        dying = family.kill(job.number, job.pid, self._isolation.processes)
        deadline = time.monotonic() + _DYING_SECONDS
        while dying.intersection(self._isolation.processes()) and time.monotonic() < deadline:
            time.sleep(0.001)
            self._reap(os.WNOHANG)

    def _kill_largest(self, pid: str) -> None:
        """Do as the kernel does when memory runs out, so that small servers survive a hog."""
        owner = family.job_of(pid)
        if owner in self._jobs:
            self._jobs[owner].limit = self._jobs[owner].limit or "memory_mb"
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)

    def _kill_all(self) -> None:
        for job in self._jobs.values():
            if job.exit_code is None:
                job.limit = job.limit or "processes"
        with contextlib.suppress(ProcessLookupError):
            self._isolation.kill_processes()
        self._reap(0)

    def _reap(self, options: int) -> None:
        by_pid = {job.pid: job for job in self._jobs.values() if job.exit_code is None}
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, options)
                if not pid:
                    return
                if pid in by_pid:
                    by_pid[pid].exit_code = linux.exit_code(status)
