"""Tasks that are folders: reading one from disk, and what all such kinds share."""

import os
import re
import stat
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from canonset import disk
from canonset.errors import MalformedError
from canonset.git import guards
from canonset.kinds.base import Origin, Task
from canonset.lazy import lazy
from canonset.model import text, tree
from canonset.model.config import read_toml
from canonset.model.row import Metadata
from canonset.model.tree import MOST_BYTES, MOST_DEPTH, MOST_FILES, File, Tree

IsPart = Callable[[str], bool]  # says whether a name at the top of the folder is to be read

MARKS = "equivalent.toml"

# Tools leave these behind. They are neither hashed nor run.
RESIDUE = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".git", ".DS_Store", "Thumbs.db"}
)
_UNHASHED = ("notes.md", MARKS, "cases/generated.json")
_PROSE = ("task.toml", "statement.md")
_PARSED = re.compile(r"[^/]*|solutions/.*\.patch")


class FolderTask(Task):
    """A task that is a folder with a task.toml."""

    marks_place = MARKS

    def __init__(self, name: str, files: Tree, origin: Origin) -> None:
        super().__init__(name, origin)
        self._files = files

    @staticmethod
    @abstractmethod
    def has_part(name: str) -> bool:
        """Whether this name, at the top of the folder, is part of the task."""

    @property
    def files(self) -> Tree:
        return self._files

    def with_files(self, files: Tree) -> Self:
        """The task as it would be with these new or changed tests."""
        return type(self)(self.id, {**self._files, **files}, self.origin)

    @property
    def title(self) -> str:
        title = self._lenient_toml.get("title")
        return title if isinstance(title, str) else ""

    @property
    def statement(self) -> str:
        return self._lenient_text("statement.md")

    @lazy
    def digest(self) -> str:
        return tree.digest(self._hashed())

    def _hashed(self) -> dict[str, File]:
        hashed = {path: file for path, file in self._files.items() if path not in _UNHASHED}
        for path in _PROSE:  # Line ends and a byte order mark in these do not change the digest.
            if prose := self._lenient_text(path):
                hashed[path] = File(prose.strip("\n").encode() + b"\n")
        if inherited := self.inherited_json:
            hashed["/settings"] = File(inherited.encode())
        return hashed

    @property
    def inherited(self) -> dict[str, Any]:
        unusual = self.settings.limits.unusual()
        own = self._lenient_toml.get("limits") if unusual else None
        overridden = own if isinstance(own, dict) else {}
        return {"limits": {key: value for key, value in unusual.items() if key not in overridden}}

    @property
    def metadata(self) -> Metadata:
        given = {key: self._lenient_toml.get(key) for key in Metadata.model_fields}
        return Metadata(**{key: value for key, value in given.items() if isinstance(value, str)})

    def _read_marks(self) -> object:
        return read_toml(self._files.get(MARKS, File(b"")).data)

    @property
    def affinity(self) -> str:
        return repr([self.kind, *map(self._lenient_toml.get, ("runner", "environment"))])

    def _lenient_text(self, path: str) -> str:
        """The file's text, or nothing if it cannot be read. `lint` gives the reason."""
        try:
            return text.decode(self._files[path].data)
        except (KeyError, MalformedError):
            return ""

    @lazy
    def _lenient_toml(self) -> dict[str, Any]:
        try:
            return read_toml(self._lenient_text("task.toml").encode())
        except MalformedError:
            return {}


def statement_problems(files: Tree) -> Iterator[str]:
    purpose = "It says what the agent is told"
    try:
        if "statement.md" not in files:
            yield f"statement.md is missing. {purpose}"
        elif not text.decode(files["statement.md"].data).strip():
            yield f"statement.md is empty. {purpose}"
    except MalformedError as error:
        yield f"statement.md: {error}"


def id_of(folder: Path) -> str:
    return os.path.basename(os.path.abspath(folder))


def checked(files: Tree, is_part: IsPart) -> Tree:
    """The wanted parts of an untrusted tree. Raises MalformedError if a link leaves its part."""
    files = {path: file for path, file in files.items() if is_part(path.partition("/")[0])}
    tree.check_shape(files)
    for path in (path for path, file in files.items() if file.mode == "link"):
        if "/" not in path:
            raise MalformedError(f"{path} is a link; put a copy of its target there instead")
    for part in {path.partition("/")[0] for path, file in files.items() if file.mode == "link"}:
        tree.check_shape(tree.subtree(files, part), prefix=f"{part}/")
    return files


def portable(files: Tree) -> tuple[Tree, list[str]]:
    """The files that a task can hold, and the paths of those that it cannot."""
    kept, left_out = {}, []
    for path, file in files.items():
        if not RESIDUE.isdisjoint(path.split("/")):
            continue
        try:
            tree.check_path(path)
        except MalformedError:
            left_out.append(path)
            continue
        if file.mode == "link" and tree.leaves(files, path):
            left_out.append(path)
        else:
            kept[path] = file
    return kept, left_out


def read(folder: Path, is_part: IsPart) -> Tree:
    reader = _Reader(os.fspath(folder))
    try:
        for entry in _entries(reader.root):
            if is_part(entry.name):
                reader.add(entry, entry.name, entry.name)
            elif entry.is_symlink():
                reader.inside(entry.path, entry.name)
        reader.load()
    except OSError as error:
        name = os.path.relpath(error.filename or folder, folder)
        raise MalformedError(f"{name} cannot be read: {error.strerror}") from None
    return checked(reader.files, is_part) if reader.has_links else reader.files


def _entries(folder: str) -> Iterator["os.DirEntry[str]"]:
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if entry.name not in RESIDUE]
    yield from sorted(entries, key=lambda entry: entry.name)


class _Reader:
    """Walks a task's folder, and refuses what could not be laid out safely in a sandbox."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.files: dict[str, File] = {}
        self.has_links = False
        self._size = 0
        self._unread: list[tuple[str, str]] = []

    def load(self) -> None:
        """Read the contents. This comes last, once the task is known to be within the limits."""
        for name, path in self._unread:
            with open(path, "rb", buffering=0) as file:
                self.files[name] = File(
                    guards.unguarded(name, file.readall()), self.files[name].mode
                )

    def add(self, entry: "os.DirEntry[str]", name: str, lies_at: str) -> None:
        """Read `entry` as `name`. Beneath a link that was followed, `lies_at` is another path."""
        if not entry.is_symlink():
            self._add(entry.path, entry.is_dir(), name, lies_at)
            return
        target, link = self.inside(entry.path, name), os.readlink(entry.path)
        part, _, below = name.partition("/")
        reaches = os.path.normpath(os.path.join(os.path.dirname(below), link))
        stays = not os.path.isabs(link) and reaches.split(os.sep)[0] != ".."
        if below and name == lies_at and stays and target.partition("/")[0] == part:
            tree.check_path(name)
            self.files[name], self.has_links = File(os.fsencode(link), "link"), True
        elif part == "start" and target.startswith(
            ("hidden", "reference", "solutions", "notes", MARKS)
        ):
            raise MalformedError(f"{name} is a link to {target}, which would give the answer away")
        else:  # Only its own part reaches a sandbox, so a link to elsewhere becomes a copy.
            self._add(entry.path, entry.is_dir(), name, target)

    def inside(self, link: str, name: str) -> str:
        """The path in the task that a link leads to. Raises MalformedError if it leads out."""
        root, target = Path(os.path.realpath(self.root)), Path(os.path.realpath(link))
        if not target.is_relative_to(root) or target == root:
            raise MalformedError(f"{name} is a link that leaves the task; put a copy there instead")
        return target.relative_to(root).as_posix()

    def _add(self, path: str, is_folder: bool, name: str, lies_at: str) -> None:
        if is_folder:
            if name.count("/") > MOST_DEPTH:
                why = f"lies over {MOST_DEPTH} folders deep. Flatten it, or undo a loop of links"
                raise MalformedError(f"{name[:60]}... {why}")
            for entry in _entries(path):
                self.add(entry, f"{name}/{entry.name}", f"{lies_at}/{entry.name}")
            return
        tree.check_path(name)
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise MalformedError(f"{name} is not a file, a folder or a link; remove it")
        self._size += status.st_size
        if status.st_size > disk.MOST_AT_ONCE and _PARSED.fullmatch(name):
            raise MalformedError(f"{name} is over {disk.MOST_AT_ONCE >> 20} MiB; make it smaller")
        if self._size > MOST_BYTES or len(self.files) >= MOST_FILES:
            is_large = self._size > MOST_BYTES
            most = f"{MOST_BYTES >> 30} GiB" if is_large else f"{MOST_FILES:,} files"
            raise MalformedError(
                f"{name} takes the task past {most}; leave out what tests don't need"
            )
        self._unread.append((name, path))
        self.files[name] = File(b"", "executable" if status.st_mode & stat.S_IXUSR else "file")
