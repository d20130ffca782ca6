"""A repo task, read from its folder."""

from typing import TYPE_CHECKING

from canonset.kinds.folder import MARKS, FolderTask
from canonset.lazy import lazy
from canonset.model import tree
from canonset.model.findings import Finding
from canonset.model.tree import Tree

if TYPE_CHECKING:
    from canonset.kinds.harness import Harness
    from canonset.kinds.repo.parsed import ParsedRepo
    from canonset.runtime import Runtime

_PARTS = frozenset(
    {"task.toml", "statement.md", "notes.md", "Dockerfile", MARKS}
    | {"start", "reference", "reference.patch", "hidden", "solutions"}
)


class RepoTask(FolderTask):
    """A starting tree, a reference, and hidden tests that are laid over either."""

    kind = "repo"

    @staticmethod
    def has_part(name: str) -> bool:
        return name in _PARTS

    @property
    def starting_files(self) -> Tree:
        return self._start

    @lazy
    def _start(self) -> Tree:
        return tree.subtree(self.files, "start")

    @property
    def parsed(self) -> "ParsedRepo":
        parsed = self._examined[0]
        assert parsed, "a malformed task is never run"
        return parsed

    def _lint(self) -> list[Finding]:
        return self._examined[1]

    def harness(self, runtime: "Runtime") -> "Harness":
        from canonset.kinds.repo.harness import RepoHarness

        return RepoHarness(self.parsed, self.settings, runtime, self.digest)

    @lazy
    def _examined(self) -> "tuple[ParsedRepo | None, list[Finding]]":
        from canonset.kinds.repo.parsed import examine  # `check` needs none of this.

        return examine(self.files, self.settings.limits)
