"""Spreading tasks over this machine's threads, or with Dask over many machines."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Protocol, TypeVar

from canonset.executors.ordering import cores, in_order

if TYPE_CHECKING:
    from canonset.runtime import Runtime

__all__ = ["Executor", "cores", "in_order"]

_R = TypeVar("_R")


class Executor(Protocol):
    """Gives an operation's work a `Runtime`: `LocalExecutor` here, or `Cluster` elsewhere."""

    def width(self) -> int:
        """The number of calls at a time that keeps the executor busy."""

    def call(self, work: Callable[["Runtime"], _R], near: Hashable = None) -> _R:
        """Return `work(runtime)`. It may run elsewhere, so it must pickle and open no local file.

        Calls with the same `near` go to the same machine where possible, since it is warm for them.
        """
