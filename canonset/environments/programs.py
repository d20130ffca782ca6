"""The compilers and interpreters that are installed on this machine."""

import functools
import os
import re
import subprocess
import sys
from typing import NamedTuple

from canonset.sandbox.native import Share

# A prefix may be someone's home folder, so a sandbox sees only these parts of it.
_SHARED_PARTS = ("bin", "lib", "lib64", "libexec", "conf", "include", "share/zoneinfo")


class HostProgram(NamedTuple):
    """A compiler or an interpreter on the host."""

    executable: str
    prefix: str  # The folder that holds its bin/ and lib/.
    version: str

    @property
    def identity(self) -> tuple[object, ...]:
        """A value that changes when the program is replaced."""
        status = os.stat(self.executable)
        return (*self, status.st_size, status.st_mtime_ns)

    def shares(self, target: str) -> tuple[Share, ...]:
        """The mounts that put its prefix at `target`. Every sandbox already has /usr."""
        if self.prefix == "/" or f"{self.prefix}/".startswith("/usr/"):
            return ()
        shares = [Share(f"{self.prefix}/{part}", f"{target}/{part}") for part in _SHARED_PARTS]
        return tuple(share for share in shares if os.path.isdir(share.source))


@functools.cache
def own_python() -> HostProgram:
    """The Python that canonset runs on, outside any virtual environment."""
    executable = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    version = ".".join(map(str, sys.version_info[:3]))
    return HostProgram(executable, os.path.realpath(sys.base_prefix), version)


def is_older(version: str, than: str) -> bool:
    """Compare the numbers in two versions. One without any is older than every other."""
    ours, theirs = ([*map(int, re.findall(r"\d+", one))] for one in (version, than))
    return ours < theirs


def output_of(*command: str) -> str:
    """What a command prints on the host, or "" if it cannot be run."""
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip()
