"""Starts a Python script as a fork of this interpreter, at a tenth of the cost of a new one.

`repeat` goes further, and runs a generator script many times in one process. It stops at the first
call that fails or is slow, and the caller then repeats that call in a process of its own. The host
has checked that both ways agree.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib
import mmap
import os
import random
import signal
import sys
import traceback
from binascii import b2a_base64
from time import process_time
from types import CodeType, ModuleType
from typing import NoReturn, Sequence

from .. import events, layout, linux
from ..events import Events
from ..protocol import JsonObject

_COMMON = ("bisect", "collections", "functools", "heapq", "itertools", "math", "random", "string")

_CALL_SECONDS = 1.0


def warm_up() -> None:
    for name in _COMMON:
        importlib.import_module(name)


class Script:
    """A Python script that is compiled once and run many times."""

    def __init__(self, path: str) -> None:
        self._path = path
        with open(path, "rb") as file:
            self._code: CodeType | bytes = file.read()
        with contextlib.suppress(SyntaxError, ValueError):  # Each run will report the error.
            self._code = compile(self._code, path, "exec", dont_inherit=True)

    def start(self, words: Sequence[str], streams: Sequence[int]) -> int:
        child = os.fork()  # This also gives `random` a new seed.
        if not child:
            self._become(words, streams)
        return child

    def run(self, words: Sequence[str], main: ModuleType) -> int:
        """Run the script in this process, and return its exit status."""
        sys.argv, sys.path[0] = list(words[words.index(self._path) :]), layout.TREE
        sys.modules["__main__"], main.__file__ = main, self._path
        try:
            exec(self._code, vars(main))
        except SystemExit as stop:
            if stop.code is None or isinstance(stop.code, int):
                return (stop.code or 0) & 0xFF
            print(stop.code, file=sys.stderr)
            return 1
        except BaseException:
            traceback.print_exc()
            return 1
        return 0

    def _become(self, words: Sequence[str], streams: Sequence[int]) -> NoReturn:
        status = 1
        try:
            for number, handle in enumerate(streams):
                os.dup2(handle, number)
            os.closerange(3, events.FD + 1)
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
            linux.prctl(linux.SET_DUMPABLE, 1)
            main = ModuleType("__main__")
            status = self.run(words, main)
            # Do what an interpreter does when it exits.
            if "threading" in sys.modules:
                sys.modules["threading"]._shutdown()
            atexit._run_exitfuncs()
            sys.stdout.flush()
            vars(main).clear()  # This flushes a file that the script opened on its output.
            sys.stderr.flush()
        finally:
            os._exit(status)


def repeat(script: Script, calls: Sequence[JsonObject], most_output: int, events: Events) -> int:
    """Make the calls in one fork, and return how many of them were reported."""
    done = memoryview(mmap.mmap(-1, 4)).cast("I")
    child = os.fork()
    if not child:
        _repeat(script, calls, most_output, events.in_this_fork(), done)
    os.waitpid(child, 0)
    return done[0]


def _repeat(
    script: Script, calls: Sequence[JsonObject], most_output: int, events: Events, done: memoryview
) -> NoReturn:
    try:
        # Nobody reads while the script runs, so a full pipe must be an error and not a wait.
        output, output_end = os.pipe2(os.O_NONBLOCK)
        os.dup2(output_end, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        for call in calls:
            signal.setitimer(signal.ITIMER_REAL, _CALL_SECONDS)
            random.seed()
            started, main = process_time(), ModuleType("__main__")
            status = script.run(call["words"], main)
            sys.stdout.flush()
            data = os.read(output, most_output + 1)
            if status or len(data) > most_output:
                break
            signal.setitimer(signal.ITIMER_REAL, 0)
            encoded = b2a_base64(data, newline=False).decode()
            events.send(
                "call", exit_code=0, limit="", seconds=process_time() - started, output=encoded
            )
            done[0] += 1
    finally:
        os._exit(0)
