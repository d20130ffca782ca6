"""Tags that say which process made a draft or a container, so that leftovers can be removed."""

import contextlib
import functools
import os
import sys
import zlib


def this_process() -> str:
    return f"{_pid_namespace()}-{os.getpid()}"


def is_gone(tag: str) -> bool:
    """Whether the tagged process has ended. False if unknown, as on another machine."""
    namespace, _, pid = tag.partition("-")
    if namespace != _pid_namespace() or not pid.isdecimal() or sys.platform == "win32":
        return False
    try:
        os.kill(int(pid), 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


@functools.cache
def _pid_namespace() -> str:
    """A short hash of the host and the pid namespace, within which process ids are unique."""
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    with contextlib.suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(os.fsencode(name)):08x}"
