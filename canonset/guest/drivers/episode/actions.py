"""What the host can do with an episode's files.

Each action runs in a process with the agent's own rights and view, so no path or link can reach
more than a command could. It reads standard input, and writes its result to standard output.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import shutil
import stat
from typing import BinaryIO, NamedTuple

from ... import layout, products, wire
from ...protocol import JsonObject
from .. import cargo_build
from .disk import Baseline, writable_roots

_ELF = b"\x7fELF"


class Call(NamedTuple):
    """What an action is given."""

    arguments: JsonObject
    baseline: Baseline
    given: BinaryIO
    result: BinaryIO


def needs_furnishing() -> bool:
    return os.path.isdir(layout.PRODUCTS) or os.path.isdir(cargo_build.STORE)


def furnish(call: Call) -> None:
    """Add what a run of the tests would find besides the tree."""
    products.lay(rebuilds=call.arguments["rebuilds"])
    cargo_build.restore_home()


def read(call: Call) -> None:
    with _open(call.arguments["path"], "rb") as file:
        shutil.copyfileobj(file, call.result)


def write(call: Call) -> None:
    path = call.arguments["path"]
    with contextlib.suppress(FileExistsError):  # Opening the file then gives the better error.
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with _open(path, "wb") as file:
        shutil.copyfileobj(call.given, file)


def compare(call: Call) -> None:
    """List the tree's new or changed files, with their sizes, and those that are gone."""
    new, gone = call.baseline.compare([layout.TREE])
    files = [(path, status) for path, status in new if _mode(status)]
    listing = {
        "sizes": {_relative(path): status.st_size for path, status in files},
        "programs": [_relative(path) for path, status in files if _is_program(path, status)],
        "gone": [_relative(path) for path in set(gone).difference(dict(files))],
    }
    call.result.write(json.dumps(listing).encode())


def fetch(call: Call) -> None:
    """Send a frame for each of these files of the tree."""
    for name in call.arguments["paths"]:
        path = f"{layout.TREE}/{name}"
        try:
            mode = _mode(os.lstat(path))
            if mode == "link":
                data = os.readlink(os.fsencode(path))
            else:
                with _open(path, "rb") as file:
                    data = file.read(call.arguments["most_in_a_file"])
        except FileNotFoundError:  # A process in the background has just removed it.
            continue
        call.result.write(wire.frame({"path": name, "mode": mode}, len(data)) + data)


def pack(call: Call) -> None:
    """Send what `restore` needs to make a new episode's disk like this one."""
    import tarfile

    new, gone = call.baseline.compare(writable_roots())
    folders = {path for path, status in new if stat.S_ISDIR(status.st_mode)}
    removed = {"files": gone, "folders": sorted(call.baseline.folders() - folders)}
    call.result.write(wire.frame(removed, 0))
    with tarfile.open(fileobj=call.result, mode="w|") as archive:
        for path, _ in new:
            with contextlib.suppress(FileNotFoundError):
                archive.add(path, recursive=False)


def restore(call: Call) -> None:
    import tarfile

    removed = wire.read_header(call.given.read)[0]
    for path in removed["files"]:
        os.unlink(path)
    for path in removed["folders"]:
        shutil.rmtree(path, ignore_errors=True)
    with tarfile.open(fileobj=call.given, mode="r|") as archive:
        archive.extraction_filter = lambda member, _: member  # A link may lead anywhere in here.
        archive.extractall("/")


def _open(path: str, mode: str) -> BinaryIO:
    """Open a regular file. A pipe or a device could block, or never end."""

    def opener(name: str, flags: int) -> int:
        handle = os.open(name, flags | os.O_NONBLOCK | os.O_NOCTTY, 0o666)
        kind = os.fstat(handle).st_mode
        if not stat.S_ISREG(kind) and not stat.S_ISDIR(kind):
            raise OSError(errno.EINVAL, "Not a regular file")
        return handle

    file: BinaryIO = open(path, mode, opener=opener)  # type: ignore[assignment]  # noqa: SIM115
    return file


def _mode(status: os.stat_result) -> str:
    """The kind of file, as a tree has it. It is empty for what a tree cannot hold."""
    if stat.S_ISREG(status.st_mode):
        return "executable" if status.st_mode & stat.S_IXUSR else "file"
    return "link" if stat.S_ISLNK(status.st_mode) else ""


def _is_program(path: str, status: os.stat_result) -> bool:
    if _mode(status) == "executable":
        with contextlib.suppress(OSError), _open(path, "rb") as file:
            return file.read(len(_ELF)) == _ELF
    return False


def _relative(path: str) -> str:
    return path[len(layout.TREE) + 1 :]
