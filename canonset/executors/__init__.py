"""Spreading tasks over this machine's threads, or with Dask over many machines."""

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from canonset.runtime import Runtime


_T = TypeVar("_T")
_R = TypeVar("_R")

_WINDOW = 16
_MOST_THREADS = 4096


class Executor(Protocol):
    """Gives an operation's work a `Runtime`: `LocalExecutor` here, or `Cluster` elsewhere."""

    def width(self) -> int:
        """The number of calls at a time that keeps the executor busy."""

    def call(self, work: Callable[["Runtime"], _R], near: Hashable = None) -> _R:
        """Return `work(runtime)`. It may run elsewhere, so it must pickle and open no local file.

        Calls with the same `near` go to the same machine where possible, since it is warm for them.
        """


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(
    work: Callable[[_T], _R],
    items: Iterable[_T],
    threads: int | Callable[[], int],
    window: float = _WINDOW,
) -> Iterator[_R]:
    """Like `map`, but on threads. Pass a function as `threads` if their number may change.

    An item is read only when a thread is about to be free for it. To bound memory, each thread
    may get only `window` results ahead of the slowest item.
    """
    width = threads if callable(threads) else lambda: threads
    executor = ThreadPoolExecutor(_MOST_THREADS)
    finished: SimpleQueue[object] = SimpleQueue()
    pending: deque[Future[_R]] = deque()
    running = 0
    try:
        for item in items:
            while pending and (pending[0].done() or len(pending) >= width() * window):
                yield pending.popleft().result()
            while running >= width() or not finished.empty():
                finished.get()
                running -= 1
                while pending and pending[0].done():
                    yield pending.popleft().result()
            pending.append(executor.submit(work, item))
            pending[-1].add_done_callback(finished.put)
            running += 1
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
