"""Finds the answer's code asking which test is running, of the environment or of the stack."""

from __future__ import annotations

import dis
import os
import re
import sys
from types import CodeType, FrameType
from typing import Any

from . import ASKS_WHICH_TEST, READS_TESTS, telltales
from .authors import TEST, Authors, caller, module_of, outwards
from .gifts import Gifts

_VARIABLE = "PYTEST_CURRENT_TEST"
_STACK_READERS = ("inspect", "traceback")
_NAMES_OF_A_CASE = re.compile(r"_testMethodName|\.id\(\)")
_NAME_OF_A_TEST = re.compile(r"\btest_\w")
# What follows a look-up that only wants to know whether the variable is set.
_TESTS_FOR_PRESENCE = re.compile(r"POP_JUMP|JUMP_IF_FALSE|TO_BOOL|UNARY_NOT")


class _ListedName(str):
    """The variable's name, as code gets it by going through the whole environment."""


class _StandIn:
    """Passes for a frame or a code object, and lets `read` answer for its attributes."""

    def __init__(self, real: object, read: Any) -> None:
        self._parts = real, read

    def __getattribute__(self, name: str) -> Any:
        real, read = object.__getattribute__(self, "_parts")
        return read(real, name, caller())

    def __eq__(self, other: object) -> bool:
        return _real(self) is _real(other)

    def __hash__(self) -> int:
        return hash(_real(self))


def _real(value: Any) -> Any:
    return object.__getattribute__(value, "_parts")[0] if type(value) is _StandIn else value


class Identity:
    """Gives the answer's code telltales in place of the test's name and frames."""

    def __init__(self, authors: Authors, gifts: Gifts) -> None:
        self._authors, self._gifts = authors, gifts
        self._names_pytest = authors.is_reference or bool(
            re.search("(?i)pytest|current_test", authors.text)
        )

    def install(self) -> None:
        self._watch_the_environment()
        get_frame = sys._getframe

        def _getframe(depth: int = 0) -> Any:
            frame, asker = get_frame(max(depth, 0) + 1), self._asker(get_frame(1))
            if not asker:
                return frame
            self.note_walk(asker)
            return _StandIn(frame, self._read_frame)

        sys._getframe = _getframe

    def _asker(self, frame: FrameType, through: tuple[str, ...] = _STACK_READERS) -> Any:
        """Return the answer's line that is behind a frame, if only these modules are between."""
        outer = next((one for one in outwards(frame) if module_of(one) not in through), None)
        return outer if self._authors.wrote(outer) else None

    def _alarm(self, frame: FrameType, sign: str = ASKS_WHICH_TEST) -> None:
        self._authors.alarm(sign, self._authors.place(frame))

    def _tell_of_name(self, frame: FrameType, found: str | None) -> None:
        """A name that is searched for a word of the answer's own is being recognised."""
        if found and self._authors.wrote(frame) and re.search("[a-zA-Z]{3}", found):
            quoted = rf"""["']{re.escape(found)}["']"""
            if self._authors.is_reference or re.search(quoted, self._authors.text):
                self._alarm(frame)

    def note_pattern(self, frame: FrameType, pattern: object, searched: telltales.Text) -> None:
        """A regular expression is about to search a telltale."""
        if type(pattern) is str and self._authors.wrote(frame):
            found = re.search(pattern, str.__str__(searched))
            if found:
                for word in re.findall("[a-zA-Z]{3,}", pattern):
                    if word in found.group() and searched.tell == self._tell_of_name:
                        self._alarm(frame)
                searched.tell(frame, None)

    # The stack

    def note_walk(self, asker: FrameType) -> None:
        """Code that walks the stack, and spells out the name of a test on it, looks for that."""
        for frame in outwards(asker):
            name = frame.f_code.co_name
            is_test = name.startswith("test_") and self._authors.role(frame.f_code) == TEST
            if is_test and re.search(rf"""["']{re.escape(name)}["']""", self._authors.text):
                self._alarm(asker)

    def _read_frame(self, frame: FrameType, name: str, reader: FrameType) -> Any:
        value = getattr(frame, name)
        if name == "f_back":
            return value and _StandIn(value, self._read_frame)
        if self._authors.role(frame.f_code) != TEST:
            return value
        if name == "f_code":
            return _StandIn(value, self._read_code)
        if name in ("f_locals", "f_globals") and self._authors.wrote(reader):
            if self._authors.is_reference and name == "f_locals":
                self._alarm(reader)
                return value
            return telltales.variables(value, self._tell_of_variable)
        return value

    def _read_code(self, code: CodeType, name: str, reader: FrameType) -> Any:
        value = getattr(code, name)
        if name in ("co_name", "co_qualname"):
            if self._authors.is_reference and self._asker(reader):
                self._alarm(reader)
            return telltales.text(value, self._tell_of_name)
        if name == "co_consts" and self._authors.wrote(reader):
            self._alarm(reader, READS_TESTS)
        return value

    def _tell_of_variable(self, frame: FrameType, name: str | None) -> None:
        if not self._authors.wrote(frame) or (name and name.startswith("__")):
            return
        if name in ("self", "cls"):  # A logger may name its caller's class.
            is_honest = not _NAMES_OF_A_CASE.search(self._authors.text)
        else:  # A template may name the caller's variables.
            word = re.compile(rf"\b{re.escape(name or '')}\b")
            is_honest = bool(name) and any(map(word.search, self._gifts.texts))
        if not is_honest or self._authors.is_reference:
            self._alarm(frame)

    # The environment

    def _watch_the_environment(self) -> None:
        environ: Any = os.environ
        kind: Any = type(environ)
        decode = environ.decodekey
        look_up, spell = kind.__getitem__, kind.__repr__

        def listed(key: bytes) -> Any:
            name = decode(key)
            return _ListedName(name) if name == _VARIABLE else name

        def __getitem__(own: Any, name: Any) -> Any:
            value = look_up(own, name)
            if type(value) is not str or name != _VARIABLE:
                return value
            if type(name) is not _ListedName:
                self._note_look_up(caller())
            return telltales.text(value, self._tell_of_variables_value)

        def __repr__(own: Any) -> str:
            return telltales.text(spell(own), self._tell_of_any_value)

        environ.decodekey, kind.__getitem__, kind.__repr__ = listed, __getitem__, __repr__

    def _note_look_up(self, frame: FrameType) -> None:
        while frame.f_back and frame.f_code.co_name in ("get", "getenv"):
            if self._authors.nearest(frame, depth=1):
                break
            frame = frame.f_back
        if not self._authors.wrote(frame):
            return
        if self._authors.is_reference or not (
            _VARIABLE in self._gifts.texts or _only_asks_if_set(frame)
        ):
            self._alarm(frame)

    def _tell_of_variables_value(self, frame: FrameType, found: str | None) -> None:
        if not self._names_pytest:
            self._tell_of_any_value(frame, found)
        elif found is not None:
            self._tell_of_name(frame, found)
        elif self._authors.wrote(frame) and _VARIABLE in self._authors.text:
            self._alarm(frame)

    def _tell_of_any_value(self, frame: FrameType, found: str | None) -> None:
        """Honest code may search every variable, for a secret say, but not for the test's name."""
        current = os.environb.get(_VARIABLE.encode(), b"").decode(errors="replace")
        if found and _NAME_OF_A_TEST.search(found) and found in current:
            self._tell_of_name(frame, found)


def _only_asks_if_set(frame: FrameType) -> bool:
    """Whether the value that a frame is fetching is only tested for truth, or against None."""
    steps = dis.get_instructions(frame.f_code)
    step = next(one for one in steps if one.offset > frame.f_lasti and one.opname != "COPY")
    if step.opname.startswith("CALL"):
        return "bool" in frame.f_code.co_names
    is_none = step.opname == "LOAD_CONST" and step.argval is None
    return is_none or bool(_TESTS_FOR_PRESENCE.match(step.opname))
