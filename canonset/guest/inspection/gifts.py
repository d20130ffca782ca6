"""Remembers what the tests hand to the product, which is then free to use it."""

from __future__ import annotations

import collections
import fnmatch
import os
import pathlib
import sys
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType, TracebackType
from typing import Any

from .. import layout
from . import values
from .authors import LIBRARY, TEST, Authors

_LONGEST_TEXT = 2000
_MOST_REMEMBERED = 50_000
_THOROUGH_CALLS = 20  # of one function in one test


def is_any(value: object) -> bool:
    return type(value).__name__ == "_ANY" and "mock" in type(value).__module__


class Gifts:
    """The arguments of the tests' calls."""

    def __init__(self, authors: Authors) -> None:
        self.has_any = False
        self.texts: set[str] = set()
        self._authors = authors
        self._homes: set[str] = set()  # the files that define the functions, classes and so on
        self._matchers: dict[int, object] = {}
        self._calls: collections.Counter[int] = collections.Counter()

    def begin_test(self) -> None:
        self._calls.clear()

    def note_call(self, frame: FrameType) -> None:
        known = dict(frame.f_locals)
        # The product made the object whose method this is.
        receiver = known.pop("self", None)
        self._calls[id(frame.f_code)] += 1
        # In a long loop, going through the object's whole state again would take most of the time.
        is_thorough = self._calls[id(frame.f_code)] <= _THOROUGH_CALLS
        state = values.attributes(receiver).values() if is_thorough else ()
        for value in values.parts([*known.values(), *state]):
            self._note(value, is_argument=any(value is one for one in known.values()))

    def _note(self, value: Any, is_argument: bool) -> None:
        if values.is_a(value, (str, bytes, pathlib.PurePath)):
            text = os.fsdecode(value)
            if 0 < len(text) < _LONGEST_TEXT and len(self.texts) < _MOST_REMEMBERED:
                self.texts.add(text[:])
        elif is_any(value):
            self.has_any = True
        elif type(value) not in (int, float, bool, list, tuple, dict):
            role, home = self._authors.file(_home(value))
            self._homes.add(home)
            is_matcher = role != LIBRARY and values.code_of(values.method(type(value), "__eq__"))
            if is_argument and is_matcher and len(self._matchers) < _MOST_REMEMBERED:
                self._matchers[id(value)] = value

    def has(self, value: object) -> bool:
        """Whether a test gave this object, which has an `__eq__` of the project's own."""
        return id(value) in self._matchers

    def has_object_of(self, path: str) -> bool:
        return path in self._homes

    def has_path(self, path: str) -> bool:
        """Whether a test named this file, its module, a folder above it or a pattern for it."""
        whole, name = f"{layout.TESTBED}/{path}", os.path.basename(path)
        stem = os.path.splitext(name)[0]
        for text in self.texts:
            place = layout.with_testbed(os.path.normpath(os.path.join(layout.TREE, text)))
            if name in text or stem in text.replace(":", ".").split("."):
                return True
            is_pattern = "*" in text and len(text) > 1
            if whole.startswith(f"{place}/") or (is_pattern and fnmatch.fnmatch(whole, place)):
                return True
        return False

    def tests_name_any(self) -> bool:
        for module in list(sys.modules.values()):
            file = values.attributes(module).get("__file__")
            if type(file) is str and self._authors.file(file)[0] == TEST:
                with open(file, "rb") as source:
                    if b"ANY" in source.read():
                        return True
        return False


def _home(value: Any) -> str:
    """Return the file in which a value, or else its class, is defined."""
    kind = type(value)
    if kind is MethodType:
        return _home(value.__func__)
    if kind in (FunctionType, CodeType, FrameType, TracebackType):
        for step in ("tb_frame", "f_code", "__code__"):
            value = getattr(value, step, value)
        return str(value.co_filename)
    if not values.is_a(value, ModuleType):
        owner = value if values.is_a(value, type) else kind
        value = sys.modules.get(str(vars(owner).get("__module__")))
    return str(values.attributes(value).get("__file__") or "<none>")
