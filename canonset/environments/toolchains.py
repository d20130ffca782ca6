"""Finding the Python or the Node that a task needs, among those this machine has."""

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from canonset.errors import MachineError

OLDEST_NODE = (20, 6)

_ASK_PYTHON = (
    "import sys; print(sys.implementation.name, '%d.%d.%d' % sys.version_info[:3], "
    "sys.base_prefix, sep='\\n')"
)


class Toolchain(NamedTuple):
    executable: str  # with its links resolved
    prefix: str
    version: str

    @property
    def identity(self) -> tuple[object, ...]:
        """Changes when the program is replaced."""
        status = os.stat(self.executable)
        return (*self, status.st_size, status.st_mtime_ns)


@functools.cache
def own_python() -> Toolchain:
    executable = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    version = ".".join(map(str, sys.version_info[:3]))
    return Toolchain(executable, os.path.realpath(sys.base_prefix), version)


def matches(version: str, wanted: str) -> bool:
    return not wanted or f"{version}.".startswith(f"{wanted}.")


def find_python(wanted: str) -> Toolchain:
    if matches(own_python().version, wanted):
        return own_python()
    for path in _python_paths(wanted):
        answer = _ask(path, "-I", "-S", "-c", _ASK_PYTHON).splitlines()
        if len(answer) == 3 and answer[0] == "cpython" and matches(answer[1], wanted):
            return Toolchain(path, os.path.realpath(answer[2]), answer[1])
    raise MachineError(
        f"Python {wanted} is not on PATH, nor among pyenv's or uv's. "
        f"Install it (`uv python install {wanted}`), or use --sandbox docker"
    )


def _python_paths(wanted: str) -> Iterator[str]:
    # A shim is a script that picks a Python by rules of its own, and slowly.
    on_path = [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]
    on_path = [folder for folder in on_path if folder.name != "shims"]
    home = Path(os.path.expanduser("~"))
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    pyenv = Path(os.environ.get("PYENV_ROOT") or home / ".pyenv", "versions")
    uv = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python")
    managed = [*_newest_first(pyenv), *_newest_first(uv)]

    minor = ".".join(wanted.split(".")[:2])
    paths = [folder / f"python{minor}" for folder in (*on_path, *managed)]
    paths += [folder / "python3" for folder in on_path]
    found = (os.path.realpath(path) for path in paths if os.access(path, os.X_OK))
    yield from dict.fromkeys(found)


def _newest_first(versions: Path) -> list[Path]:
    try:
        names = os.listdir(versions)
    except OSError:
        return []
    names.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)], reverse=True)
    return [versions / name / "bin" for name in names]


def find_node() -> Toolchain:
    oldest = ".".join(map(str, OLDEST_NODE))
    cure = f"Install Node {oldest} or later, or use --sandbox docker"
    if not (found := shutil.which("node")):
        raise MachineError(f"`node` is not on PATH. {cure}")
    executable = os.path.realpath(found)
    if "shims" in Path(found).parts or Path(executable).name not in ("node", "nodejs"):
        executable = _ask(found, "-p", "process.execPath") or executable
    version = _ask(executable, "--version").removeprefix("v")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_NODE:
        raise MachineError(f"`node` on PATH is version {version or 'unknown'}. {cure}")
    return Toolchain(executable, str(Path(executable).parents[1]), version)


def find_program(name: str) -> Toolchain:
    if name == "node":
        return find_node()
    if not (found := shutil.which(name)):
        raise MachineError(f"`{name}` is not on PATH. Install it, or use --sandbox docker")
    # The system's folders are shared whole, so its links work, and may give a program its name.
    is_system = os.path.realpath(os.path.dirname(found)).startswith("/usr/")
    executable = found if is_system else os.path.realpath(found)
    return Toolchain(executable, os.path.realpath(Path(executable).parents[1]), "")


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip()
