"""Finding the tasks at the PATHs of a command line, and reading them one at a time."""

import functools
import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from canonset import disk, kinds
from canonset.errors import InputError, MalformedError
from canonset.formats import bank, dataset
from canonset.kinds import Origin, Task, folder
from canonset.kinds.base import SeenTasks
from canonset.model.config import Settings, TaskSet, read_toml, validate
from canonset.model.findings import Finding
from canonset.model.text import suggestion
from canonset.record import Record

SETTINGS = "canonset.toml"

_FILES_OF_A_TASK = ("statement.md", "reference.patch")
_FOLDERS_OF_A_TASK = ("start", "hidden", "cases")
_NOT_SEARCHED = frozenset({"node_modules", "__pycache__"})


class TaskSource(NamedTuple):
    """A task's folder, or a file of tasks."""

    path: Path
    task_set: TaskSet
    tasks: Callable[[], Iterable[Task]]
    size: Callable[[], int] = lambda: 1
    is_bank: bool = False


class Shard(NamedTuple):
    """One of several parts of a set, as `--shard 2/5` names it."""

    number: int  # The first is 1.
    total: int


class Selection:
    """The tasks at some paths. A path that cannot be used fails here, before anything runs."""

    def __init__(
        self, paths: Iterable[Path], one_record: bool = False, shard: Shard | None = None
    ) -> None:
        self._given, self._shard = list(paths), shard
        self.sets: dict[Path | None, None] = {}  # The folder of each set that was named as a whole.
        self._one_record = one_record
        self._known_sets: dict[str, TaskSet] = {}
        self._seen_by_set: dict[Path | None, SeenTasks] = {}
        sources = (source for path in self._given for source in self._find(path))
        # The key includes the id, because a link gives the same folder a second id.
        unique = {(os.path.realpath(s.path), folder.id_of(s.path)): s for s in sources}
        self.homes = list(dict.fromkeys(source.task_set.folder for source in unique.values()))
        self._sources = [
            s for (_, name), s in unique.items() if self.is_ours(name) or s.path.is_file()
        ]

    def __len__(self) -> int:
        if not self._shard:
            return sum(source.size() for source in self._sources)
        files = [source for source in self._sources if source.path.is_file()]
        ours = sum(self.is_ours(task.id) for source in files for task in source.tasks())
        return ours + len(self._sources) - len(files)

    def is_ours(self, name: str) -> bool:
        """Whether a task is in this shard. Only its id counts, so new tasks never move it."""
        if not self._shard:
            return True
        digest = hashlib.sha256(name.encode(errors="backslashreplace")).digest()
        return int.from_bytes(digest[:8]) % self._shard.total == self._shard.number - 1

    def ids_in_files(self) -> Iterator[str]:
        """The id of every task in a bank or a data set, in this shard or another."""
        files = [source for source in self._sources if source.path.is_file()]
        return (task.id for source in files for task in source.tasks())

    @property
    def shard(self) -> Shard | None:
        return self._shard

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self._sources]

    def __iter__(self) -> Iterator[Task]:
        self._seen_by_set.clear()
        for source in self._sources:
            seen = self._seen(source.task_set.folder)
            for task in source.tasks():
                task.register(seen)
                if self.is_ours(task.id):
                    yield task

    def hold(self) -> None:
        """Read the tasks now, and keep them for every later pass."""
        held = [(source, list(source.tasks())) for source in self._sources]
        self._sources = [source._replace(tasks=tasks.copy) for source, tasks in held]

    def only(self, name: str, cure: str) -> Task:
        """The task with this id, or without an id the only task. `cure` is for a choice of many."""
        place = ", ".join(map(str, self._given))
        if not name and len(self) != 1:
            raise InputError(f"{place} holds {len(self)} tasks. {cure}")
        ids = []
        for task in self:
            if name in ("", task.id):
                return task
            ids.append(task.id)
        raise InputError(f'{place} has no task "{name}"{suggestion(name, ids)}')

    def miscounts(self) -> list[Finding]:
        """Findings for categories with the wrong number of problems. Read the tasks first.

        A set is only checked if all of its banks were selected.
        """
        banks = [source for source in self._sources if source.is_bank]
        given = {os.path.realpath(source.path) for source in banks}
        findings: list[Finding] = []
        for home, settings in {s.task_set.folder: s.task_set.settings for s in banks}.items():
            if home and settings.bank.categories:
                own = [p for p in _search(home) if p.is_file() and set_of(p).folder == home]
                if given.issuperset(map(os.path.realpath, own)):
                    findings += self._seen(home).miscounts(settings.bank)
        return findings

    def _seen(self, home: Path | None) -> SeenTasks:
        key = None if self._one_record or home == Path() else home
        return self._seen_by_set.setdefault(key, SeenTasks())

    def _find(self, path: Path) -> list[TaskSource]:
        if not os.path.exists(path):
            beside = os.listdir(path.parent) if os.path.isdir(path.parent) else []
            raise InputError(f"{path}: no such file or folder{suggestion(path.name, beside)}")
        if path.name == "task.toml":
            path = path.parent
        found = [self._source(place) for place in (_search(path) if path.is_dir() else [path])]
        if not found:
            raise InputError(f"{path}: no task here. `canonset new {path / 'my-task'}` makes one")
        if found[0].path != path or found[0].is_bank:
            self.sets.update(dict.fromkeys(source.task_set.folder for source in found))
        return found

    def _source(self, path: Path) -> TaskSource:
        task_set = set_of(path, self._known_sets)
        if path.is_dir():
            origin = Origin(str(path), task_set)
            return TaskSource(path, task_set, lambda: [kinds.from_folder(path, origin)])
        size = functools.cache(lambda: bank.size(path))
        if bank.is_bank(path):
            return TaskSource(path, task_set, lambda: bank.read(path, task_set), size, is_bank=True)
        if dataset.is_data_set(path):
            return TaskSource(path, task_set, lambda: dataset.read(path, task_set), size)
        raise InputError(f"{path}: not a task's folder, a bank, or a data set from `export`")


def origin_of(path: Path) -> Origin:
    return Origin(str(path), set_of(path))


def set_of(path: Path, known: dict[str, TaskSet] | None = None) -> TaskSet:
    """The set defined by the nearest canonset.toml above `path`. `known` is a cache by folder."""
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
    try:
        return TaskSet(validate(Settings, read_toml(disk.whole(home / SETTINGS))), home)
    except MalformedError as error:
        raise InputError(f"{home / SETTINGS}: {error}") from None


def _search(root: Path, is_bank: Callable[[Path], bool] = bank.is_bank) -> Iterator[Path]:
    """Every task and bank at or beneath `root`, in order.

    A folder that looks like a task but has no task.toml counts too, so that it gets reported.
    """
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
        if _is_an_unfinished_task(here, names, inner):
            yield Path(here)
        elif (real := os.path.realpath(here)) not in visited:
            visited.add(real)
            files = (Path(here, name) for name in sorted(names) if name.endswith(bank.SUFFIXES))
            yield from (path for path in files if path.is_file() and is_bank(path))
            waiting += sorted(inner, reverse=True)


def _is_an_unfinished_task(here: str, names: set[str], inner: list[str]) -> bool:
    """Whether a folder without a task.toml was meant as a task, and not as a group of tasks."""
    if not names.isdisjoint(_FILES_OF_A_TASK):
        return not any(os.path.lexists(os.path.join(path, "task.toml")) for path in inner)
    # A set may well keep some of its tasks in a folder called hidden/ or cases/.
    return not names.isdisjoint(_FOLDERS_OF_A_TASK) and not _holds_a_task(here)


def _holds_a_task(root: str) -> bool:
    for here, _, names in os.walk(root):
        files = (Path(here, name) for name in names if name.endswith(bank.SUFFIXES))
        if "task.toml" in names or any(_is_a_readable_bank(p) for p in files if p.is_file()):
            return True
    return False


def _is_a_readable_bank(path: Path) -> bool:
    """A broken file that the command did not name must not stop it."""
    try:
        return bank.is_bank(path) and bank.size(path) > 0
    except InputError:
        return False


def gone(record: Record, seen: Collection[str]) -> list[str]:
    """The ids of the rows whose task no longer exists.

    The command may have named only part of the set, so the record's folder is searched too.
    """
    unseen = [name for name in record.entries if name not in seen]
    elsewhere = set()
    for path in _search(record.path.parent, _is_a_readable_bank) if unseen else ():
        problems = bank.read(path, TaskSet(Settings())) if path.is_file() else None
        elsewhere |= {task.id for task in problems} if problems else {folder.id_of(path)}
    return [name for name in unseen if name not in elsewhere]
