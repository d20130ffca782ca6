"""Finds what has changed on an episode's disk."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import Dict, Iterable, Iterator, Tuple

from ... import layout

Entry = Tuple[str, os.stat_result]
Written = Dict[str, os.stat_result]  # the status of each file, by its path in the tree


def statuses(names: Iterable[str]) -> Written:
    root = os.open(layout.TREE, os.O_PATH)
    written = {name: os.lstat(name, dir_fd=root) for name in names}
    os.close(root)
    return written


class Baseline:
    """The tree's files as they were written. Paths here are absolute."""

    def __init__(self, written: Written) -> None:
        self._written = written

    def compare(self, roots: Iterable[str]) -> tuple[list[Entry], list[str]]:
        """Return the entries that are new or changed, and the files that are gone or changed.

        Every folder counts as new.
        """
        new, gone = [], {f"{layout.TREE}/{name}": _seal(one) for name, one in self._written.items()}
        for path, status in (entry for root in roots for entry in _walk(root)):
            if gone.get(path) == _seal(status):
                del gone[path]
            else:
                new.append((path, status))
        return new, list(gone)

    def folders(self) -> set[str]:
        found = {layout.TREE}
        for folder in (os.path.dirname(f"{layout.TREE}/{name}") for name in self._written):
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
