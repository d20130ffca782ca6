"""Looks into values without running their code, and makes others that clearly differ from them."""

from __future__ import annotations

import collections
import contextlib
import datetime
import enum
import itertools
import numbers
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Iterable, Iterator

_MOST_PARTS = 300
_COLLECTIONS: tuple[Any, ...] = (list, tuple, set, frozenset, collections.deque)
_VARARGS = 0x04
WAYS = range(4)  # in which `varied` can change a value


def is_a(value: object, kinds: Any) -> bool:
    """Like `isinstance`, which would ask the value for its `__class__`."""
    return issubclass(type(value), kinds)


def attributes(value: object) -> dict[str, Any]:
    with contextlib.suppress(Exception):
        found: dict[str, Any] = object.__getattribute__(value, "__dict__")
        return found
    return {}


def parts(values: Iterable[object]) -> Iterator[Any]:
    """Yield these values and then what they hold, up to a limit."""
    queue, seen = list(values), set()
    for value in itertools.islice(queue, _MOST_PARTS):
        if id(value) not in seen:
            seen.add(id(value))
            yield value
            queue += itertools.islice(members(value), _MOST_PARTS)


def members(value: Any) -> Iterator[object]:
    if type(value) in (int, str, float) or is_a(value, (type, ModuleType, FunctionType)):
        return
    if is_a(value, dict):
        yield from dict.values(value)
        yield from dict.keys(value)
    for kind in _COLLECTIONS:
        if is_a(value, kind):
            yield from kind.__iter__(value)
    yield from attributes(value).values()
    for slot in method(type(value), "__slots__") or ():
        with contextlib.suppress(Exception):
            yield object.__getattribute__(value, slot)


def method(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def code_of(function: object) -> CodeType | None:
    """Return the code of a function, or of the one inside a partial method."""
    inner = attributes(function).get("func", function)
    return inner.__code__ if type(inner) is FunctionType else None


def positional(frame: FrameType) -> list[Any]:
    """Return the positional arguments of a call that has just begun."""
    code, known = frame.f_code, frame.f_locals
    found = [known.get(name) for name in code.co_varnames[: code.co_argcount]]
    if code.co_flags & _VARARGS:
        found += known.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount], ())
    return found


def is_empty(value: Any) -> bool:
    return is_a(value, (str, bytes, dict, *_COLLECTIONS)) and not len(value)


def varied(value: Any, way: int, position: int = 0) -> Any:
    """Return a different value of the same kind, or raise TypeError if the kind is not known.

    The ways differ in size, sign and truth, so that no tolerance or normalisation covers them all.
    A member's `position` counts too, so that the ratio and the order of two members change.
    """
    kind = type(value)
    if kind is bool:
        return not value
    if is_a(value, enum.Enum):
        return _another_member(value)
    if is_a(value, numbers.Number):
        step = (-1) ** position * (1009 + 12 * position)
        if value - value != 0:  # It is infinite.
            return step * way
        return (value + 1 + position, value * 3 + step, -value * 2 - step, kind(not value))[way]
    if kind in (str, bytes):
        text = ("zq 7", "Unrelated words, 90210!", "Q" * (len(value) + 1), "" if value else "4")[
            way
        ]
        return text if kind is str else text.encode()
    if is_a(value, (datetime.date, datetime.timedelta)):
        return value + datetime.timedelta(days=(1, 400, -4000, 45)[way], seconds=3671 * way)
    if kind in _COLLECTIONS or is_a(value, dict):
        return _varied_collection(value, way)
    if is_a(value, tuple) and hasattr(kind, "_make"):
        return kind._make(all_varied(value, way))
    raise TypeError(kind)


def _another_member(value: enum.Enum) -> enum.Enum:
    for member in type(value):
        if member is not value:
            return member
    raise TypeError(type(value))


def _varied_collection(value: Any, way: int) -> Any:
    if way == WAYS[-1] and value:
        return {} if is_a(value, dict) else type(value)()
    if is_a(value, dict):
        changed = dict(zip(value, all_varied(value.values(), way)))
        return {**changed, "zq 7": 1009} if way or not value else changed
    return type(value)(all_varied(value, way) + [1009] * (way or not value))


def all_varied(values: Iterable[object], way: int) -> list[Any]:
    found = []
    for position, value in enumerate(values):
        try:
            found.append(varied(value, way, position))
        except TypeError:
            found.append(varied(position, way))
    return found
