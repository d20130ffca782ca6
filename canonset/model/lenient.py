"""Reads a project's files on behalf of a tool that will itself report anything wrong with them.

Exported images run this module too, so it must work on Python 3.8 without other libraries.
"""

from __future__ import annotations

import contextlib
from typing import Any

from canonset.model.tree import File


def text(data: bytes) -> str:
    """Return the text without its byte order mark. A byte that is not UTF-8 is replaced."""
    return data.decode("utf-8-sig", "replace")


def toml(file: File | None) -> dict[str, Any]:
    """Return a TOML file's keys. If it is missing or cannot be read, it has none."""
    import tomllib

    with contextlib.suppress(ValueError, RecursionError):
        return tomllib.loads(text(file.data)) if file else {}
    return {}
