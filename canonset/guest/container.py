"""Isolation inside a container, which refuses new namespaces: another user, and a wipe after."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from . import files, layout, linux
from .wire import Header

# Tables of kernel objects that outlive their process. Each has one line of headings.
_TABLES = ("net/tcp", "net/tcp6", "net/unix", "sysvipc/msg", "sysvipc/sem", "sysvipc/shm")


class Container:
    def __init__(self) -> None:
        self._clean = _traces()

    def fork(self) -> int:
        return os.fork()

    def enter(self) -> None:
        linux.prctl(linux.SET_SUBREAPER, 1)

    def prepare(self, request: Header) -> None:
        for folder in (layout.TREE, layout.HOME):
            os.chown(folder, layout.UID, layout.UID)
            os.chmod(folder, 0o755)

    @contextlib.contextmanager
    def as_task(self) -> Iterator[None]:
        os.setegid(layout.UID)
        os.seteuid(layout.UID)
        try:
            yield
        finally:
            os.seteuid(0)
            os.setegid(0)

    def confine(self, limits: Header) -> None:
        os.setgroups([])
        os.setgid(layout.UID)
        os.setuid(layout.UID)  # This clears the capabilities too.
        linux.prctl(linux.SET_NO_NEW_PRIVILEGES, 1)
        linux.prctl(linux.SET_DUMPABLE, 1)  # Give the task its own /proc/self back.

    def clean(self) -> bool:
        try:
            for folder in layout.WRITABLE:
                files.empty(folder)
        except (OSError, RecursionError):
            return False
        return _traces() == self._clean


def _traces() -> list[object]:
    """Whatever else an unprivileged process can leave behind."""
    traces: list[object] = []
    for table in _TABLES:
        with contextlib.suppress(OSError), open(f"/proc/{table}", "rb") as file:
            traces.append(file.readlines()[1:])
    with contextlib.suppress(OSError):
        traces.append(os.listdir("/dev/mqueue"))
    for folder in layout.WRITABLE:
        with contextlib.suppress(OSError):
            traces.append(os.listxattr(folder))
    return traces
