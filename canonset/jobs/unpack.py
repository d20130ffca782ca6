"""Writing tasks out as folders: `import` and `new`."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from canonset import disk, kinds
from canonset.environments import cache
from canonset.errors import InputError, MalformedError
from canonset.kinds import Task, Unreadable
from canonset.model import tree
from canonset.model.base import Frozen
from canonset.model.config import Limits
from canonset.model.tree import Tree
from canonset.sources import SETTINGS, set_of

TEMPLATES = Path(__file__).parents[1] / "template"


class Imported(Frozen):
    id: str
    state: Literal["written", "unchanged", "refused"]
    message: str = ""


def new(folder: Path, runner: str) -> None:
    with disk.errors("write", folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists already. Choose a new name")
        write_files(cache.read(TEMPLATES / runner), folder)


def unpack(tasks: Iterable[Task], output: Path) -> Iterator[Imported]:
    """A folder for each task. Nothing that exists is ever replaced."""
    limits = None
    for task in tasks:
        try:
            _check(task)
            limits = limits or _adopt_limits(task.default_limits, output)
            yield _unpack(task, output / task.id, limits)
        except MalformedError as error:
            yield Imported(id=task.id, state="refused", message=str(error))


def _check(task: Task) -> None:
    if isinstance(task, Unreadable):
        raise MalformedError(task.lint()[0].message)
    if not task.id or task.id.startswith(".") or {"/", "\\"} & set(task.id):
        raise MalformedError("its id is not a plain name for a folder")
    tree.check_path(task.id)


def _adopt_limits(wanted: Limits, output: Path) -> Limits:
    """The limits that tasks in `output` will inherit, after giving it the rows' own if it can."""
    found = set_of(output / "task").settings.limits
    if found.unusual() == wanted.unusual() or (output.exists() and any(output.iterdir())):
        return found
    lines = [f"{name} = {value}\n" for name, value in wanted.unusual().items()]
    with disk.replacing(output / SETTINGS) as file:
        file.write("".join(["[limits]\n", *lines]).encode())
    return wanted


def _unpack(task: Task, folder: Path, limits: Limits) -> Imported:
    if os.path.lexists(folder):
        if folder.is_dir() and kinds.from_folder(folder, task.origin).files == task.files:
            return Imported(id=task.id, state="unchanged")
        raise MalformedError(f"{folder} exists, with other content. Move it away first")
    draft = folder.with_name(f".import.{os.getpid()}.tmp")
    try:
        with disk.errors("write", folder):
            write_files(task.files, draft)
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    note = ""
    if limits.unusual() != task.default_limits.unusual():
        note = f"it was verified with other default limits: {task.default_limits.unusual()}"
    return Imported(id=task.id, state="written", message=note)


def write_files(files: Tree, folder: Path) -> None:
    # Links come last and make no folders, so nothing is written through one, in any spelling.
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, file in sorted(files.items(), key=lambda item: item[1].mode == "link"):
        if file.mode == "link":
            os.symlink(os.fsdecode(file.data), folder / name)
            continue
        with open(folder / name, "xb") as out:
            out.write(file.data)
        if file.mode == "executable":
            (folder / name).chmod(0o755)
