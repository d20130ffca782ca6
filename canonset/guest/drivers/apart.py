"""Keeps a function problem's checks off the stack of a candidate that looks at its callers."""

from __future__ import annotations

import sys
from types import CodeType
from typing import Any, Callable

Call = Callable[..., Any]


def wrapper_for(code: CodeType) -> Callable[[Call], Call]:
    """Return what must be put around each call into this candidate."""
    codes = [code]
    names: set[str] = set()
    for one in codes:
        names.update(one.co_names)
        codes += [inner for inner in one.co_consts if type(inner) is CodeType]
    looks = "_getframe" in names or "f_back" in names or {"inspect", "stack"} <= names
    # Signals work only in the main thread, and a browser has no other.
    if not looks or "signal" in names or sys.platform == "emscripten":
        return lambda function: function

    import contextvars
    from concurrent.futures import ThreadPoolExecutor

    context = contextvars.copy_context()  # This keeps settings such as `decimal`'s between calls.
    running: list[object] = []

    def apart(function: Call) -> Call:
        def call(*arguments: Any, **named: Any) -> Any:
            if running:  # A check has given the candidate one of its own functions.
                return function(*arguments, **named)
            running.append(function)
            try:
                with ThreadPoolExecutor(1) as thread:
                    return thread.submit(context.run, function, *arguments, **named).result()
            finally:
                running.clear()

        return call

    return apart
