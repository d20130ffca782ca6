"""Finds what has changed on an episode's disk."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import Iterable, Iterator, Tuple

from ... import layout

Entry = Tuple[str, os.stat_result]


class Baseline:
    """The tree's files as they were written. Paths here are absolute."""

    def __init__(self, names: Iterable[str]) -> None:
        paths = (f"{layout.TREE}/{name}" for name in names)
        self._seals = {path: _seal(os.lstat(path)) for path in paths}

    def compare(self, roots: Iterable[str]) -> tuple[list[Entry], list[str]]:
        """Return the entries that are new or changed, and the files that are gone or changed.

        Every folder counts as new.
        """
        new, gone = [], dict(self._seals)
        for path, status in (entry for root in roots for entry in _walk(root)):
            if gone.get(path) == _seal(status):
                del gone[path]
            else:
                new.append((path, status))
        return new, list(gone)

    def folders(self) -> set[str]:
        found = {layout.TREE}
        for folder in map(os.path.dirname, self._seals):
            while folder not in found:
                found.add(folder)
                folder = os.path.dirname(folder)
        return found - {layout.TREE}


def writable_roots() -> list[str]:
    """The folders that hold all that an agent can write. In a container, /tmp holds most."""
    real = {os.path.realpath(folder) for folder in layout.WRITABLE}
    return sorted(path for path in real if not path.startswith(tuple(f"{up}/" for up in real)))


def _seal(status: os.stat_result) -> object:
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_mode


def _walk(root: str) -> Iterator[Entry]:
    """Yield all that is under `root` on its own mount, each folder before its entries.

    Whatever its owner may not read is made readable, since it would otherwise seem to be gone.
    """
    try:
        top = os.stat(root)
    except OSError:
        return
    _unlock(root, top)
    waiting = [root]
    while waiting:
        folder, names = waiting.pop(), []
        with contextlib.suppress(OSError):  # A process in the background may be removing it.
            names = os.listdir(folder)
        for path in (f"{folder}/{name}" for name in names):
            try:
                status = os.lstat(path)
            except OSError:
                continue
            if status.st_dev == top.st_dev:
                _unlock(path, status)
                yield path, status
                if stat.S_ISDIR(status.st_mode):
                    waiting.append(path)


def _unlock(path: str, status: os.stat_result) -> None:
    needed = 0o500 if stat.S_ISDIR(status.st_mode) else 0o400
    if status.st_mode & needed != needed:
        with contextlib.suppress(OSError):
            os.chmod(path, status.st_mode | needed)
