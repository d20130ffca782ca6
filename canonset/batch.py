"""Doing many things at once, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")

_WINDOW = 16  # results a thread may get ahead of the slowest item


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(work: Callable[[_T], _R], items: Iterable[_T], threads: int) -> Iterator[_R]:
    """`map`, on threads. It takes an item only when a thread is about to be free for it."""
    executor = ThreadPoolExecutor(threads)
    pending: deque[Future[_R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            unfinished = [future for future in pending if not future.done()]
            if len(unfinished) > threads:
                wait(unfinished, return_when=FIRST_COMPLETED)
            while pending and (pending[0].done() or len(pending) >= threads * _WINDOW):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
