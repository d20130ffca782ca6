"""Reading commits with git's plumbing, so that no hook, filter or pager of a project runs."""

import io
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from canonset.environments import cache
from canonset.environments.base import Say, last_lines
from canonset.errors import InputError, MachineError
from canonset.model.tree import File, Mode, Tree

_MODES: dict[bytes, Mode] = {b"100755": "executable", b"120000": "link"}
# One entry of `git ls-tree -z`: its mode, type, object id and path.
_TREE_ENTRY = re.compile(rb"(\d+) (\w+) (\w+)\t([^\0]*)\0")
_URL = re.compile(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
# When canonset runs from a hook or alias, these would point git at another repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class Commit(NamedTuple):
    """A commit's metadata. `date` is the committer's."""

    sha: str
    parents: list[str]
    date: datetime
    message: str


class Repository(NamedTuple):
    """A git repository on this machine."""

    folder: Path
    name: str

    @classmethod
    def open(cls, source: str, say: Say) -> "Repository":
        """Open a local clone, or fetch a URL into the cache."""
        if os.path.isdir(source):
            repository = cls(Path(source), _name(os.path.abspath(source)))
            repository._git("rev-parse", "--git-dir", problem=f"{source} cannot be read")
            return repository
        if not _URL.match(source):
            raise InputError(f"{source}: no such folder, and not the URL of a repository")
        folder, shown = cache.folder("clones", cache.key(source)), re.sub("//.*@", "//", source)
        repository = cls(folder, _name(source))
        with cache.building(folder):
            say(f"Fetching {shown}")
            folder.mkdir(exist_ok=True)
            repository._git("init", "--bare", "--quiet", ".")
            refs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/default")
            problem = f"cannot fetch {shown}"
            repository._git("fetch", "--quiet", "--", source, *refs, problem=problem)
            repository._git("symbolic-ref", "HEAD", "refs/default")
        return repository

    def commit(self, revision: str) -> Commit:
        problem = f'{self.name} has no commit "{revision}". If the clone is shallow, deepen it'
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        sha = self._git("rev-parse", *arguments, problem=problem).decode().strip()
        head, _, message = self._git("cat-file", "commit", sha).partition(b"\n\n")
        parents = [parent.decode() for parent in re.findall(rb"(?m)^parent (\w+)", head)]
        stamp = re.search(rb"(?m)^committer .*> (\d{1,11}) ", head)
        date = datetime.fromtimestamp(int(stamp[1]) if stamp else 0, UTC)
        return Commit(sha, parents, date, message.decode(errors="replace").strip())

    def history(self, revisions: str, most: int | None) -> list[str]:
        """The ids of the commits in a range, newest first, without merges."""
        limit = [f"--max-count={most}"] if most else []
        arguments = ("--no-merges", *limit, "--end-of-options", revisions, "--")
        problem = f'"{revisions}" is no range of {self.name}'
        return self._git("rev-list", *arguments, problem=problem).decode().split()

    def changed_paths(self, sha: str) -> list[str]:
        names = self._git("diff-tree", "-r", "-z", "--no-commit-id", "--name-only", sha)
        return [os.fsdecode(name) for name in names.split(b"\0") if name]

    def version_at(self, sha: str) -> str:
        """The version in the nearest tag. Some projects take their version number from git."""
        try:
            tag = self._git("describe", "--tags", "--abbrev=0", sha).decode(errors="replace")
        except InputError:
            return ""
        return version[0] if (version := re.search(r"\d+(?:\.\d+)+", tag)) else ""

    def snapshot(self, sha: str) -> tuple[Tree, list[str]]:
        """The files of a commit, and the paths of its submodules."""
        listing = _TREE_ENTRY.findall(self._git("ls-tree", "-r", "-z", "--full-tree", sha))
        entries = [(mode, kind, name, os.fsdecode(path)) for mode, kind, name, path in listing]
        blobs = [(mode, name, path) for mode, kind, name, path in entries if kind == b"blob"]
        names_to_read = b"".join(name + b"\n" for _, name, _ in blobs)
        stream, files = io.BytesIO(self._git("cat-file", "--batch", given=names_to_read)), {}
        for mode, _, path in blobs:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise InputError(f"{self.name} lacks the content of {path}. Use a full clone")
            files[path] = File(stream.read(int(size)), _MODES.get(mode, "file"))
            stream.read(1)
        return files, [path for _, kind, _, path in entries if kind != b"blob"]

    def _git(self, *arguments: str, given: bytes = b"", problem: str = "git failed") -> bytes:
        if not shutil.which("git"):
            raise MachineError("`git` is not on PATH. Install it")
        variables = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
        command = ["git", "-C", str(self.folder), "-c", "core.fsmonitor=false", *arguments]
        variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
        done = subprocess.run(command, input=given, capture_output=True, env=variables)
        if done.returncode:
            details = last_lines(done.stderr.decode(errors="replace"))
            raise InputError(f"{problem}: {details}" if details else problem)
        return done.stdout


def _name(source: str) -> str:
    name = re.split(r"[/:\\]", re.sub(r"/?\.git/*$|/+$", "", source))[-1]
    return re.sub(r"[^\w.-]+", "-", name).strip(".-") or "repository"
