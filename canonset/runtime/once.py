"""Making each expensive thing only once."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from canonset.errors import MachineError

_T = TypeVar("_T")

_RETRY_SECONDS = 30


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
            except BaseException as error:
                # An index or an engine may recover, but retries get at most a tenth of the time.
                now = time.monotonic()
                self._retry_at[key] = now + max(_RETRY_SECONDS, 10 * (now - started))
                mine.set_exception(error)
        if isinstance(failure := future.exception(), MachineError):
            raise MachineError(str(failure))  # Raising the same object would grow its traceback.
        return cast(_T, future.result())
