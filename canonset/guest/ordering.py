"""Puts tests in an order: "written", "reversed", or "shuffled-N" for any seed N."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import Callable, Sequence, TypeVar

_T = TypeVar("_T")


def arranged(tests: Sequence[_T], order: str, id_of: Callable[[_T], str] = str) -> list[_T]:
    """Reorder tests. A shuffle keeps each folder, file and class together, to set it up once."""
    if order.startswith("shuffled"):
        return sorted(tests, key=lambda test: _sort_key(id_of(test), order))
    return list(reversed(tests) if order == "reversed" else tests)


def _sort_key(test: str, order: str) -> list[bytes]:
    """Return a hash for each scope that holds the test, and one for the test itself."""
    ends = [boundary.start() for boundary in re.finditer(r"/|::|\[|\Z", test)]
    return [sha256(ascii((order, test[:end])).encode()).digest() for end in ends]
