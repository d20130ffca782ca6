"""Noticing that a folder of the cache is damaged, and building it again.

A finished folder gets a seal with two digests. One covers its files' sizes and times, and is quick
to check. The other covers their content, and decides if the first differs, as it does in a copy.
"""

import contextlib
import hashlib
import logging
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from canonset.environments import cache, tripwire

_log = logging.getLogger(__name__)


class Snapshot:
    """The state of a folder at one moment. A folder that was built again has another."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.stamp, self._tripwire = _stamp(folder)

    def holds(self, thoroughly: bool = False) -> bool:
        """Whether nothing has changed since. `thoroughly` also sees what a tripwire cannot."""
        if self._tripwire and not self._tripwire.is_tripped and not thoroughly:
            return True
        stamp, wire = _stamp(self._folder)
        self._tripwire = wire if stamp == self.stamp else None
        return stamp == self.stamp


def ensure(folder: Path, build: Callable[[], None]) -> Snapshot:
    """Call `build` to fill the folder, unless it holds just what an earlier call left there.

    The folder's parent is an entry of the cache, which also holds the seal.
    """
    if snapshot := _if_sound(folder):
        return snapshot
    with cache.building(folder.parent):
        if snapshot := _if_sound(folder):  # Another process has built it meanwhile.
            return snapshot
        if _seal_of(folder).exists():
            _log.debug("damaged in the cache: %s", folder)
            _seal_of(folder).unlink()
        build()
        snapshot = Snapshot(folder)
        cache.write_checked(_seal_of(folder), f"{snapshot.stamp} {_content(folder)}".encode())
        return snapshot


def _seal_of(folder: Path) -> Path:
    return folder.with_suffix(".seal")


def _if_sound(folder: Path) -> Snapshot | None:
    if not (seal := cache.read_checked(_seal_of(folder))):
        return None
    stamp, _, content = seal.decode().partition(" ")
    snapshot = Snapshot(folder)
    if snapshot.stamp != stamp:
        # Another process may have been repairing the folder while the snapshot was taken.
        if _content(folder) != content or not snapshot.holds(thoroughly=True):
            return None
        cache.write_checked(_seal_of(folder), f"{snapshot.stamp} {content}".encode())
    return snapshot


def _stamp(folder: Path) -> tuple[str, tripwire.Tripwire | None]:
    """Digest the files' sizes and times. The tripwire, if any, trips at each later change."""
    wire, watched = tripwire.armed(), []
    facts = [
        f"{name}\0{status.st_mode} {status.st_size} {status.st_ctime_ns} {status.st_ino}"
        for name, status in _walk(str(folder), lambda path: watched.append(wire.watch(path)))
    ]
    digest = hashlib.sha256(os.fsencode("\0".join(facts))).hexdigest()
    return digest, wire if all(watched) else None


def _content(folder: Path) -> str:
    digest = hashlib.sha256()
    for name, status in _walk(str(folder)):
        digest.update(os.fsencode(f"{name}\0{status.st_mode}\0"))
        with contextlib.suppress(OSError):
            if stat.S_ISLNK(status.st_mode):
                digest.update(os.fsencode(os.readlink(folder / name)))
            elif stat.S_ISREG(status.st_mode):
                with open(folder / name, "rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _walk(
    root: str, entering: Callable[[str], None] = lambda _: None
) -> Iterator[tuple[str, os.stat_result]]:
    """List all that is under `root`, in a fixed order. What cannot be read is left out."""
    waiting = [""]
    with contextlib.suppress(OSError):
        yield ".", os.lstat(root)
    while waiting:
        prefix = waiting.pop()
        entering(f"{root}/{prefix}")
        with contextlib.suppress(OSError):
            for name in sorted(os.listdir(f"{root}/{prefix}")):
                status = os.lstat(f"{root}/{prefix}{name}")
                if stat.S_ISDIR(status.st_mode):
                    waiting.append(f"{prefix}{name}/")
                yield prefix + name, status
