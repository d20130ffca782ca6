"""Spreading one task's runs over the cores."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from canonset.errors import MachineError

_T = TypeVar("_T")
_R = TypeVar("_R")

_NAME = "canonset-run"


class NestableThreads:
    """A thread pool whose work may itself call `map` without deadlock."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, _NAME)

    def map(self, work: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
        try:
            pending = [(self._threads.submit(work, item), item) for item in items]
        except RuntimeError:
            raise MachineError("the run was stopped") from None
        # If every thread of the pool waited here, none would be left to do the work. So a thread
        # of the pool takes back each item that has not started, and does it itself.
        nested = threading.current_thread().name.startswith(_NAME)
        try:
            done = {future: work(item) for future, item in pending if nested and future.cancel()}
            return [done[future] if future in done else future.result() for future, _ in pending]
        finally:
            for future, _ in pending:
                future.cancel()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
