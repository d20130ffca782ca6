"""Writes a request's files. The host has already checked their paths."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import stat
import time
from typing import BinaryIO, Iterable

from . import layout
from .protocol import FileEntry
from .wire import read_exactly

_CHUNK = 1 << 20


def just_now() -> int:
    return int(time.time()) - 1  # The kernel's clock for files lags, and new files must be newer.


def unpack(entries: Iterable[FileEntry], body: BinaryIO, root: str, now: int) -> bool:
    """Write the entries, and return whether they fit. All of `body` is read either way.

    All files get the modification time `now`. Otherwise the tree's size would decide which of two
    files is newer, and so what a tool such as make does.
    """
    folders = {root}
    fits = True
    for name, mode, size in entries:
        chunks = (read_exactly(body.read, min(_CHUNK, size - n)) for n in range(0, size, _CHUNK))
        try:
            if fits:
                _write(f"{root}/{name}", mode, chunks, folders)
                os.utime(f"{root}/{name}", (now, now), follow_symlinks=False)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            fits = False
        for _ in chunks:
            pass
    return fits


def _write(path: str, mode: str, chunks: Iterable[bytes], folders: set[str]) -> None:
    folder = os.path.dirname(path)
    if folder not in folders:
        os.makedirs(folder, exist_ok=True)
        folders.add(folder)
    if mode == "link":
        os.symlink(b"".join(chunks), path)
        return
    permissions = 0o755 if mode == "executable" else 0o644
    handle = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions)
    try:
        for chunk in chunks:
            write_all(handle, chunk)
    finally:
        os.close(handle)


def write_all(handle: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(handle, view) :]


def seals(names: list[str]) -> dict[str, object]:
    """Return a fingerprint of each file. Any write to the file, or its replacement, changes it."""
    found: dict[str, object] = dict.fromkeys(names)
    for name in names:
        with contextlib.suppress(OSError):
            status = os.lstat(f"{layout.TREE}/{name}")
            found[name] = status.st_ino, status.st_ctime_ns, status.st_size
    return found


def empty(folder: str, keep: str = "") -> None:
    for name in set(os.listdir(folder)) - {keep}:
        path = f"{folder}/{name}"
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)
