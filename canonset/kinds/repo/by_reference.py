"""A repo task whose starting code is a commit of a repository, and not a start/ folder."""

import json
import os
import weakref
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from canonset.errors import MachineError
from canonset.git import addresses
from canonset.kinds.base import Origin
from canonset.kinds.repo.task import RepoTask
from canonset.lazy import lazy
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import File, Tree

if TYPE_CHECKING:
    from canonset.kinds.repo.parsed import ParsedRepo
    from canonset.kinds.repo.spec import StartSpec

PATCH = "start.patch"

# A program may keep thousands of tasks, and their trees would not fit in memory. So a tree is held
# only while it is in use or among the latest, and is otherwise read again from the store.
_latest: "deque[ParsedRepo]" = deque(maxlen=8)


class TaskByReference(RepoTask):
    """A repo task with `[start]`. Its digest needs no tree, since the commit's id fixes that."""

    def __init__(self, name: str, files: Tree, origin: Origin) -> None:
        super().__init__(name, files, origin)
        # A row of a data set counts as lying where `import` would write it, beside that file.
        place = os.path.abspath(origin.place)
        self._folder = Path(place).parent / "task" if origin.row else Path(place)
        self._given: Tree | MachineError | None = None
        self._findings: list[Finding] | None = None
        self._parsed: weakref.ref[ParsedRepo] | None = None

    @staticmethod
    def has_part(name: str) -> bool:
        return name == PATCH or RepoTask.has_part(name)

    def give_start(self, files: Tree) -> None:
        """Use this starting code, which the caller has read from the commit already."""
        self._given = files

    def with_files(self, files: Tree) -> Self:
        task = super().with_files(files)
        task.give_start(self.starting_files)
        return task

    @property
    def repo(self) -> str:
        """The repository's address, as a row may hold it."""
        return addresses.public(str(self._start_table.get("repo", "")))

    @property
    def commit(self) -> str:
        return str(self._start_table.get("commit", ""))

    @lazy
    def files(self) -> Tree:
        """The task's files, with no credentials and no folder of this machine in `repo`."""
        if self._start_table.get("repo", "") == self.repo:
            return self._files
        import tomli_w

        spec = {**self._lenient_toml, "start": {**self._start_table, "repo": self.repo}}
        return {**self._files, "task.toml": File(tomli_w.dumps(spec).encode())}

    def _hashed(self) -> dict[str, File]:
        """Where the repository lies changes no result, so only whether `repo` is usable counts."""
        repo = self._start_table.get("repo")
        is_usable = isinstance(repo, str) and bool(repo.strip()) and addresses.is_usable(repo)
        spec = {**self._lenient_toml, "start": {**self._start_table, "repo": is_usable}}
        canonical = json.dumps(spec, sort_keys=True, default=repr)
        return {**super()._hashed(), "task.toml": File(canonical.encode())}

    @property
    def starting_files(self) -> Tree:
        """Raises MachineError if this machine cannot get them. A malformed task may have none."""
        parsed = self._examine(may_fetch=True)[0]
        return parsed.start.files if parsed else {}

    @property
    def parsed(self) -> "ParsedRepo":
        """Raises MachineError if this machine cannot get the starting code."""
        parsed = self._examine(may_fetch=True)[0]
        assert parsed, "a malformed task is never run"
        return parsed

    def _lint(self) -> list[Finding]:
        try:
            return self._examine(may_fetch=True)[1] if self._findings is None else self._findings
        except MachineError as error:
            return [finding(Code.MACHINE_FAULT, str(error))]

    def lint_offline(self) -> list[Finding]:
        try:
            return self._duplicates + self._examine(may_fetch=False)[1]
        except MachineError as error:
            why = f"its patches and paths were not checked, since {error}"
            return [*self._duplicates, finding(Code.START_UNREAD, why)]

    def __getstate__(self) -> dict[str, Any]:
        """Take the starting code along, since another machine may have no way to the clone."""
        given: Tree | MachineError | None
        try:
            given = self.starting_files or None
        except MachineError as error:
            given = error
        return {**vars(self), "_given": given, "_findings": None, "_parsed": None}

    @property
    def _start_table(self) -> dict[str, Any]:
        table = self._lenient_toml["start"]
        return table if isinstance(table, dict) else {"": table}

    def _examine(self, may_fetch: bool) -> "tuple[ParsedRepo | None, list[Finding]]":
        from canonset.kinds.repo.parsed import examine  # `check` needs none of this.

        parsed = self._parsed() if self._parsed else None
        if self._findings is None or (self._parsed and not parsed):
            parsed, findings = examine(
                self._files, self.settings.limits, lambda spec: self._read_start(spec, may_fetch)
            )
            if parsed:
                self._parsed = weakref.ref(parsed)
                _latest.append(parsed)
            self._findings = findings
        return parsed, self._findings

    def _read_start(self, spec: "StartSpec", may_fetch: bool) -> Tree:
        from canonset.kinds.repo import start

        if isinstance(self._given, MachineError):
            raise self._given
        patch = self._files.get(PATCH, File(b"")).data
        return self._given or start.read(spec, patch, self._folder, may_fetch)
