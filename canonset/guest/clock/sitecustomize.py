"""Importing this sets the wall clock and files' timestamps ahead.

A time namespace cannot do that. Clocks that measure durations stay as they are.
"""

from __future__ import annotations

import ctypes
import datetime
import gc
import os
import time
from typing import Any, Callable

_SECONDS = int(os.environ.get("CANONSET_SECONDS_AHEAD", "0"))
_NANOSECONDS = _SECONDS * 10**9


class _Builtin:
    """Wraps a function so that, like a built-in, it does not become a method inside a class."""

    def __init__(self, real: Any, change: Callable[..., Any]) -> None:
        self._real, self._change = real, change
        self.__name__, self.__module__ = real.__name__, real.__module__

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._change(self._real, *arguments, **named)

    def __reduce__(self) -> str:
        return str(self.__name__)


def _replace(module: Any, names: str, change: Callable[..., Any]) -> None:
    for name in names.split():
        real = getattr(module, name)
        setattr(module, name, _Builtin(real, change))
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if real in able:
                able.add(getattr(module, name))


def _set_on_builtin_type(kind: type, name: str, value: object) -> None:
    """Patch the type itself, because a subclass would be visible in `repr`, `type` and pickles."""
    gc.get_referents(vars(kind))[0][name] = value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


def _later(real: Any, *arguments: Any, **named: Any) -> os.stat_result:
    fields, others = real(*arguments, **named).__reduce__()[1]
    for name in ("st_atime", "st_mtime", "st_ctime"):
        others[name] += _SECONDS
        others[f"{name}_ns"] += _NANOSECONDS
    return os.stat_result((*fields[:7], *(whole + _SECONDS for whole in fields[7:])), others)


def _earlier(real: Any, path: Any, times: Any = None, **named: Any) -> None:
    if "ns" in named:
        named["ns"] = tuple(moment - _NANOSECONDS for moment in named["ns"])
    real(path, times and tuple(moment - _SECONDS for moment in times), **named)


def _now(real: Callable[[], float] = time.time) -> float:
    return real() + _SECONDS


def _shift_time() -> None:
    local = time.localtime

    def by_clock(ahead: int) -> Callable[..., Any]:
        return lambda real, clock: real(clock) + ahead * (clock == time.CLOCK_REALTIME)

    _replace(time, "time", lambda real: real() + _SECONDS)
    _replace(time, "clock_gettime", by_clock(_SECONDS))
    if hasattr(time, "time_ns"):  # Python 3.6 lacks these two.
        _replace(time, "time_ns", lambda real: real() + _NANOSECONDS)
        _replace(time, "clock_gettime_ns", by_clock(_NANOSECONDS))
    _replace(
        time, "gmtime localtime ctime", lambda real, at=None: real(_now() if at is None else at)
    )
    _replace(time, "asctime", lambda real, at=None: real(at or local(_now())))
    _replace(time, "strftime", lambda real, form, at=None: real(form, at or local(_now())))


def _shift_dates() -> None:
    """Patch `date` and `datetime`, which read the system's clock without going through `time`."""

    def now(kind: Any, tz: Any = None) -> Any:
        return kind.fromtimestamp(_now(), tz)

    def utcnow(kind: Any) -> Any:
        return kind.now(datetime.timezone.utc).replace(tzinfo=None)

    def today(kind: Any) -> Any:
        return kind.fromtimestamp(time.time())

    _set_on_builtin_type(datetime.datetime, "now", classmethod(now))
    _set_on_builtin_type(datetime.datetime, "utcnow", classmethod(utcnow))
    _set_on_builtin_type(datetime.date, "today", classmethod(today))


def _shift_files() -> None:
    stat = os.DirEntry.stat
    _set_on_builtin_type(os.DirEntry, "stat", lambda entry, **how: _later(stat, entry, **how))
    _replace(os, "stat lstat fstat", _later)
    _replace(os, "utime", _earlier)


if _SECONDS:
    _shift_time()
    _shift_dates()
    _shift_files()
