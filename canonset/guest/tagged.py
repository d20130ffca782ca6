"""Python values as JSON that keeps their types, so that a tuple is never taken for a list.

Lists, strings, floats and the like stand for themselves. Any other value is an object whose one key
names its type, such as `{"tuple": [1, 2]}`.
"""

from __future__ import annotations

import contextlib
import json
import numbers
from hashlib import sha256
from typing import Any, Callable

_LARGEST = 1 << 4096  # A larger integer is written in hexadecimal, which takes linear time.
_PIECE = 4096
_AS_THEY_ARE = frozenset({type(None), bool, float, str})
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_READERS: dict[str, Callable[[Any], object]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "int": lambda digits: int(digits, 16),
    "complex": lambda parts: complex(*parts),
    "bytes": bytes.fromhex,
}


def dumps(value: object) -> str:
    return _dumps(tag(value))


def loads(text: str) -> Any:
    """Raises ValueError or RecursionError if the text is not as `dumps` writes it."""
    try:
        return json.loads(text, object_hook=_untag)
    except (KeyError, TypeError, OverflowError) as error:
        raise ValueError(f"not a tagged value: {error}") from None


def fingerprint(value: object) -> str:
    """A digest that two values share if they are equal, as 1 and 1.0 are."""
    if not isinstance(value, list):
        return sha256(_dumps(tag(value, canonical=True)).encode()).hexdigest()
    digest = sha256(b"list")
    for start in range(0, len(value), _PIECE):  # A copy of the whole might not fit in memory.
        digest.update(_dumps(_tag_each(value[start : start + _PIECE], canonical=True)).encode())
    return digest.hexdigest()


def tag(value: Any, canonical: bool = False) -> Any:
    """The value as JSON data. With `canonical`, equal values give the same data."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (list, tuple)):
        items = _tag_each(value, canonical)
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, (int, float)):
        if canonical and (isinstance(value, int) or value.is_integer()):
            value = int(value)
        return {"int": hex(value)} if isinstance(value, int) and abs(value) > _LARGEST else value
    if isinstance(value, dict):
        pairs = [[tag(key, canonical), tag(item, canonical)] for key, item in value.items()]
        return {"dict": sorted(pairs, key=repr) if canonical else pairs}
    if isinstance(value, (set, frozenset, type({}.keys()), type({}.items()))):
        members = _tag_each(value, canonical)
        if canonical:
            return {"set": sorted(members, key=repr)}
        return {"frozenset" if isinstance(value, frozenset) else "set": members}
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": value.hex()}
    if type(value).__module__ == "numpy":
        return tag(value.tolist(), canonical)
    if isinstance(value, complex) and (value.imag or not canonical):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, numbers.Number):
        # A Fraction or a Decimal counts as the built-in number that it equals, if there is one.
        real: Any = value.real  # type: ignore[attr-defined]
        for kind in (float, int):
            if kind(real) == real:
                return tag(kind(real), canonical)
    raise TypeError(f"a {type(value).__name__} is not plain data")


def _tag_each(items: Any, canonical: bool) -> list[Any]:
    """Most long lists hold one simple type, and are checked here without a loop in Python."""
    kinds = set(map(type, items))
    if canonical and float in kinds and kinds <= {int, float}:
        with contextlib.suppress(ValueError, OverflowError):  # from NaN or an infinity
            whole = list(map(int, items))
            if whole == list(items):
                items, kinds = whole, {int}
    if kinds == {int}:
        is_simple = min(items) >= -_LARGEST and max(items) <= _LARGEST
    else:
        is_simple = kinds <= ({str} if canonical else _AS_THEY_ARE)
    return list(items) if is_simple else [tag(item, canonical) for item in items]


def _untag(data: dict[str, Any]) -> object:
    [(kind, content)] = data.items()
    return _READERS[kind](content)
