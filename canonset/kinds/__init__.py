"""The kinds of task. Each has a task that reads and lints itself, a harness and a view."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from canonset.errors import MalformedError
from canonset.kinds import folder
from canonset.kinds.base import Origin, Task, Unreadable
from canonset.kinds.function.task import FunctionTask
from canonset.kinds.repo.task import RepoTask
from canonset.kinds.stdio.task import StdioTask
from canonset.model import stored
from canonset.model.config import read_toml
from canonset.model.row import Row
from canonset.model.tree import Tree

__all__ = ["Origin", "Task", "Unreadable", "from_files", "from_folder", "from_row", "is_part"]

_FOLDER_KINDS: dict[str, type[folder.FolderTask]] = {"repo": RepoTask, "stdio": StdioTask}


def is_part(name: str) -> bool:
    """Whether this name, at the top of a task's folder, would belong to a task of any kind."""
    from canonset.kinds.repo.by_reference import TaskByReference

    return TaskByReference.has_part(name) or any(k.has_part(name) for k in _FOLDER_KINDS.values())


def from_folder(path: Path, origin: Origin) -> Task:
    return _from_files(folder.id_of(path), origin, partial(folder.read, path))


def from_row(row: Row, origin: Origin) -> Task:
    """The task whose files a row carries."""
    try:
        files = stored.restore(row.files)
        if row.kind == FunctionTask.kind:
            return FunctionTask.from_files(row.id, files, origin)
    except MalformedError as error:
        return Unreadable(row.id, origin, str(error))
    return from_files(row.id, files, origin)


def from_files(name: str, files: Tree, origin: Origin) -> Task:
    return _from_files(name, origin, partial(folder.checked, files))


def _from_files(name: str, origin: Origin, read: Callable[[folder.IsPart], Tree]) -> Task:
    try:
        kind = _kind_of(read(lambda part: part == "task.toml"))
        return kind(name, read(kind.has_part), origin)
    except MalformedError as error:
        return Unreadable(name, origin, str(error))


def _kind_of(files: Tree) -> type[folder.FolderTask]:
    """A folder without a task.toml counts as a repo task, whose lint then names what it lacks."""
    try:
        spec = read_toml(files["task.toml"].data) if files else {}
    except MalformedError as error:
        raise MalformedError(f"task.toml: {error}") from None
    except KeyError:
        raise MalformedError("task.toml is not a file") from None
    if (name := spec.get("kind", "repo")) == "repo" and "start" in spec:
        from canonset.kinds.repo.by_reference import TaskByReference

        return TaskByReference
    if not isinstance(name, str) or name not in _FOLDER_KINDS:
        raise MalformedError(
            f'task.toml: "kind" must be {" or ".join(_FOLDER_KINDS)}, not {name!r}'
        )
    return _FOLDER_KINDS[name]
