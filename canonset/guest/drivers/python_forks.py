"""Starting a Python script as a fork of this interpreter, at a tenth of the cost of a new one."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import os
import signal
import sys
import traceback
from types import CodeType, ModuleType
from typing import Callable, NoReturn, Sequence

from .. import events, layout, linux

_COMMON = ("bisect", "collections", "functools", "heapq", "itertools", "math", "random", "string")


def warm_up() -> None:
    for name in _COMMON:
        importlib.import_module(name)


def starter(script: str) -> Callable[[Sequence[str], Sequence[int]], int]:
    code: CodeType | bytes
    with open(script, "rb") as file:
        code = file.read()
    with contextlib.suppress(
        SyntaxError, ValueError
    ):  # Then each fork reports it, as Python would.
        code = compile(code, script, "exec", dont_inherit=True)

    def start(words: Sequence[str], streams: Sequence[int]) -> int:
        child = os.fork()  # This also gives `random` a new seed.
        if not child:
            _become(code, list(words[words.index(script) :]), streams)
        return child

    return start


def _become(code: CodeType | bytes, words: list[str], streams: Sequence[int]) -> NoReturn:
    status = 1
    try:
        for number, handle in enumerate(streams):
            os.dup2(handle, number)
        os.closerange(3, events.FD + 1)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        linux.prctl(linux.SET_DUMPABLE, 1)
        sys.argv, sys.path[0] = words, layout.TREE
        main = sys.modules["__main__"] = ModuleType("__main__")
        main.__file__ = words[0]
        status = _status_of(code, main)
        # What an interpreter does on its way out.
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        vars(main).clear()  # A file that the script opened on its output is flushed by this.
        sys.stderr.flush()
    finally:
        os._exit(status)


def _status_of(code: CodeType | bytes, main: ModuleType) -> int:
    try:
        exec(code, vars(main))
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return (stop.code or 0) & 0xFF
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0
