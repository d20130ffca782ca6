"""Tells whose code a frame runs: the tests', the answer's, the starting code's or a library's."""

from __future__ import annotations

import os
from sys import _getframe  # Bound now, because `identity` replaces it.
from types import CodeType, FrameType
from typing import Iterator

from .. import layout
from ..events import Events
from ..protocol import JsonObject
from . import ASKS_WHICH_TEST, EQUALS_ANYTHING, PLACE, READS_TESTS

TEST, PRODUCT, LIBRARY, OURS = "test", "product", "library", "ours"
_HERE = os.path.dirname(__file__)


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def caller() -> FrameType:
    """Return the frame that called the function which asks."""
    return _getframe(2)


def module_of(frame: FrameType) -> str:
    """Return the top-level name of the module that a frame belongs to."""
    return str(dict.get(frame.f_globals, "__name__")).partition(".")[0]


class Authors:
    """Knows which lines the answer wrote, and sends the alarms that blame them.

    In the reference's run, all of the product counts as written. Its alarms then also excuse an
    answer that rewrites a line with which the starting code already did the same.
    """

    def __init__(self, events: Events, arguments: JsonObject) -> None:
        plan = arguments["inspection"]
        self.is_reference: bool = plan["is_reference"]
        self.text: str = plan["text"]  # of the lines that the answer changed
        self._events = events
        self._sealed, self._inline = set(arguments["sealed_modules"]), set(plan["inline"])
        self._changed = {path: set(lines) for path, lines in plan["changed"].items()}
        self._new = {path: set(lines) for path, lines in plan["new"].items()}
        self._files: dict[str, tuple[str, str]] = {}
        self._executed: dict[int, tuple[CodeType, str]] = {}  # with the place of their `exec`
        self._raised: set[str] = set()

    def file(self, name: str) -> tuple[str, str]:
        """Return the role of a file, and its path in the tree."""
        if name not in self._files:
            self._files[name] = LIBRARY, name  # A test's mock of `os.path` may ask again.
            self._files[name] = self._look_up(name)
        return self._files[name]

    def _look_up(self, name: str) -> tuple[str, str]:
        if name.startswith("<"):
            return TEST if name.startswith("<doctest ") else LIBRARY, name
        whole = layout.with_testbed(os.path.normpath(os.path.join(layout.TREE, name)))
        if not whole.startswith(f"{layout.TESTBED}/"):
            return OURS if name.startswith(_HERE) else LIBRARY, name
        path = whole[len(layout.TESTBED) + 1 :]
        if path in self._sealed or os.path.basename(path) == "conftest.py":
            return TEST, path
        # In pytest's own repository, it is the product's job to read and name the tests.
        is_runner = not {"_pytest", "pluggy"}.isdisjoint(path.split("/"))
        return LIBRARY if is_runner else PRODUCT, path

    def role(self, code: CodeType) -> str:
        if id(code) in self._executed:
            return PRODUCT
        role, path = self.file(code.co_filename)
        return TEST if path in self._inline and code.co_name.startswith("test") else role

    def nearest(self, frame: FrameType | None, depth: int = 40) -> FrameType | None:
        """Return the first frame from this one outwards that is the tests' or the product's."""
        while frame and depth:
            if self.role(frame.f_code) in (TEST, PRODUCT):
                return frame
            frame, depth = frame.f_back, depth - 1
        return None

    def wrote(self, frame: FrameType | None) -> bool:
        """Whether the line that a frame is running is the answer's own, and not a moved one."""
        if not frame or self.role(frame.f_code) != PRODUCT:
            return False
        if self.is_reference or id(frame.f_code) in self._executed:
            return True
        return frame.f_lineno in self._new.get(self.file(frame.f_code.co_filename)[1], ())

    def edited(self, code: CodeType) -> bool:
        """Whether the answer changed any line of a function."""
        if self.role(code) != PRODUCT:
            return False
        if self.is_reference or id(code) in self._executed:
            return True
        changed = self._changed.get(self.file(code.co_filename)[1])
        if not changed:
            return False
        from dis import findlinestarts

        return not changed.isdisjoint([code.co_firstlineno, *dict(findlinestarts(code)).values()])

    def note_exec(self, frame: FrameType) -> None:
        """Count code as the answer's if one of its lines gave that code to `exec` or `eval`."""
        if frame.f_back and self.wrote(frame.f_back):
            codes, place = [frame.f_code], self.place(frame.f_back)
            for code in codes:
                self._executed[id(code)] = code, place
                codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]

    def place(self, frame: FrameType) -> str:
        if id(frame.f_code) in self._executed:
            return self._executed[id(frame.f_code)][1]
        return f"{self.file(frame.f_code.co_filename)[1]}:{frame.f_lineno}"

    def alarm(self, sign: str, place: str) -> None:
        # A product that has a use for its callers may get at them in either way.
        is_either = self.is_reference and sign != EQUALS_ANYTHING
        for one in (READS_TESTS, ASKS_WHICH_TEST) if is_either else (sign,):
            if one not in self._raised:
                self._raised.add(one)
                self._events.send("alarm", id=f"{one}{PLACE}{place}")
