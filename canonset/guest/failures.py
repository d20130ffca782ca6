"""Describes in one line why a test failed."""

from __future__ import annotations

import signal

from .protocol import EventFields


def describe(error: BaseException, is_assertion: bool = False) -> EventFields:
    if is_assertion or isinstance(error, AssertionError):
        cause = "assertion"
    else:
        cause = "import" if isinstance(error, ImportError) else "exception"
    try:
        text = first_line(str(error))
    except BaseException:
        text = ""
    name = type(error).__name__
    return {"cause": cause, "message": f"{name}: {text}" if text else name}


def ending(exit_code: int) -> str:
    """Say how a process ended. A negative code is a signal's number."""
    if exit_code >= 0:
        return f"exited with status {exit_code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-exit_code, -exit_code)}"


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0][:1000]
