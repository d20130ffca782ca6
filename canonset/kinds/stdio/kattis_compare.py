"""Comparing outputs as the default output validator of Kattis does."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from canonset.kinds.stdio.compare import excerpt
from canonset.model import text

_SWITCHES = ("case_sensitive", "space_change_sensitive")
_TOLERANCES = {
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
    "float_tolerance": ("absolute", "relative"),
}
# Kattis reads numbers with scanf, which takes hexadecimal ones and an exponent without digits.
_DECIMAL = re.compile(rb"([-+]?(?:\d+(?:\.\d*)?|\.\d+))(?:(e[-+]?\d+)|e[-+]?)?", re.IGNORECASE)
_HEXADECIMAL = re.compile(
    rb"([-+]?0x(?:[\da-f]+(?:\.[\da-f]*)?|\.[\da-f]+))(?:(p[-+]?\d+)|p[-+]?)?", re.IGNORECASE
)
_BARE_POINT = re.compile(rb"[-+]?0x\.", re.IGNORECASE)  # scanf reads this as zero.
_WORD = re.compile(rb"\S+")


class KattisComparison(NamedTuple):
    """Compares outputs word by word. A negative tolerance is one that is not set."""

    case_sensitive: bool = False
    space_change_sensitive: bool = False
    absolute: float = -1.0
    relative: float = -1.0

    @classmethod
    def of(cls, arguments: Sequence[str]) -> "KattisComparison":
        """Read the validator's arguments. Raises ValueError for any that it would refuse."""
        tolerances: dict[str, float] = {}
        switches = set()
        words = iter(arguments)
        for word in words:
            if word in _SWITCHES:
                switches.add(word)
            elif word not in _TOLERANCES:
                hint = text.suggestion(word, [*_SWITCHES, *_TOLERANCES])
                raise ValueError(f'the default output validator has no argument "{word}"{hint}')
            elif (value := _number(next(words, "").encode())) is None:
                raise ValueError(f"{word} must be followed by a number")
            else:
                tolerances |= dict.fromkeys(_TOLERANCES[word], value)
        return cls("case_sensitive" in switches, "space_change_sensitive" in switches, **tolerances)

    def difference(self, actual: bytes, expected: bytes) -> str:
        """Describe the first difference. Empty if the outputs count as the same."""
        if actual == expected:
            return ""
        for number, (mine, theirs) in enumerate(zip_longest(actual.split(), expected.split()), 1):
            if mine != theirs and not (mine and theirs and self._matches(mine, theirs)):
                return f"word {number} is {excerpt(mine, theirs)}, not {excerpt(theirs, mine)}"
        if self.space_change_sensitive:
            spaces = zip(_WORD.split(actual), _WORD.split(expected), strict=True)
            for number, (mine, theirs) in enumerate(spaces):
                if mine != theirs:
                    place = f"after word {number}" if number else "at the start"
                    shown = f"{excerpt(mine, theirs)}, not {excerpt(theirs, mine)}"
                    return f"the space {place} is {shown}"
        return ""

    def _matches(self, word: bytes, wanted: bytes) -> bool:
        # Kattis compares C strings, which end at the first null byte.
        word, wanted = word.partition(b"\0")[0], wanted.partition(b"\0")[0]
        has_tolerance = self.absolute >= 0 or self.relative >= 0
        if has_tolerance and (target := _number(wanted)) is not None:
            value = _number(word)
            allowed = max(self.absolute, self.relative * abs(target))
            return value is not None and abs(value - target) <= allowed
        return word == wanted if self.case_sensitive else word.lower() == wanted.lower()


def _number(word: bytes) -> float | None:
    """The value of a finite number. "inf", "nan" and "1e999" are ordinary words."""
    if match := _DECIMAL.fullmatch(word):
        value = float(b"".join(match.groups(b"")))
        return value if math.isfinite(value) else None
    if match := _HEXADECIMAL.fullmatch(word):
        try:
            return float.fromhex(b"".join(match.groups(b"")).decode())
        except OverflowError:
            return None
    return 0.0 if _BARE_POINT.fullmatch(word) else None
