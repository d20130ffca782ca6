"""Tests in another order: "written", "reversed", or "shuffled-N" for any seed N."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import Callable, Sequence, TypeVar

_T = TypeVar("_T")


def arranged(tests: Sequence[_T], order: str, id_of: Callable[[_T], str] = str) -> list[_T]:
    """A shuffle keeps each folder, file and class together, so none is set up twice."""
    if order.startswith("shuffled"):
        return sorted(tests, key=lambda test: _lots(id_of(test), order))
    return list(reversed(tests) if order == "reversed" else tests)


def _lots(test: str, order: str) -> list[bytes]:
    """One for each scope that holds the test, and one for itself."""
    ends = [boundary.start() for boundary in re.finditer(r"/|::|\[|\Z", test)]
    return [sha256(ascii((order, test[:end])).encode()).digest() for end in ends]
