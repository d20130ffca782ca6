"""Comparing outputs. Line ends, trailing spaces and final blank lines never count."""

import codecs
import math
import re
from itertools import zip_longest
from typing import NamedTuple

from canonset.kinds.stdio.layout import NEW_CASE

_INTEGER = re.compile(rb"[-+]?\d+")
_NUMBER = re.compile(rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_SPACES = re.compile(rb"([ \t]+)")


class Printed(NamedTuple):
    """What a program printed for an input, and what it should have printed."""

    given: bytes
    expected: bytes
    actual: bytes
    case: str = NEW_CASE


class Comparison(NamedTuple):
    """A task's rules for comparing a program's output with the expected one."""

    tolerance: float = 0.0  # relative or absolute, for numbers that are not both integers
    ignore_spacing: bool = False
    ignore_case: bool = False

    def difference(self, actual: bytes, expected: bytes) -> str:
        """Describe the first difference. Empty if the outputs count as the same."""
        if actual == expected:
            return ""
        unit = "word" if self.ignore_spacing else "line"
        pairs = zip_longest(self._units(actual), self._units(expected))
        for number, (mine, theirs) in enumerate(pairs, 1):
            if mine != theirs and not (mine and theirs and self._close(mine, theirs)):
                return f"{unit} {number} is {excerpt(mine, theirs)}, not {excerpt(theirs, mine)}"
        return ""

    def _units(self, output: bytes) -> list[bytes]:
        output = output.removeprefix(codecs.BOM_UTF8)
        output = output.lower() if self.ignore_case else output
        if self.ignore_spacing:
            return output.split()
        return [line.rstrip(b" \t") for line in output.rstrip(b" \t\r\n").splitlines()]

    def _close(self, mine: bytes, theirs: bytes) -> bool:
        words, others = _SPACES.split(mine), _SPACES.split(theirs)
        is_comparable = self.tolerance > 0 and len(words) == len(others)
        return is_comparable and all(map(self._same_word, words, others))

    def _same_word(self, word: bytes, other: bytes) -> bool:
        if word == other:
            return True
        are_numbers = _NUMBER.fullmatch(word) and _NUMBER.fullmatch(other)
        if not are_numbers or (_INTEGER.fullmatch(word) and _INTEGER.fullmatch(other)):
            return False
        one, two = float(word), float(other)
        most = self.tolerance * (1 + 1e-6)  # In binary, 0.31 - 0.30 is a little over 0.01.
        is_close = math.isclose(one, two, rel_tol=most, abs_tol=most)
        return is_close and math.isfinite(one)


def excerpt(text: bytes | None, other: bytes | None) -> str:
    """The part around the first difference."""
    if text is None:
        return "nothing"
    pairs = enumerate(zip_longest(text, other or b""))
    first = max(next((at for at, (a, b) in pairs if a != b), 0) - 30, 0)
    part = text[first : first + 60].decode(errors="replace")
    return repr(f"{'...' if first else ''}{part}{'...' if len(text) > first + 60 else ''}")
