"""When two values count as the same answer. This file depends on nothing, so it can be copied.

- A boolean equals only the same boolean, and None only None.
- Two integers must be equal, however large, unless `exact_integers` is off.
- Other numbers may differ by 1e-6, or by 1e-6 of the larger one.
- NaN equals NaN, and an infinity equals the infinity of the same sign.
- Lists and tuples are alike, and compare item by item.
- Dicts compare by key. An int key matches its JSON spelling, so 1 matches "1".
- A set equals only a set with exactly the same members. It has no order, so it is no list.
- Strings compare exactly, and so do bytes. Any other type, a subclass included, equals nothing.
"""

from typing import Any

_PARTS = 1_000_000  # The tolerance is one of these.
_NUMBERS = (int, float)
_SEQUENCES = (list, tuple)
_SETS = (set, frozenset)
_EXACT = (str, bytes, bool, type(None))
_INFINITY = float("inf")


def equal(actual: object, expected: object, exact_integers: bool = True) -> bool:
    pairs: list[tuple[Any, Any]] = [(actual, expected)]  # A stack, so that depth has no limit.
    while pairs:
        one, other = pairs.pop()
        kind, other_kind = type(one), type(other)
        if kind in _NUMBERS and other_kind in _NUMBERS:
            exact = exact_integers and kind is other_kind is int
            same = one == other or (not exact and _close(one, other))
        elif kind in _SEQUENCES and other_kind in _SEQUENCES:
            same = len(one) == len(other)
            pairs += zip(one, other, strict=False)
        elif kind is other_kind is dict:
            mine, theirs = _by_spelling(one), _by_spelling(other)
            same = len(mine) == len(one) == len(other) and mine.keys() == theirs.keys()
            pairs += ((mine[key], theirs[key]) for key in mine if same)
        elif kind in _SETS and other_kind in _SETS:
            same = set(map(_tagged, one)) == set(map(_tagged, other))
        else:
            same = kind is other_kind and kind in _EXACT and one == other
        if not same:
            return False
    return True


def _close(one: float, other: float) -> bool:
    if one != one or other != other:
        return one != one and other != other
    if _INFINITY in (abs(one), abs(other)):
        return False
    if type(one) is type(other) is float:
        return abs(one - other) * _PARTS <= max(abs(one), abs(other), 1)
    # In whole numbers, since an integer may be too large for a float.
    (a, over_a), (b, over_b) = one.as_integer_ratio(), other.as_integer_ratio()
    a, b, unit = a * over_b, b * over_a, over_a * over_b
    return abs(a - b) * _PARTS <= max(abs(a), abs(b), unit)


def _by_spelling(mapping: dict[object, object]) -> dict[object, object]:
    return {_tagged(str(key) if type(key) is int else key): item for key, item in mapping.items()}


def _tagged(member: Any) -> object:
    """A hashable key that keeps True apart from 1, and makes other types equal nothing."""
    kind = type(member)
    if kind in _NUMBERS:
        return float, member if member == member else "nan"
    if kind is tuple or kind is frozenset:
        return kind, kind(map(_tagged, member))
    return (kind, member) if kind in _EXACT else object()


def keeping_repeats(pairs: list[tuple[str, object]]) -> object:
    """A JSON hook. {1: ..., "1": ...} repeats a key, and must not equal a dict with it once."""
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else object()
