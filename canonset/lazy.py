"""A cached property that takes no lock."""

import contextlib
import functools
from typing import TypeVar

_T = TypeVar("_T")


class lazy(functools.cached_property[_T]):
    """Like `functools.cached_property` from Python 3.12 on: two threads may both compute it.

    In Python 3.11, one lock covers all instances. A task that waits for its environment would then
    stop every other task, and a fork could inherit the lock while it is held.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.lock = contextlib.nullcontext()
