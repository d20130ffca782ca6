"""Run as root: `as_ordinary_user.py COMMAND...` runs the command as a user with no rights.

Python or the checkout may lie in a folder that only root can enter. In a mount namespace of our
own, each such folder is swapped for an open one with the same entries. The host does not change.
"""

import os
import sys
from pathlib import Path

from canonset.guest import linux

UID = 42424


def open_up(folder):
    handle = os.open(folder, os.O_RDONLY)
    linux.mount_tmpfs(str(folder), "mode=755")
    for entry in os.scandir(handle):
        if entry.is_dir(follow_symlinks=False):
            (folder / entry.name).mkdir()
            source = f"/proc/self/fd/{handle}/{entry.name}"
            linux.mount(source, str(folder / entry.name), flags=linux.BIND | linux.RECURSIVE)


linux.unshare(linux.NEW_MOUNT)
linux.mount("", "/", flags=linux.RECURSIVE | linux.PRIVATE)
for needed in (sys.base_prefix, sys.prefix, __file__):
    for parent in reversed(Path(needed).resolve().parents):
        if not parent.stat().st_mode & 0o001:
            open_up(parent)
os.chdir(os.getcwd())
os.setgroups([])
os.setgid(UID)
os.setuid(UID)
os.execv(sys.argv[1], sys.argv[1:])
