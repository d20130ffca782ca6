"""Isolation without namespaces: a task runs as another user, and its files are wiped afterwards."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from . import events, files, layout, linux
from .isolation import Isolation
from .protocol import RunLimits, WorkerRequest

# Tables of kernel objects that outlive their process. Each has one line of headings.
_TABLES = ("net/tcp", "net/tcp6", "net/unix", "sysvipc/msg", "sysvipc/sem", "sysvipc/shm")


class Container(Isolation):
    """Isolates runs in a container that holds nothing but the worker."""

    def __init__(self) -> None:
        self._provide_folders()
        self._clean = _traces()

    def fork(self) -> int:
        return os.fork()

    def enter(self) -> None:
        linux.prctl(linux.SET_SUBREAPER, 1)

    def prepare(self, request: WorkerRequest) -> None:
        events.make_pipe()
        os.chmod(layout.EVENTS, 0o622)

    def _provide_folders(self) -> None:
        for link, folder in layout.CONTAINER_LINKS.items():
            if os.path.realpath(link) != folder:
                raise OSError(f"{link} must not be a volume of the image")
            os.mkdir(folder)
            os.chown(folder, layout.UID, layout.UID)
            os.chmod(folder, layout.DISK[link])

    @contextlib.contextmanager
    def as_task(self) -> Iterator[None]:
        os.setegid(layout.UID)
        os.seteuid(layout.UID)
        try:
            yield
        finally:
            os.seteuid(0)
            os.setegid(0)

    def restrict(self) -> None:
        """The engine has done so for the whole container."""

    def confine(self, limits: RunLimits) -> None:
        os.setgroups([])
        os.setgid(layout.UID)
        os.setuid(layout.UID)  # This clears the capabilities too.
        linux.prctl(linux.SET_NO_NEW_PRIVILEGES, 1)
        linux.prctl(linux.SET_DUMPABLE, 1)  # Give the task its own /proc/self back.

    def clean(self) -> bool:
        try:
            files.empty("/tmp")
            files.empty(layout.SHARED_MEMORY)
            self._provide_folders()
        except (OSError, RecursionError):
            return False
        return _traces() == self._clean


class ExportContainer(Container):
    """Isolates runs in another harness's container, whose own processes and files must survive."""

    def prepare(self, request: WorkerRequest) -> None:
        files.empty(layout.TREE, keep=".git")
        files.empty(layout.HOME)
        for folder in (layout.TREE, layout.HOME):
            os.chown(folder, layout.UID, layout.UID)
            os.chmod(folder, 0o755)
        os.makedirs(layout.RUN, exist_ok=True)
        super().prepare(request)

    def _provide_folders(self) -> None:
        """The image has them already, on its one disk."""

    def clean(self) -> bool:
        return False  # Each worker serves one request.

    def processes(self) -> list[str]:
        pids = []
        for pid in super().processes():
            with contextlib.suppress(OSError):
                if os.stat(f"/proc/{pid}").st_uid == layout.UID:
                    pids.append(pid)
        return pids

    def kill_processes(self) -> None:
        os.setresuid(layout.UID, layout.UID, 0)  # The signal then reaches only the task's user.
        try:
            super().kill_processes()
        finally:
            os.setresuid(0, 0, 0)


def _traces() -> list[object]:
    """List what an unprivileged process can leave behind, other than files."""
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
