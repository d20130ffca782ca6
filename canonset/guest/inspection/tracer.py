"""The trace function, which tells the other modules of the calls that concern them."""

from __future__ import annotations

import contextlib
import sys
import threading
from types import FrameType
from typing import Any, Callable

from ..events import Events
from ..protocol import JsonObject
from . import telltales
from .authors import PRODUCT, TEST, Authors, module_of
from .equality import METHODS, Comparisons
from .gifts import Gifts
from .identity import Identity
from .reading import Reading

_ASKERS = ("__eq__", "test")
_OF_MOCKS = ("__call__", "method")
_OF_PATTERNS = ("search", "match", "fullmatch", "findall", "finditer")
_OF_INTEREST = METHODS.union(_OF_MOCKS, _OF_PATTERNS, ["__init__", "<module>"])


class Tracer:
    """Inspects the process that it is made in, from then on."""

    def __init__(self, events: Events, arguments: JsonObject) -> None:
        self._authors = authors = Authors(events, arguments)
        self._gifts = gifts = Gifts(authors)
        self._comparisons = Comparisons(authors, gifts)
        self._identity = Identity(authors, gifts)
        self._reading = Reading(authors, gifts, arguments["inspection"]["tests"])
        self._identity.install()
        self._reading.install()
        self.check()

    def check(self, test: object = None) -> None:
        """Call this before each test. A coverage tool or a RecursionError ends the tracing."""
        self._comparisons.begin_test()
        self._gifts.begin_test()
        threading.settrace(self._trace)
        sys.settrace(self._trace)

    def finish(self) -> None:
        sys.settrace(None)
        self._comparisons.finish()
        self._reading.finish()

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        code, outer = frame.f_code, frame.f_back
        if code.co_name not in _OF_INTEREST and outer and "f_back" not in code.co_names:
            # Most calls stay within one file. They matter only from a comparison or a test.
            source = outer.f_code
            if source.co_filename == code.co_filename and not source.co_name.startswith(_ASKERS):
                return None
        try:
            role = self._authors.role(code)
            if role == PRODUCT or code.co_name in _OF_INTEREST:
                return _at_return(frame, self._on_call(frame, role))
        except Exception:  # Any value may be broken or half made, and proves nothing then.
            pass
        return None

    def _on_call(self, frame: FrameType, role: str) -> Callable[[object], None] | None:
        authors, name, outer = self._authors, frame.f_code.co_name, frame.f_back
        if not outer:
            return None
        if name == "<module>":
            authors.note_exec(frame)
            self._reading.watch_module(frame)
            return None
        if name == "__init__":
            self._note_construction(frame, outer)
        is_from_product = authors.role(outer.f_code) == PRODUCT
        # The `__init__` of a dataclass is in no file.
        is_generated = frame.f_code.co_filename == "<string>" and authors.role(outer.f_code) == TEST
        if (role == PRODUCT or is_generated) and not is_from_product and name not in METHODS:
            giver = authors.nearest(outer)
            if giver and authors.role(giver.f_code) == TEST:
                self._gifts.note_call(frame)
        if role == PRODUCT:
            if "f_back" in frame.f_code.co_names and authors.edited(frame.f_code):
                self._identity.note_walk(frame)
            if name in METHODS or not is_from_product or outer.f_code.co_name in METHODS:
                return self._comparisons.on_return(frame)
        elif name in METHODS or (name in _OF_MOCKS and "mock" in frame.f_code.co_filename):
            return self._comparisons.on_return(frame)
        elif name in _OF_PATTERNS and is_from_product and module_of(frame) == "re":
            searched = frame.f_locals["string"]
            if type(searched) is telltales.Text:
                self._identity.note_pattern(outer, frame.f_locals["pattern"], searched)
        return None

    def _note_construction(self, frame: FrameType, outer: FrameType) -> None:
        if module_of(frame) == "subprocess" and "args" in frame.f_locals:
            self._reading.note_command(outer, frame.f_locals["args"])
        else:
            self._comparisons.note_construction(frame)


def _at_return(frame: FrameType, use: Callable[[object], None] | None) -> Any:
    """Return a trace function for one frame, which gives its result to `use`."""
    if not use:
        return None

    def trace(frame: FrameType, event: str, result: object) -> Any:
        if event == "return":
            with contextlib.suppress(Exception):
                use(result)
        return trace

    with contextlib.suppress(AttributeError):  # Python 3.6 lacks it.
        frame.f_trace_lines = False
    return trace
