"""Reading a project's history."""

import contextlib
import os
import re
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from canonset.environments.base import Say
from canonset.errors import InputError
from canonset.git import addresses, clones, plumbing
from canonset.model.tree import File, Tree

# One entry of `git ls-tree -z`: its mode, type, object id and path.
_TREE_ENTRY = re.compile(rb"(\d+) (\w+) (\w+)\t([^\0]*)\0")
_MOST_ABSENT = 0.01  # the share of a commit's files that a clone may lack
_URL = re.compile(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")


class Commit(NamedTuple):
    """A commit's metadata. `date` is the committer's."""

    sha: str
    parents: list[str]
    date: datetime
    message: str


class Snapshot(NamedTuple):
    """The files of a commit, and the paths that have no content here."""

    files: Tree
    submodules: list[str]
    absent: list[str]


class Repository(NamedTuple):
    """A git repository on this machine."""

    folder: Path
    name: str
    source: str = ""  # the URL that it was fetched from, if it lies in the cache

    @classmethod
    def open(cls, source: str, say: Say) -> "Repository":
        """Open a local clone, or fetch a URL into the cache."""
        if os.path.isdir(source):
            repository = cls(Path(source), addresses.name_of(os.path.abspath(source)))
            repository._git("rev-parse", "--git-dir", problem=f"{source} cannot be read")
            return repository
        if not _URL.match(source):
            raise InputError(f"{source}: no such folder, and not the URL of a repository")
        say(f"Fetching {re.sub('//.*@', '//', source)}")
        return cls(clones.fetch_all(source), addresses.name_of(source), source)

    @property
    def url(self) -> str:
        """The URL that it came from, without credentials. Empty if it has none."""
        if self.source:
            return addresses.url_of(self.source)
        with contextlib.suppress(InputError):
            return addresses.url_of(os.fsdecode(self._git("config", "remote.origin.url")).strip())
        return ""

    def commit(self, revision: str) -> Commit:
        problem = f'{self.name} has no commit "{revision}". If the clone is shallow, deepen it'
        try:
            sha = self._resolve(revision, problem)
        except InputError:  # An exported image has only a stand-in for the commit that it names.
            sha = self._resolve(f"refs/replace/{revision}", problem)
        head, _, message = self._git("cat-file", "commit", sha).partition(b"\n\n")
        parents = [parent.decode() for parent in re.findall(rb"(?m)^parent (\w+)", head)]
        stamp = re.search(rb"(?m)^committer .*> (\d{1,11}) ", head)
        date = datetime.fromtimestamp(int(stamp[1]) if stamp else 0, UTC)
        return Commit(sha, parents, date, message.decode(errors="replace").strip())

    def has(self, sha: str) -> bool:
        return bool(plumbing.read_objects(self.folder, [sha], online=True))

    def history(self, revisions: str, most: int | None) -> list[str]:
        """The ids of the commits in a range, newest first, without merges."""
        limit = [f"--max-count={most}"] if most else []
        arguments = ("--no-merges", *limit, "--end-of-options", revisions, "--")
        problem = f'"{revisions}" is no range of {self.name}'
        return self._git("rev-list", *arguments, problem=problem).decode().split()

    def changed_paths(self, sha: str, parent: str) -> list[str]:
        names = self._git("diff-tree", "-r", "-z", "--name-only", parent, sha)
        return [os.fsdecode(name) for name in names.split(b"\0") if name]

    def version_at(self, sha: str) -> str:
        """The version in the nearest tag. Some projects take their version number from git."""
        try:
            tag = self._git("describe", "--tags", "--abbrev=0", sha).decode(errors="replace")
        except InputError:
            return ""
        return version[0] if (version := re.search(r"\d+(?:\.\d+)+", tag)) else ""

    def snapshot(self, sha: str, needed: Collection[str] = ()) -> Snapshot:
        """The files of a commit. A mirror may lack a few large ones, unless they are `needed`."""
        listing = _TREE_ENTRY.findall(self._git("ls-tree", "-r", "-z", "--full-tree", sha))
        entries = [(mode, kind, name, os.fsdecode(path)) for mode, kind, name, path in listing]
        blobs = [
            (mode, name.decode(), path) for mode, kind, name, path in entries if kind == b"blob"
        ]
        objects = plumbing.read_objects(self.folder, {name for _, name, _ in blobs}, online=True)
        absent = [path for _, name, path in blobs if name not in objects]
        is_minor = len(absent) <= max(1, _MOST_ABSENT * len(blobs))
        for path in (path for path in absent if path in needed or not is_minor):
            raise InputError(f"{self.name} lacks the content of {path}. Use a full clone")
        files = {
            path: File(objects[name].data, plumbing.MODES.get(mode, "file"))
            for mode, name, path in blobs
            if name in objects
        }
        return Snapshot(files, [path for _, kind, _, path in entries if kind != b"blob"], absent)

    def _resolve(self, revision: str, problem: str) -> str:
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self._git("rev-parse", *arguments, problem=problem).decode().strip()

    def _git(self, *arguments: str, problem: str = "git failed") -> bytes:
        # The user chose this clone, so it may fetch what it lacks if it is a partial one.
        return plumbing.run(self.folder, *arguments, problem=problem, online=True)
