"""What a worker of a cluster runs."""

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

_IDLE_SECONDS = 60  # A client that was killed never says that it has finished.


class Run(NamedTuple):
    name: str
    sandbox: str | None
    cold: bool


class _Open:
    def __init__(self, run: Run, jobs: int) -> None:
        self.runtime = Runtime(jobs, run.sandbox, run.cold)
        self.calls, self.used = 0, time.monotonic()
        threading.Thread(target=_finish_when_idle, args=(run, self), daemon=True).start()


_lock = threading.Lock()
_runs: dict[Run, _Open] = {}


@functools.cache
def version() -> str:
    """The release and a hash of its code, since two checkouts may share a number."""
    package = Path(__file__).parents[1]
    files = {
        path: file for path, file in cache.read(package).items() if path.endswith((".py", "js"))
    }
    code = {path: File(file.data.replace(b"\r\n", b"\n")) for path, file in files.items()}
    return f"{__version__}+{tree.digest(code)[7:15]}"


def attend(wanted: str, run: Run, work: bytes) -> bytes | None:
    """None if this worker is of another version. Every release must keep that, and this name."""
    from distributed import get_worker

    if wanted != version():
        return None
    with _lock:
        opened = _runs.get(run) or _runs.setdefault(run, _Open(run, get_worker().state.nthreads))
        opened.calls += 1
    try:
        return pickle.dumps((pickle.loads(work)(opened.runtime), None))
    except CanonsetError as error:
        return pickle.dumps((None, error))
    finally:
        with _lock:
            opened.calls -= 1
            opened.used = time.monotonic()


def finish(run: Run) -> None:
    with _lock:
        opened = _runs.pop(run, None)
    if opened:
        opened.runtime.close()


def _finish_when_idle(run: Run, opened: _Open) -> None:
    while True:
        time.sleep(_IDLE_SECONDS / 4)
        with _lock:
            if _runs.get(run) is not opened:
                return
            if not opened.calls and time.monotonic() - opened.used > _IDLE_SECONDS:
                _runs.pop(run, None)
                opened.runtime.close()
