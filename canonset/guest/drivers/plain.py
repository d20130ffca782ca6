"""Converts a candidate's results to plain data, so that none of its methods runs in a test."""

from __future__ import annotations

import array
import collections
import datetime
import decimal
import fractions
import re
from typing import Any, Callable, Iterator

# Types are compared by identity, since a metaclass can make `==` and `in` say anything.
_WHOLE = (
    *(type(None), bool, int, float, complex, str, bytes, bytearray, range, re.Match, array.array),
    *(decimal.Decimal, datetime.date, datetime.time, datetime.datetime, datetime.timedelta),
)
_AS_THEY_ARE = frozenset(map(id, _WHOLE))
# The base class's method reads the value, whatever a subclass overrides.
_SCALARS: dict[type, Callable[[Any], object]] = {
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
}
_COLLECTIONS: tuple[Any, ...] = (list, tuple, set, frozenset, collections.deque)
_VIEWS = frozenset(type(view) for view in ({}.keys(), {}.values(), {}.items()))  # type: ignore[var-annotated]


class NotPlainError(TypeError):
    """A value cannot be converted to plain data."""


def plain(value: Any) -> Any:
    kind = type(value)
    if id(kind) in _AS_THEY_ARE:
        return value
    bases = set(map(id, type.mro(kind)))
    for base, read in _SCALARS.items():
        if id(base) in bases:
            return read(value)
    for base in _COLLECTIONS:
        if id(base) in bases:
            return base(map(plain, base.__iter__(value)))
    if kind is fractions.Fraction:
        return kind(plain(value.numerator), plain(value.denominator))
    if id(dict) in bases:
        items = value.items() if kind is collections.OrderedDict else dict.items(value)
        return {plain(key): plain(item) for key, item in items}
    if kind in _VIEWS:
        return list(map(plain, value))
    if isinstance(value, Iterator):
        return map(plain, value)
    if kind.__module__ == "numpy":
        return plain(value.tolist())
    raise NotPlainError(f"a {kind.__name__} is not plain data")


def guarded(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *arguments, **named: plain(function(*arguments, **named))
