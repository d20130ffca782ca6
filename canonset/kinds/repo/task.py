"""A repo task's proof."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from canonset import rules
from canonset.kinds.base import Proof, log
from canonset.kinds.folder import MARKS, FolderTask
from canonset.model import tree
from canonset.model.answer import Answer
from canonset.model.findings import Finding, errors_in
from canonset.model.matrix import Matrix
from canonset.model.tree import Tree

if TYPE_CHECKING:
    from canonset.kinds.answers import Attempt
    from canonset.kinds.repo.parsed import ParsedRepo
    from canonset.kinds.subject import Subject
    from canonset.runtime import Runtime
    from canonset.sandbox.prepared import PreparedSandbox

_PARTS = frozenset(
    {"task.toml", "statement.md", "notes.md", "Dockerfile", MARKS}
    | {"start", "reference", "reference.patch", "hidden", "solutions"}
)


class RepoTask(FolderTask):
    kind = "repo"

    @staticmethod
    def has_part(name: str) -> bool:
        return name in _PARTS

    @property
    def starting_files(self) -> Tree:
        return tree.subtree(self.files, "start")

    @property
    def parts(self) -> "ParsedRepo":
        parts = self._examined[0]
        assert parts, "a malformed task is never run"
        return parts

    def _lint(self) -> list[Finding]:
        return self._examined[1]

    def prove(self, runtime: "Runtime") -> Proof:
        from canonset.kinds.repo import coverage

        parts = self.parts
        sandbox = self.sandbox(runtime)
        # The two seeds come first, so that their workers warm up side by side.
        plan = [(parts.start, 0), (parts.reference, 1), (parts.reference, 0)]
        plan += [(solution, 0) for solution in parts.solutions]
        start, second, first, *others = runtime.map(lambda step: parts.run(*step, sandbox), plan)

        matrix = Matrix.of(start, [first, second])
        findings = rules.judge(matrix) + rules.abridged([*coverage.findings(parts, matrix)])
        logs = [log("start", start), log("reference", first), log("reference", second)]
        is_sound = not errors_in(findings)
        for solution, run in zip(parts.solutions, others, strict=True):
            logs.append(log(solution.role, run, solution.name))
            if is_sound:
                findings += rules.judge_solution(solution.role, solution.name, matrix, run)
        return Proof(findings, matrix, logs, sandbox.as_used(parts.suite.limits))

    def sandbox(self, runtime: "Runtime") -> "PreparedSandbox":
        return runtime.prepare(self.parts.requirements, self.settings.sandbox)

    def attempt(self, answer: Answer, required: Sequence[str], runtime: "Runtime") -> "Attempt":
        from canonset.kinds.repo.grading import attempt

        return attempt(
            self.parts,
            answer,
            required,
            lambda requirements: runtime.prepare(requirements, self.settings.sandbox),
        )

    def subject(self, runtime: "Runtime") -> "Subject":
        from canonset.kinds.repo.subject import RepoSubject

        return RepoSubject(self.parts, self.sandbox(runtime))

    @functools.cached_property
    def _examined(self) -> "tuple[ParsedRepo | None, list[Finding]]":
        from canonset.kinds.repo.parsed import examine  # `check` needs none of this.

        return examine(self.files, self.settings.limits)
