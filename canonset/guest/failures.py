"""Describes in one line why a test failed."""

from __future__ import annotations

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


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0][:1000]
