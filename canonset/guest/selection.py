"""Which tests a task's `tests` and `ignore` mean. The host and the runners share these rules."""

from __future__ import annotations

import re
from typing import Iterable

_BOUNDARIES = ("::", "/", "[")


def within(test: str, scope: str) -> bool:
    """Whether `scope` is this test, or a folder, file, suite or parametrised test that holds it."""
    if not scope or test == scope:
        return True
    return test.startswith(scope) and test.startswith(_BOUNDARIES, len(scope))


def expression(patterns: Iterable[str]) -> str:
    """A regular expression, in Python and in JavaScript, for all that lies within the patterns.

    Only `*` and `?` are special: brackets are too common in ids. All the tests of a file
    are the file, so that it need not even load.
    """
    wild = {"*": "[\\s\\S]*", "?": "[\\s\\S]"}
    choices = [
        "".join(wild.get(char) or re.sub(r"[\\^$.+()\[\]{}|]", r"\\\g<0>", char) for char in text)
        for text in (re.sub(r"::\*$", "", pattern) for pattern in patterns)
    ]
    return f"^(?:{'|'.join(choices)})(?:$|::|/|\\[)" if choices else "(?!)"
