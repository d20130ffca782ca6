"""Records which of some watched lines are run, in every thread of this process."""

from __future__ import annotations

import dis
import sys
import threading
from os.path import normpath
from resource import RUSAGE_CHILDREN, getrusage
from types import CodeType, FrameType
from typing import Any, Sequence

from . import layout

# Following a hot loop is slow. After this many steps, all of a function's lines count as reached.
_MOST_STEPS = 500
_STARTERS = ("/subprocess.py", "/popen_fork.py", "/popen_spawn_posix.py", "/popen_forkserver.py")
_STARTS_A_PROCESS = ("_execute_child", "_launch")


class _Function:
    """The watched lines of one code object that the current stretch has yet to reach."""

    def __init__(self, code: CodeType, bits: dict[int, int]) -> None:
        self._code = code  # This keeps its id from being used again.
        self._bits = {line: bits[line] for _, line in dis.findlinestarts(code) if line in bits}
        self._file = bits.get(0, 0)
        self.reset()

    def reset(self) -> None:
        self.waiting, self._steps = dict(self._bits), 0

    @property
    def reached(self) -> int:
        return self._file + sum(bit for n, bit in self._bits.items() if n not in self.waiting)

    def step(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            self.waiting.pop(frame.f_lineno, None)
            self._steps += 1
        if self._steps > _MOST_STEPS:
            self.waiting.clear()
        if not self.waiting:
            frame.f_trace = None


class Tracer:
    """Follows a run in stretches, such as one for each test.

    Bit N of a result stands for `watched[N]`. Line 0 stands for any code in its file.
    """

    def __init__(self, watched: Sequence[tuple[str, int]]) -> None:
        self._bits: dict[str, dict[int, int]] = {}
        for number, (path, line) in enumerate(watched):
            self._bits.setdefault(f"{layout.TESTBED}/{path}", {})[line] = 1 << number
        self._files: dict[str, dict[int, int] | None] = {}  # by the name that code has for them
        self._known: dict[int, _Function] = {}
        self._entered: dict[int, _Function] = {}
        self._has_forked = False
        self._children = getrusage(RUSAGE_CHILDREN)
        self._trace = self._on_call
        self._install()

    def cut(self) -> tuple[int, bool]:
        """End a stretch. Return the lines that it reached, and whether it may have reached more."""
        children = getrusage(RUSAGE_CHILDREN)
        is_displaced = sys.gettrace() is not self._trace
        is_blind = is_displaced or self._has_forked or children != self._children
        entered, self._entered = self._entered, {}
        self._has_forked, self._children = False, children
        reached = 0
        for function in list(entered.values()):
            reached |= function.reached
        self._install()
        return reached, is_blind

    def _install(self) -> None:
        threading.settrace(self._trace)
        sys.settrace(self._trace)

    def _on_call(self, frame: FrameType, _event: str, _: object) -> Any:
        code = frame.f_code
        try:
            bits = self._files[code.co_filename]
        except KeyError:
            name = code.co_filename
            bits = self._bits.get(normpath(layout.with_testbed(name)))
            bits = self._files[name] = bits or ({} if name.endswith(_STARTERS) else None)
        if bits is None:
            return None
        if not bits:
            self._has_forked |= code.co_name in _STARTS_A_PROCESS
            return None
        key = id(code)
        function = self._entered.get(key)
        if not function:
            function = self._known.get(key) or self._known.setdefault(key, _Function(code, bits))
            function.reset()
            self._entered[key] = function
        return function.step if function.waiting else None
