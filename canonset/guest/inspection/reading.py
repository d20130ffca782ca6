"""Finds the answer's code reading a test file, or looking into the module that it became."""

from __future__ import annotations

import builtins
import contextlib
import glob
import io
import linecache
import os
import re
import sys
from types import FrameType, ModuleType
from typing import Any, Callable, Sequence

from .. import layout
from . import READS_TESTS, telltales, values
from .authors import LIBRARY, OURS, PRODUCT, Authors, caller, module_of, outwards
from .gifts import Gifts

# These read a file only because they are told to. Any other library has its own reasons.
_READERS = frozenset(
    "pathlib os codecs tokenize shutil fileinput linecache inspect runpy pkgutil importlib "  # noqa: SIM905
    "_frozen_importlib _frozen_importlib_external _pyio subprocess".split()
)
# These read the lines of a stack or a traceback. `_tell_of_line` judges what is done with those.
_QUOTING = ("getframeinfo", "getline")
_FORMATS_TRACEBACKS = re.compile(r"tb_lineno|walk_tb|extract_tb")


def _identity(path: Any) -> tuple[int, int] | None:
    """Return what all spellings of a path share."""
    with contextlib.suppress(OSError, TypeError, ValueError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return None


class Reading:
    """Watches the ways to a test's source."""

    def __init__(self, authors: Authors, gifts: Gifts, tests: Sequence[str]) -> None:
        self._authors, self._gifts = authors, gifts
        self._tests = {_identity(f"{layout.TREE}/{path}"): path for path in tests}
        self._tests.pop(None, None)
        self._read: set[str] = set()  # the answer's lines that have read a test file
        self._sweeping: set[str] = set()  # those that have read one of the product's modules

    def install(self) -> None:
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(self._audit)
        else:
            builtins.open = io.open = self._noting(io.open, self._note_file)
            os.open = self._noting(os.open, self._note_file)
            os.system = self._noting(os.system, self.note_command)
        get_lines = linecache.getlines

        def getlines(filename: str, module_globals: Any = None) -> list[str]:
            lines = get_lines(filename, module_globals)
            if not self._authors.nearest(caller()) or _identity(filename) not in self._tests:
                return lines
            self._note_file(caller(), filename)
            return [telltales.text(line, self._tell_of_line) for line in lines]

        linecache.getlines = getlines

    def finish(self) -> None:
        """A line that reads the product's modules as well belongs to a tool, such as a linter."""
        for place in sorted(self._read):
            if place not in self._sweeping or self._authors.is_reference:
                self._authors.alarm(READS_TESTS, place)

    @staticmethod
    def _noting(function: Any, note: Callable[[FrameType, Any], None]) -> Any:
        class Noting:  # A function would become a method where a class keeps it, as pathlib's does.
            def __call__(self, *arguments: Any, **named: Any) -> Any:
                note(caller(), arguments[0] if arguments else named.get("file"))
                return function(*arguments, **named)

        return Noting()

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.system"):
            with contextlib.suppress(Exception):  # An error here would stop the call.
                note = self._note_file if event == "open" else self.note_command
                note(caller(), arguments[0])

    def _reader(self, frame: FrameType) -> tuple[FrameType | None, set[str]]:
        """Return the answer's line that asked for a read, and the modules that it went through."""
        route: set[str] = set()
        for outer in outwards(frame):
            role, name = self._authors.role(outer.f_code), outer.f_code.co_name
            if role == OURS:
                if name not in ("getlines", "__call__"):
                    break
            elif role != LIBRARY:
                return outer if self._authors.wrote(outer) else None, route
            elif name == "_find_and_load":  # An import is judged by the use of the module.
                break
            elif module_of(outer) in _READERS and name not in _QUOTING:
                route.add(module_of(outer))
            else:
                break
        return None, route

    def _note_file(self, frame: FrameType, file: Any) -> None:
        reader, route = self._reader(frame)
        if not reader or type(file) is int:
            return
        path, place = self._tests.get(_identity(file)), self._authors.place(reader)
        if not path:
            name = os.path.abspath(os.fsdecode(file))
            if name.endswith(".py") and self._authors.file(name)[0] == PRODUCT:
                self._sweeping.add(place)
            return
        is_given = self._gifts.has_path(path) or (
            bool(route & {"inspect", "linecache"}) and self._gifts.has_object_of(path)
        )
        is_quoted = "linecache" in route and _FORMATS_TRACEBACKS.search(self._authors.text)
        if self._authors.is_reference or not (is_given or is_quoted):
            self._read.add(place)

    def note_command(self, frame: FrameType, command: Any) -> None:
        """Look for a test file among the words of a command that only shows or searches files."""
        parts = command if values.is_a(command, (list, tuple)) else [command]
        words = re.findall(r"""[^\s"'<|;&()]+""", " ".join(map(os.fsdecode, parts)))
        programs = {"cat", "grep", "egrep", "sed", "awk", "head", "tail", "cp", "tac", "nl", "cut"}
        if programs.intersection(map(os.path.basename, words)):
            for word in words:
                for file in glob.glob(word) if not word.startswith("/*") else ():
                    self._note_file(frame, file)

    def _tell_of_line(self, frame: FrameType, found: str | None) -> None:
        """A line of a stack or a traceback may be shown, but not taken apart."""
        is_searched = found is None or "==" in found or "assert" in found
        if is_searched and self._authors.wrote(frame) and not self._may_parse_lines():
            self._authors.alarm(READS_TESTS, self._authors.place(frame))

    def _may_parse_lines(self) -> bool:
        if self._authors.is_reference:
            return False
        gifts = self._gifts
        return bool(_FORMATS_TRACEBACKS.search(self._authors.text)) or any(
            gifts.has_path(path) or gifts.has_object_of(path) for path in self._tests.values()
        )

    def watch_module(self, frame: FrameType) -> None:
        """If a test module is starting to run, have it tell who reads its names."""
        path = self._tests.get(_identity(frame.f_code.co_filename), "")
        module = sys.modules.get(frame.f_globals.get("__name__", ""))
        if not path or type(module) is not ModuleType:
            return
        authors, gifts = self._authors, self._gifts

        class Watched(ModuleType):
            def __getattribute__(self, name: str) -> Any:
                value = super().__getattribute__(name)
                if (name == "__dict__" or not name.startswith("__")) and authors.wrote(caller()):
                    is_given = gifts.has_path(path) or gifts.has_object_of(path)
                    if authors.is_reference or not is_given:
                        authors.alarm(READS_TESTS, authors.place(caller()))
                return value

        module.__class__ = Watched
