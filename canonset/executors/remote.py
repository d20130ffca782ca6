"""The code that runs on a cluster's Dask workers."""

import functools
import pickle
import threading
import time
from pathlib import Path
from typing import NamedTuple

from canonset.environments import cache
from canonset.errors import CanonsetError
from canonset.model import tree
from canonset.model.tree import File
from canonset.runtime import Runtime
from canonset.version import __version__

_IDLE_SECONDS = 60  # A killed client never calls `finish`, so idle sessions end by themselves.


class Session(NamedTuple):
    """One command of one client. Each worker keeps a runtime for it."""

    name: str
    sandbox: str | None
    cold: bool


class _Open:
    """A session's runtime on this worker, and how recently it was used."""

    def __init__(self, session: Session) -> None:
        from distributed import get_worker

        self.runtime = Runtime(get_worker().state.nthreads, session.sandbox, session.cold)
        self.calls, self.used = 0, time.monotonic()
        threading.Thread(target=_finish_when_idle, args=(session, self), daemon=True).start()


_lock = threading.Lock()
_sessions: dict[Session, _Open] = {}


@functools.cache
def version() -> str:
    """The release and a hash of its code, since two checkouts may share a number."""
    files = cache.read(Path(__file__).parents[1])
    sources = [
        path for path in files if path.endswith((".py", "js")) or path.startswith("guest/go/")
    ]
    code = {path: File(files[path].data.replace(b"\r\n", b"\n")) for path in sources}
    return f"{__version__}+{tree.digest(code)[7:15]}"


def attend(wanted: str, session: Session, work: bytes) -> bytes | None:
    """Do pickled work, and return a pickled pair of its result and its error.

    A worker of another version returns None. Every release must keep that, and the names of this
    function and of `Session`, so that different releases can still refuse each other.
    """
    if wanted != version():
        return None
    with _lock:
        opened = _sessions[session] = _sessions.get(session) or _Open(session)
        opened.calls += 1
    try:
        return pickle.dumps((pickle.loads(work)(opened.runtime), None))
    except CanonsetError as error:
        return pickle.dumps((None, error))
    finally:
        with _lock:
            opened.calls -= 1
            opened.used = time.monotonic()


def finish(session: Session) -> None:
    with _lock:
        opened = _sessions.pop(session, None)
    if opened:
        opened.runtime.close()


def _finish_when_idle(session: Session, opened: _Open) -> None:
    while True:
        time.sleep(_IDLE_SECONDS / 4)
        with _lock:
            if _sessions.get(session) is not opened:
                return
            if not opened.calls and time.monotonic() - opened.used > _IDLE_SECONDS:
                _sessions.pop(session, None)
                opened.runtime.close()
