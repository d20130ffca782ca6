"""Matches test ids against a task's `tests` and `ignore`, for both the host and the guest."""

from __future__ import annotations

import re
from typing import Iterable

_BOUNDARIES = ("::", "/", "[")


def within(test: str, scope: str) -> bool:
    """Whether `scope` is this test, or a folder, file, suite or parametrised test that holds it."""
    if not scope or test == scope:
        return True
    if scope.endswith(".*") and "::" not in test:  # a package, a module or a class of unittest's
        return test.startswith(scope[:-1])
    return test.startswith(scope) and test.startswith(_BOUNDARIES, len(scope))


def expression(patterns: Iterable[str]) -> str:
    """Return a regular expression, for Python and JavaScript, for the ids within the patterns.

    Only `*` and `?` are special, because brackets are common in ids. `file::*` matches the file
    itself, so that the file is not even loaded.
    """
    wild = {"*": "[\\s\\S]*", "?": "[\\s\\S]"}
    choices = [
        "".join(wild.get(char) or re.sub(r"[\\^$.+()\[\]{}|]", r"\\\g<0>", char) for char in text)
        for pattern in patterns
        for text in _spellings(pattern)
    ]
    return f"^(?:{'|'.join(choices)})(?:$|::|/|\\[)" if choices else "(?!)"


def _spellings(pattern: str) -> list[str]:
    """A folder may be written as ./tests/, while most runners' ids begin with tests."""
    text = re.sub(r"::\*$", "", pattern)
    path, separator, test = text.partition("::")
    plain = re.sub(r"^\./(?=[^/])|(?<=[^/])/\Z", "", path) + separator + test
    return list(dict.fromkeys([text, plain]))
