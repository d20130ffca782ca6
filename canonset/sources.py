"""From the PATHs of a command line to tasks, which are read one at a time."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from canonset import disk, kinds
from canonset.errors import InputError, MalformedError
from canonset.formats import jsonl
from canonset.kinds import Origin, Task, Unreadable, folder
from canonset.model.config import Settings, TaskSet, read_toml, validate
from canonset.model.text import suggestion
from canonset.record import Record

SETTINGS = "canonset.toml"

_PARTS_OF_A_TASK = frozenset({"statement.md", "reference.patch", "start", "hidden"})
_NOT_SEARCHED = frozenset({"node_modules", "__pycache__"})


class Source(NamedTuple):
    """A task's folder, or a file of tasks."""

    path: Path
    size: int
    home: Path | None
    tasks: Callable[[], Iterable[Task]]


class Selection:
    """The tasks at some paths. A path that cannot be used fails here, before anything runs."""

    def __init__(self, paths: Iterable[Path], one_record: bool = False) -> None:
        self.sets: dict[Path | None, None] = {}  # the homes of folders that were given whole
        self._one_record = one_record
        self._known_sets: dict[str, TaskSet] = {}
        sources = (source for path in paths for source in self._find(path))
        # Keyed by name too, because a link gives the same folder another id.
        unique = {(os.path.realpath(s.path), folder.id_of(s.path)): s for s in sources}
        self._sources = list(unique.values())

    def __len__(self) -> int:
        return sum(source.size for source in self._sources)

    @property
    def homes(self) -> list[Path | None]:
        return list(dict.fromkeys(source.home for source in self._sources))

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self._sources]

    def __iter__(self) -> Iterator[Task]:
        seen: set[tuple[Path | None, str]] = set()
        for source in self._sources:
            home = None if self._one_record or source.home == Path() else source.home
            for task in source.tasks():
                if (home, task.id) in seen:
                    why = f'an earlier task has the id "{task.id}" too. Rename one'
                    yield Unreadable(task.id, task.origin, why, "duplicate-id", recordable=False)
                else:
                    seen.add((home, task.id))
                    yield task

    def _find(self, path: Path) -> list[Source]:
        if not os.path.exists(path):
            beside = os.listdir(path.parent) if os.path.isdir(path.parent) else []
            raise InputError(f"{path}: no such file or folder{suggestion(path.name, beside)}")
        if path.name == "task.toml":
            path = path.parent
        if not path.is_dir():
            return [self._file(path)]
        if not (found := [self._folder(task) for task in task_folders(path)]):
            raise InputError(f"{path}: no task here. `canonset new {path / 'my-task'}` makes one")
        if found[0].path != path:
            self.sets.update(dict.fromkeys(source.home for source in found))
        return found

    def _folder(self, path: Path) -> Source:
        task_set = set_of(path, self._known_sets)
        origin = Origin(str(path), task_set)
        return Source(path, 1, task_set.folder, lambda: [kinds.from_folder(path, origin)])

    def _file(self, path: Path) -> Source:
        task_set = set_of(path, self._known_sets)
        size, is_data_set = 0, False
        with disk.reading(path) as file:
            for line in disk.lines(file, path):
                size += 1
                is_data_set = is_data_set or _is_row(line.data)
        if not is_data_set:
            raise InputError(f"{path}: not a task's folder, nor a data set from `canonset export`")
        return Source(path, size, task_set.folder, lambda: jsonl.read(path, task_set))


def set_of(path: Path, known: dict[str, TaskSet] | None = None) -> TaskSet:
    """From the nearest canonset.toml above `path`. `known` remembers folders between calls."""
    known = {} if known is None else known
    here = os.path.dirname(os.path.abspath(path))
    if here not in known:
        if os.path.isfile(os.path.join(here, SETTINGS)):
            known[here] = _read_set(Path(here))
        elif here == os.path.dirname(here):
            known[here] = TaskSet(Settings())
        else:
            known[here] = set_of(Path(here), known)
    return known[here]


def _read_set(home: Path) -> TaskSet:
    home = home.relative_to(Path.cwd()) if home.is_relative_to(Path.cwd()) else home
    with disk.errors("read", home / SETTINGS):
        data = (home / SETTINGS).read_bytes()
    try:
        return TaskSet(validate(Settings, read_toml(data)), home)
    except MalformedError as error:
        raise InputError(f"{home / SETTINGS}: {error}") from None


def _is_row(line: bytes) -> bool:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(data, dict) and "schema" in data


def task_folders(root: Path) -> Iterator[Path]:
    """Every task at or beneath `root`, in order. One that has lost its task.toml counts too."""
    visited = set()
    waiting = [os.fspath(root)]
    while waiting:
        here = waiting.pop()
        if os.path.lexists(os.path.join(here, "task.toml")):
            yield Path(here)
            continue
        with disk.errors("read", Path(here)), os.scandir(here) as listing:
            entries = list(listing)
        names = {entry.name for entry in entries}
        inner = [
            entry.path
            for entry in entries
            if entry.is_dir() and entry.name[0] != "." and entry.name not in _NOT_SEARCHED
        ]
        parts = names & _PARTS_OF_A_TASK
        if parts and not any(os.path.lexists(os.path.join(path, "task.toml")) for path in inner):
            yield Path(here)
        elif (real := os.path.realpath(here)) not in visited:
            visited.add(real)
            waiting += sorted(inner, reverse=True)


def gone(record: Record, seen: Collection[str]) -> list[str]:
    """Rows without a task. The command may have named only a part of the record's set."""
    unseen = [name for name in record.entries if name not in seen]
    elsewhere = set(map(folder.id_of, task_folders(record.path.parent))) if unseen else ()
    return [name for name in unseen if name not in elsewhere]
