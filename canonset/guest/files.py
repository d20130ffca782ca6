"""Small operations on files."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat

from . import layout


def write_all(handle: int, data: bytes | memoryview) -> None:
    done = os.write(handle, data)
    while done < len(data):
        done += os.write(handle, memoryview(data)[done:])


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
