"""Starts a Python script as a fork of this interpreter, at a tenth of the cost of a new one."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import os
import signal
import sys
import traceback
from types import CodeType, ModuleType
from typing import NoReturn, Sequence

from .. import events, layout, linux

_COMMON = ("bisect", "collections", "functools", "heapq", "itertools", "math", "random", "string")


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
