"""Remembers what a slow reference did on this machine, so that grading need not run it again.

A row says that the reference passed somewhere. Before an answer is blamed, it must be known to pass
here, and so must the signs of tampering that it gives itself. A note holds only for the day and the
boot on which it was made, with the same cores and installed programs.
"""

import contextlib
import os
import time
from pathlib import Path

from canonset import disk
from canonset.environments import cache
from canonset.model.base import Frozen
from canonset.model.run import Run, shortfall
from canonset.sandbox.pool import PreparedSandbox
from canonset.version import __version__

_LEAST_SECONDS = 0.5  # A quicker reference is simply run again.
_INSTALLED = ("/usr/bin", "/usr/local/bin", "/etc/ld.so.cache")


class Note(Frozen):
    """What the latest run of a reference showed."""

    machine: str = ""
    passed: list[str] = []
    alarms: list[str] = []  # Earlier runs' are kept too.


def recall(digest: str, sandbox: PreparedSandbox) -> Note:
    note = Note.model_validate_json(cache.read_checked(_place(digest, sandbox)) or b"{}")
    return note if note.machine == _this_machine() else Note()


def keep(digest: str, sandbox: PreparedSandbox, run: Run) -> None:
    place = _place(digest, sandbox)
    if run.seconds < _LEAST_SECONDS and not place.exists():
        return
    passed = [test for test, outcome in run.tests.items() if outcome.status == "pass"]
    note = Note(
        machine=_this_machine(),
        passed=[] if shortfall(passed, run) else passed,
        alarms=sorted(run.alarms.union(recall(digest, sandbox).alarms)),
    )
    cache.write_checked(place, note.model_dump_json().encode())


def _place(digest: str, sandbox: PreparedSandbox) -> Path:
    where = sandbox.environment.identity, sandbox.cold
    return cache.folder("notes", cache.key(__version__, digest, where))


def _this_machine() -> str:
    facts: list[object] = [time.strftime("%F", time.gmtime()), os.environ.get("DOCKER_HOST")]
    with contextlib.suppress(OSError):  # This fails on any system but Linux.
        facts += [Path("/proc/sys/kernel/random/boot_id").read_text(), len(os.sched_getaffinity(0))]
        facts += (disk.version_of(Path(path)) for path in _INSTALLED)
    return cache.key(*facts)
