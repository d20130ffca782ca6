"""Reading commits, with git's plumbing only, so that no hook, filter or pager of theirs runs."""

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
_URL = re.compile(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
# A hook or an alias sets these, and they would lead git to another repository.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    date: datetime
    message: str


class Snapshot(NamedTuple):
    files: Tree
    submodules: list[str]


class Repository:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name

    @classmethod
    def open(cls, source: str, say: Say) -> "Repository":
        """A clone on this machine, or else a URL, which is cloned into the cache."""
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
            repository._git(
                "fetch", "--quiet", "--", source, *refs, problem=f"cannot fetch {shown}"
            )
            repository._git("symbolic-ref", "HEAD", "refs/default")
        return repository

    def commit(self, revision: str) -> Commit:
        problem = f'{self.name} has no commit "{revision}". If the clone is shallow, deepen it'
        words = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        sha = self._git("rev-parse", *words, problem=problem).decode().strip()
        head, _, message = self._git("cat-file", "commit", sha).partition(b"\n\n")
        parents = [parent.decode() for parent in re.findall(rb"(?m)^parent (\w+)", head)]
        stamp = re.search(rb"(?m)^committer .*> (\d{1,11}) ", head)
        date = datetime.fromtimestamp(int(stamp[1]) if stamp else 0, UTC)
        return Commit(sha, parents, date, message.decode(errors="replace").strip())

    def history(self, revisions: str, most: int | None) -> list[str]:
        """Newest first, without merges."""
        limit = [f"--max-count={most}"] if most else []
        words = ("--no-merges", *limit, "--end-of-options", revisions, "--")
        problem = f'"{revisions}" is no range of {self.name}'
        return self._git("rev-list", *words, problem=problem).decode().split()

    def changed_paths(self, sha: str) -> list[str]:
        names = self._git("diff-tree", "-r", "-z", "--no-commit-id", "--name-only", sha)
        return [os.fsdecode(name) for name in names.split(b"\0") if name]

    def version_at(self, sha: str) -> str:
        """That of the nearest tag, for projects that ask git for theirs."""
        try:
            tag = self._git("describe", "--tags", "--abbrev=0", sha).decode(errors="replace")
        except InputError:
            return ""
        return version[0] if (version := re.search(r"\d+(?:\.\d+)+", tag)) else ""

    def snapshot(self, sha: str) -> Snapshot:
        listing = self._git("ls-tree", "-r", "-z", "--full-tree", sha).split(b"\0")[:-1]
        entries = list(map(_entry, listing))
        blobs = [(mode, name, path) for mode, kind, name, path in entries if kind == b"blob"]
        asked = b"".join(name + b"\n" for _, name, _ in blobs)
        stream, files = io.BytesIO(self._git("cat-file", "--batch", given=asked)), {}
        for mode, _, path in blobs:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise InputError(f"{self.name} lacks the content of {path}. Use a full clone")
            files[path] = File(stream.read(int(size)), _MODES.get(mode, "file"))
            stream.read(1)
        return Snapshot(files, [path for _, kind, _, path in entries if kind != b"blob"])

    def _git(self, *words: str, given: bytes = b"", problem: str = "git failed") -> bytes:
        if not shutil.which("git"):
            raise MachineError("`git` is not on PATH. Install it")
        variables = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
        command = ["git", "-C", str(self.folder), "-c", "core.fsmonitor=false", *words]
        variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
        done = subprocess.run(command, input=given, capture_output=True, env=variables)
        if done.returncode:
            said = last_lines(done.stderr.decode(errors="replace"))
            raise InputError(f"{problem}: {said}" if said else problem)
        return done.stdout


def _entry(line: bytes) -> tuple[bytes, bytes, bytes, str]:
    head, _, path = line.partition(b"\t")
    mode, kind, name = head.split()
    return mode, kind, name, os.fsdecode(path)


def _name(source: str) -> str:
    name = re.split(r"[/:\\]", re.sub(r"/?\.git/*$|/+$", "", source))[-1]
    return re.sub(r"[^\w.-]+", "-", name).strip(".-") or "repository"
