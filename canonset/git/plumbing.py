"""Running git's plumbing, so that no hook, filter, helper or pager of a project runs."""

import io
import os
import shutil
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from canonset.environments.base import last_lines
from canonset.errors import InputError, MachineError
from canonset.model.tree import Mode

MODES: dict[bytes, Mode] = {b"100755": "executable", b"120000": "link"}
# When canonset runs from a hook or alias, these would point git at another repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
_PROTOCOLS = "https:http:ssh:git:file"


class GitObject(NamedTuple):
    """A commit, a tree or a blob."""

    kind: bytes
    data: bytes


def run(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    problem: str = "git failed",
    online: bool = False,
    variables: Mapping[str, str] = {},
) -> bytes:
    """Return git's output. If git fails, raise InputError with `problem` and what git said.

    Unless it is `online`, git has no transport. A partial clone would otherwise fetch what it
    lacks, with whatever program its own settings name.
    """
    if not shutil.which("git"):
        raise MachineError("`git` is not on PATH. Install it")
    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    variables = {
        **inherited,
        **variables,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
    }
    if online:
        variables.setdefault("GIT_ALLOW_PROTOCOL", _PROTOCOLS)
    else:
        variables |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    done = subprocess.run(command, input=given, capture_output=True, env=variables)
    if done.returncode:
        details = last_lines(done.stderr.decode(errors="replace"))
        raise InputError(f"{problem}: {details}" if details else problem)
    return done.stdout


def read_objects(folder: Path, ids: Collection[str], online: bool = False) -> dict[str, GitObject]:
    """Those of these objects that the repository has."""
    names = "".join(f"{name}\n" for name in ids).encode()
    stream = io.BytesIO(run(folder, "cat-file", "--batch", given=names, online=online))
    found = {}
    for name in ids:
        *_, kind, size = stream.readline().split()
        if size.isdigit():
            found[name] = GitObject(kind, stream.read(int(size)))
            stream.read(1)
    return found
