"""A cached property that takes no lock."""

import functools
from typing import TYPE_CHECKING, TypeVar

_T = TypeVar("_T")


class lazy(functools.cached_property[_T]):
    """Like `functools.cached_property` from Python 3.12 on: two threads may both compute it.

    In Python 3.11, one lock covers all instances. A task that waits for its environment would then
    stop every other task, and a fork could inherit the lock while it is held.
    """

    if not TYPE_CHECKING:  # The types are those of the method that this replaces.

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
