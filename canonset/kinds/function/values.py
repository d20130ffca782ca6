"""JSON for a problem's values. NaN, the infinities and very long integers are allowed."""

import json
import sys
from typing import Any

from pydantic_core import from_json, to_json

from canonset.kinds.function.compare import keeping_repeats

_MOST_DIGITS = 100_000  # Python's own limit is 4,300, since the work is quadratic.
_SHOWN = 200

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def spell(value: object) -> str:
    """A much quicker `encode`. Its output may change between releases, so never hash it."""
    try:
        return to_json(value).decode()
    except ValueError:  # a lone surrogate, or great depth
        return encode(value)


def decode(text: str | bytes, strictly: bool = False) -> Any:
    """`strictly` tells a dict with a repeated key apart. Raises ValueError or RecursionError."""
    if not strictly:
        try:
            return from_json(text, cache_strings="keys")
        except (ValueError, TypeError):
            pass  # The slower parser reads more, such as lone surrogates, and words the errors.
    options: dict[str, Any] = {"object_pairs_hook": keeping_repeats} if strictly else {}
    try:
        return json.loads(text, **options)
    except ValueError as error:
        if not allow_long_integers(error):
            raise
        return json.loads(text, **options)


def allow_long_integers(error: ValueError) -> bool:
    """Raise Python's limit on digits if that caused `error`. Returns whether it was raised."""
    if "integer string" not in str(error) or not 0 < sys.get_int_max_str_digits() < _MOST_DIGITS:
        return False
    sys.set_int_max_str_digits(_MOST_DIGITS)
    return True


def shown(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."
