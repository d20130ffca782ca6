"""Native isolation: each run gets namespaces of its own, which vanish with it."""

from __future__ import annotations

import contextlib
import os
import re
import resource
import socket
from typing import ContextManager

from . import events, landlock, layout, linux, network, seccomp
from .isolation import Isolation
from .protocol import RunLimits, WorkerRequest


class Namespaces(Isolation):
    """Isolates runs with Linux namespaces."""

    def __init__(self, online: bool, toolchain: list[str]) -> None:
        self._online = online
        self._toolchain = toolchain
        self._has_landlock = landlock.is_available()
        self._filter = seccomp.build()
        self._is_restricted = False
        # Older kernels count a user's processes across the whole machine.
        version = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        self._counts_by_namespace = version >= (5, 14)

    def fork(self) -> int:
        # The child is process 1 of the run: the task cannot signal it, and nothing outlives it.
        namespaces = linux.NEW_MOUNT | linux.NEW_PID | linux.NEW_IPC | linux.NEW_UTS
        return linux.fork_into_user_namespace(namespaces | (0 if self._online else linux.NEW_NET))

    def enter(self) -> None:
        linux.mount_proc()
        socket.sethostname(layout.USER)
        if not self._online:
            network.raise_loopback()

    def prepare(self, request: WorkerRequest) -> None:
        linux.mount("devpts", "/dev/pts", "devpts", linux.NO_SUID, "newinstance,ptmxmode=666")
        linux.mount_tmpfs(layout.RUN, "mode=755")
        events.make_pipe()
        _make_read_only(layout.RUN)
        self._enter_new_root(request["limits"]["disk_mb"])

    def _enter_new_root(self, megabytes: int) -> None:
        """Make the run's disk its root, so that the writable folders are all on one mount."""
        root = layout.NEXT_ROOT
        size = f"size={megabytes}m,nr_inodes={megabytes * layout.FILES_PER_MB}"
        linux.mount_tmpfs(root, f"{size},mode=555")
        _mirror("", root)
        linux.mount_tmpfs(root + layout.SHARED_MEMORY, f"{size},mode=1777")
        if not self._has_landlock:
            # Only a read-only mount can protect the root, so each folder needs its own mount.
            for folder in layout.DISK:
                _bind(root + folder, root + folder)
        for path in self._toolchain:
            if path.startswith(tuple(f"{folder}/" for folder in layout.WRITABLE)):
                _bind(path, root + path)
            elif path in layout.WRITABLE:
                raise OSError(f"the toolchain must not be installed directly in {path}")
        if not self._has_landlock:
            _make_read_only(root)
        os.chroot(root)
        os.chdir(layout.GUEST)

    def as_task(self) -> ContextManager[None]:
        return contextlib.nullcontext()

    def restrict(self) -> None:
        if self._is_restricted:
            return
        if self._has_landlock:
            # The task owns the root, so a mode alone would not keep it from writing there.
            # Each mount of the toolchain is read-only, unless this run is building it.
            landlock.allow_changes_in([*layout.WRITABLE, *filter(os.path.isdir, self._toolchain)])
        linux.empty_bounding_set()
        seccomp.install(self._filter)
        self._is_restricted = True

    def confine(self, limits: RunLimits) -> None:
        if self._counts_by_namespace:
            most = limits["processes"] + 1  # The watcher counts too.
            hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
            most = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
        self.restrict()
        linux.drop_capabilities()

    def clean(self) -> bool:
        return True


def _mirror(folder: str, root: str) -> None:
    """Mount a folder's entries under the new root, but make the writable folders afresh."""
    for path in (f"{folder}/{name}" for name in os.listdir(folder or "/")):
        if path in layout.DISK:
            os.mkdir(root + path)
            os.chmod(root + path, layout.DISK[path])
        elif any(writable.startswith(f"{path}/") for writable in layout.DISK):
            os.mkdir(root + path, 0o555)
            _mirror(path, root)
        elif os.path.islink(path):
            os.symlink(os.readlink(path), root + path)
        elif path != root:
            _bind(path, root + path)


def _bind(source: str, target: str) -> None:
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        open(target, "wb").close()
    linux.mount(source, target, flags=linux.BIND | linux.RECURSIVE)


def _make_read_only(mount: str) -> None:
    flags = linux.REMOUNT | linux.BIND | linux.READ_ONLY | linux.NO_SUID | linux.NO_DEV
    linux.mount("", mount, flags=flags)
