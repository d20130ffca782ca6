"""Whether a result agrees with the reference's, by the rules of EvalPlus 0.3.1."""

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

FLOAT_TOLERANCE = 1e-6  # for floats, in a problem that gives no tolerance of its own
_RELATIVE_TOLERANCE = 1e-7


def _is_root(given: list[Any], actual: Any, atol: float) -> bool:
    return abs(sum(c * math.pow(actual, power) for power, c in enumerate(given[0]))) <= atol


def _is_pyramid_area(given: list[Any], actual: Any, atol: float) -> bool:
    """Take the second argument as the pyramid's height, where the reference takes its slant."""
    edge, height = given
    slant = math.sqrt((edge / 2) ** 2 + height**2)
    return bool(abs(actual - round(edge**2 + 2 * edge * slant)) <= atol)


def _is_padded_distance(given: list[Any], actual: Any, atol: float) -> bool:
    """Line the numbers up on the right, where the reference lines them up on the left."""
    pairs = zip_longest(*(reversed(str(number)) for number in given), fillvalue="0")
    return bool(actual == sum(abs(int(one) - int(other)) for one, other in pairs))


# Results that are right although the reference gives another.
_ALSO_RIGHT: dict[str, Callable[[list[Any], Any, float], bool]] = {
    "root": _is_root,
    "pyramid-area": _is_pyramid_area,
    "padded-distance": _is_padded_distance,
    "or-zero": lambda given, actual, atol: actual == 0,
    "anything": lambda given, actual, atol: True,
}
# For "set" and "not-none", the guest has already reduced each result to what counts.
COMPARISONS = ("equal", "set", "not-none", *_ALSO_RIGHT)


def agrees(compare: str, given: list[Any], actual: Any, expected: Any, atol: float) -> bool:
    if compare != "root" and (actual == expected or (atol and _is_close(actual, expected, atol))):
        return True
    try:
        return compare in _ALSO_RIGHT and _ALSO_RIGHT[compare](given, actual, atol)
    except (TypeError, ValueError, OverflowError):
        return False


def is_floats(value: object) -> bool:
    items = value if isinstance(value, list | tuple) and value else [value]
    return all(isinstance(item, float) for item in items)


def _is_close(actual: Any, expected: Any, atol: float) -> bool:
    """Like `numpy.allclose`, for two values of the same type and shape."""
    if type(actual) is not type(expected):
        return False
    pairs = [(actual, expected)]
    while pairs:
        one, other = pairs.pop()
        if isinstance(one, list | tuple) and isinstance(other, list | tuple):
            if len(one) != len(other):
                return False
            pairs += zip(one, other, strict=True)
        elif not _is_near(one, other, atol):
            return False
    return True


def _is_near(one: Any, other: Any, atol: float) -> bool:
    if not all(isinstance(number, int | float | complex) for number in (one, other)):
        return False
    try:
        return bool(
            one == other or abs(one - other) <= atol + _RELATIVE_TOLERANCE * abs(other) < math.inf
        )
    except OverflowError:
        return False
