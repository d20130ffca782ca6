"""Sharing work among threads: spreading runs over the cores, and making each thing only once."""

import copy
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar, cast

from canonset.errors import MachineError

_T = TypeVar("_T")
_R = TypeVar("_R")

_NAME = "canonset-run"
_RETRY_SECONDS = 30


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


class OnceCache:
    """A cache in which one thread makes each value while the others wait for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: dict[Hashable, Future[Any]] = {}
        self._retry_at: dict[Hashable, float] = {}

    def get(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Return the value for `key`. If `make` fails, its error is cached for a while."""
        mine: Future[_T] = Future()
        with self._lock:
            if self._retry_at.get(key, math.inf) < time.monotonic():
                del self._known[key], self._retry_at[key]
            future = self._known.setdefault(key, mine)
        if future is mine:
            started = time.monotonic()
            try:
                mine.set_result(make())
            except Exception as error:
                # An index or an engine may recover, but retries get at most a tenth of the time.
                now = time.monotonic()
                self._retry_at[key] = now + max(_RETRY_SECONDS, 10 * (now - started))
                mine.set_exception(error)
            except BaseException as interruption:  # Ctrl-C says nothing about the value.
                del self._known[key]
                mine.set_exception(interruption)
                raise
        if not isinstance(future.exception(), Exception | None):
            return self.get(key, make)  # The thread that was making it was interrupted.
        if isinstance(failure := future.exception(), MachineError):
            raise copy.copy(failure)  # Raising the same object would grow its traceback.
        return cast(_T, future.result())


class RecentCache(Generic[_T]):
    """Keeps the values that were used last. Two threads may both make one that is missing."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, _T] = {}

    def get(self, key: Hashable, make: Callable[[], _T]) -> _T:
        value = self._values.pop(key, None)
        self._values[key] = value = make() if value is None else value
        for oldest in list(self._values)[: -self._size]:
            self._values.pop(oldest, None)
        return value
