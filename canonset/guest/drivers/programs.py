"""Calls one program, once or many times, over real pipes, and reports each call.

Time is the CPU time of the program and all that it starts. A blocked program is stopped by a
second limit, on the time in which no process is ready to run. Neither limit depends on load.
"""

from __future__ import annotations

import contextlib
import os
import resource
import select
import signal
from binascii import b2a_base64
from typing import Callable, Sequence

from .. import linux
from ..events import Events
from ..protocol import DriverRequest, JsonObject, RunLimits
from ..stopwatch import TICK, ProcessStopwatch
from . import python_forks

Start = Callable[[Sequence[str], Sequence[int]], int]  # words, standard streams -> process id

_KEPT_ERRORS = 4096
_STACK_MB = 256
_VARIABLES = dict(os.environb)


def warm_up() -> None:
    python_forks.warm_up()


def drive(request: DriverRequest, events: Events) -> int:
    arguments, limits = request["arguments"], request["limits"]
    linux.prctl(linux.SET_DUMPABLE, 0)  # The program runs as our user, but must not read us.
    linux.prctl(linux.SET_SUBREAPER, 1)
    # A SIGINT from the program would raise an exception here, and look like a fault of the machine.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGINT])
    with contextlib.suppress(ValueError):  # Contest solutions often recurse deeply.
        stack = min(_STACK_MB, limits["memory_mb"]) << 20
        resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))
    script = python_forks.Script(arguments["script"]) if arguments["script"] else None
    start = script.start if script else _spawn

    calls, timeouts = arguments["calls"], 0
    while calls:
        if script and arguments["repeats"]:
            calls = calls[python_forks.repeat(script, calls, arguments["most_output"], events) :]
            if not calls:
                break
        words, path, calls = calls[0]["words"], calls[0]["stdin"], calls[1:]
        with open(path or os.devnull, "rb") as file:
            call = _Call(file.read(), limits, arguments["most_output"])
        events.send("call", **call.make(start, words))
        timeouts += call.limit == "test_seconds"
        if timeouts >= arguments["most_timeouts"]:
            break
    for folder, _, names in os.walk(".") if arguments["collect"] else ():
        for path in (os.path.normpath(f"{folder}/{name}") for name in names):
            with open(path, "rb") as file:
                data = _encoded(file.read())
            events.send("file", path=path, data=data, executable=os.access(path, os.X_OK))
    events.send("end")
    return 0


def _spawn(words: Sequence[str], streams: Sequence[int]) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, handle, number) for number, handle in enumerate(streams)]
    defaults = [signal.SIGPIPE, signal.SIGXFSZ]  # Python ignores these.
    return os.posix_spawnp(
        words[0], list(words), _VARIABLES, file_actions=actions, setsigmask=(), setsigdef=defaults
    )


class _Call:
    def __init__(self, given: bytes, limits: RunLimits, most_output: int) -> None:
        self.limit = ""
        self._unsent = memoryview(given)
        self._limits = limits
        self._most_output = most_output
        self._output, self._errors = bytearray(), b""
        self._status: int | None = None
        self._stopwatch = ProcessStopwatch(_processes)
        self._peak_kb = 0

    def make(self, start: Start, words: Sequence[str]) -> JsonObject:
        (stdin, self._feed), (self._out, stdout), (self._err, stderr) = (
            os.pipe(),
            os.pipe(),
            os.pipe(),
        )
        try:
            self._pid = start(words, (stdin, stdout, stderr))
        except OSError as error:
            message = f"cannot run {words[0]}: {error.strerror}"
            if not words[0].startswith("./"):
                return {"unstarted": message}
            # This file came from the candidate, so the machine is not at fault.
            for handle in (stdin, stdout, stderr, self._feed, self._out, self._err):
                os.close(handle)
            return {"exit_code": 126, "limit": "", "seconds": 0.0, "output": "", "message": message}
        for handle in (stdin, stdout, stderr):
            os.close(handle)
        self._poll = select.poll()
        self._open = {self._feed, self._out, self._err}
        os.set_blocking(self._feed, False)
        for handle in self._open:
            self._poll.register(handle, select.POLLOUT if handle == self._feed else select.POLLIN)

        self._follow()
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(-1, signal.SIGKILL)  # In a sandbox this reaches only what the program started.
        self._reap(0)
        self._stopwatch.stop()
        while self._open and not self.limit:
            self._transfer(None)
        for handle in self._open:
            os.close(handle)
        return self._report()

    def _follow(self) -> None:
        stopwatch, most = self._stopwatch, self._limits["test_seconds"]
        while self._status is None and not self.limit:
            if self._open:
                self._transfer(TICK * 1000)
            else:
                signal.sigtimedwait([signal.SIGCHLD], TICK)
            self._reap(os.WNOHANG)
            if self._status is None and stopwatch.tick():
                is_over = stopwatch.cpu_seconds > most or stopwatch.idle_seconds > 2 * most + 1
                self.limit = self.limit or ("test_seconds" if is_over else "")

    def _transfer(self, milliseconds: float | None) -> None:
        for handle, _ in self._poll.poll(milliseconds):
            if handle == self._feed:
                try:
                    self._unsent = self._unsent[os.write(handle, self._unsent[: 1 << 16]) :]
                except BrokenPipeError:
                    self._unsent = memoryview(b"")
                stays_open = bool(self._unsent)
            else:
                data = os.read(handle, 1 << 16)
                stays_open = bool(data)
                if handle == self._err:
                    self._errors = (self._errors + data)[-_KEPT_ERRORS:]
                else:
                    self._output += data
            if not stays_open:
                self._poll.unregister(handle)
                self._open.remove(handle)
                os.close(handle)
        if len(self._output) > self._most_output:
            self.limit = "output_mb"

    def _reap(self, options: int) -> None:
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status, usage = os.wait4(-1, options)
                if not pid:
                    return
                self._peak_kb = max(self._peak_kb, usage.ru_maxrss)
                if pid == self._pid:
                    self._status = status

    def _report(self) -> JsonObject:
        if self._peak_kb > self._limits["memory_mb"] * 1024:
            self.limit = "memory_mb"
        elif self._stopwatch.cpu_seconds > self._limits["test_seconds"]:
            self.limit = self.limit or "test_seconds"
        return {
            "exit_code": linux.exit_code(self._status or 0),
            "limit": self.limit,
            "seconds": self._stopwatch.cpu_seconds,
            "output": "" if self.limit else _encoded(self._output),
            "message": self._errors.decode(errors="replace"),
        }


def _processes() -> list[str]:
    ours = {"1", str(os.getppid()), str(os.getpid())}
    return [name for name in os.listdir("/proc") if name.isdigit() and name not in ours]


def _encoded(data: bytes | bytearray) -> str:
    return b2a_base64(data, newline=False).decode()
