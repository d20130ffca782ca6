"""The executor that does its work on this machine."""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from canonset.runtime import Runtime

_R = TypeVar("_R")


class LocalExecutor(NamedTuple):
    """Does each call's work in the calling thread, on one runtime."""

    runtime: Runtime

    def width(self) -> int:
        # One task more than there are cores keeps them busy while another is read or recorded.
        return self.runtime.jobs + 1

    def call(self, work: Callable[[Runtime], _R], near: Hashable = None) -> _R:
        return work(self.runtime)
