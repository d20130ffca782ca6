"""Naming the process that made a thing, so that a later one can tell that it was left behind."""

import contextlib
import functools
import os
import sys
import zlib


def this_process() -> str:
    return f"{_place()}-{os.getpid()}"


def is_gone(owner: str) -> bool:
    """False if that cannot be known, as for a process of another machine."""
    place, _, pid = owner.partition("-")
    if place != _place() or not pid.isdecimal() or sys.platform == "win32":
        return False
    try:
        os.kill(int(pid), 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


@functools.cache
def _place() -> str:
    """The same wherever a process id means the same."""
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    with contextlib.suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(os.fsencode(name)):08x}"
