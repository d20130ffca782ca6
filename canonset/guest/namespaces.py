"""Native isolation: each run gets namespaces of its own, which vanish with it."""

from __future__ import annotations

import contextlib
import os
import re
import resource
import shutil
import socket
from typing import ContextManager

from . import layout, linux, network, seccomp
from .isolation import Isolation
from .protocol import RunLimits, WorkerRequest


class Namespaces(Isolation):
    """Isolates runs with Linux namespaces."""

    def __init__(self, online: bool, toolchain: list[str]) -> None:
        self._online = online
        self._covered = [path for path in toolchain if path.startswith(layout.WRITABLE)]
        self._filter = seccomp.build()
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
        covered = {path: os.open(path, os.O_PATH) for path in self._covered}
        megabytes = request["limits"]["disk_mb"]
        size = f"size={megabytes}m,nr_inodes={megabytes * layout.FILES_PER_MB}"
        for folder in layout.WRITABLE:
            mode = "755" if folder in (layout.TREE, layout.HOME) else "1777"
            linux.mount_tmpfs(folder, f"{size},mode={mode}")
        for path, handle in covered.items():
            _uncover(path, handle)
        linux.mount("devpts", "/dev/pts", "devpts", linux.NO_SUID, "newinstance,ptmxmode=666")
        if request["layered"]:
            _lay_tree_over_layer()
        linux.mount("tmpfs", layout.LAYER, "tmpfs", linux.READ_ONLY)

    def as_task(self) -> ContextManager[None]:
        return contextlib.nullcontext()

    def confine(self, limits: RunLimits) -> None:
        if self._counts_by_namespace:
            most = limits["processes"] + 1  # The watcher counts too.
            hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
            most = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
        linux.drop_capabilities()
        seccomp.install(self._filter)

    def clean(self) -> bool:
        return True


def _uncover(path: str, handle: int) -> None:
    """Mount again a part of the toolchain that a new writable folder has hidden."""
    source = f"/proc/self/fd/{handle}"
    if os.path.isdir(source):
        os.makedirs(path, exist_ok=True)
    elif not os.path.exists(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        open(path, "wb").close()
    linux.mount(source, path, flags=linux.BIND | linux.RECURSIVE)
    os.close(handle)


def _lay_tree_over_layer() -> None:
    upper, work = f"{layout.TREE}/upper", f"{layout.TREE}/work"
    os.mkdir(upper)
    os.mkdir(work)
    try:
        os.setxattr(work, "user.probe", b"")  # An overlay needs extended attributes.
        options = f"lowerdir={layout.LAYER},upperdir={upper},workdir={work},userxattr"
        linux.mount("overlay", layout.TREE, "overlay", linux.NO_SUID | linux.NO_DEV, options)
    except OSError:
        shutil.rmtree(upper)
        shutil.rmtree(work)
        shutil.copytree(layout.LAYER, layout.TREE, symlinks=True, dirs_exist_ok=True)
        os.chmod(layout.TREE, 0o755)
