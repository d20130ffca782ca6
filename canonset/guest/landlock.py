"""Uses Landlock to limit where a process may create, remove and move files."""

from __future__ import annotations

import os
import struct
from typing import Iterable

from . import linux

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
# The rights to remove a file or a folder, to make each kind of file, and to move or link one.
_CHANGES = sum(1 << bit for bit in range(4, 14))


def is_available() -> bool:
    """Version 1 does not count, because it forbids every move from one folder to another."""
    try:
        return linux.call("use Landlock", _CREATE_RULESET, 0, 0, _ASK_VERSION) >= 2
    except OSError:
        return False


def allow_changes_in(folders: Iterable[str]) -> None:
    """Forbid changes to the entries of all other folders, for this process and its children."""
    handled = struct.pack("=Q", _CHANGES)
    ruleset = linux.call("use Landlock", _CREATE_RULESET, handled, len(handled), 0)
    for folder in folders:
        handle = os.open(folder, os.O_PATH)
        rule = struct.pack("=Qi", _CHANGES, handle)
        linux.call(f"allow changes in {folder}", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(handle)
    linux.call("protect the root", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
