"""Spreading work: over threads here, or with Dask over many machines."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Protocol, TypeVar

from canonset.executors.ordering import cores, in_order

if TYPE_CHECKING:
    from canonset.runtime import Runtime

__all__ = ["Executor", "cores", "in_order"]

_R = TypeVar("_R")


class Executor(Protocol):
    """Whoever does a job's work: a `Runtime` on this machine, or a `Cluster` of them."""

    def width(self) -> int:
        """How many calls at a time keep it busy."""

    def call(self, work: Callable[["Runtime"], _R], near: Hashable = None) -> _R:
        """`work` must pickle, and use no file. Calls that are `near` the same thing go where the
        earlier ones went."""
