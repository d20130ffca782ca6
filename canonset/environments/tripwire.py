"""Learning from the kernel that a folder may have changed, at far less cost than reading it."""

import ctypes
import os
import select
import weakref

# inotify's events for a write, new attributes, a move, a new entry and a removal.
_CHANGES = 0x002 | 0x004 | 0x040 | 0x080 | 0x100 | 0x200 | 0x400 | 0x800
_MOST_FOLDERS = 8000  # All of a user's programs draw on one allowance of watches.


class Tripwire:
    """Trips for good at the first change in any folder that it watches.

    Its events are never read, so threads and forks can share it.
    """

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._handle: int = self._libc.inotify_init1(os.O_CLOEXEC)
        self._folders: set[str] = set()
        if self._handle >= 0:
            weakref.finalize(self, os.close, self._handle).atexit = False

    def watch(self, folder: str) -> bool:
        """Watch a folder's own entries, and return whether that was possible."""
        if len(self._folders) >= _MOST_FOLDERS and folder not in self._folders:
            return False
        self._folders.add(folder)
        return bool(self._libc.inotify_add_watch(self._handle, os.fsencode(folder), _CHANGES) >= 0)

    @property
    def is_tripped(self) -> bool:
        if self._handle < 0:
            return True
        poll = select.poll()
        poll.register(self._handle, select.POLLIN)
        return bool(poll.poll(0))


_shared: Tripwire | None = None


def armed() -> Tripwire:
    """A tripwire that has not tripped. A user may have only a few, so this process shares one."""
    global _shared
    if not _shared or _shared.is_tripped:
        _shared = Tripwire()
    return _shared
