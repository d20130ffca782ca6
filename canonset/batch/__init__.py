"""Spreading work: over threads here, or with Dask over many machines."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Protocol, TypeVar

from canonset.batch.ordering import cores, in_order

if TYPE_CHECKING:
    from canonset.environments.lab import Lab

__all__ = ["Crew", "cores", "in_order"]

_R = TypeVar("_R")


class Crew(Protocol):
    """Whoever does a job's work: a `Lab` on this machine, or a `Cluster` of them."""

    def width(self) -> int:
        """How many calls at a time keep it busy."""

    def call(self, work: Callable[["Lab"], _R], near: Hashable = None) -> _R:
        """`work` must pickle, and use no file. Calls that are `near` the same thing go where the
        earlier ones went."""
