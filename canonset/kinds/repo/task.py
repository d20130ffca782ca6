"""A repo task's proof."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from canonset import rules
from canonset.kinds.base import Proof, log
from canonset.kinds.folder import MARKS, FolderTask
from canonset.model import tree
from canonset.model.answer import Answer
from canonset.model.matrix import Matrix
from canonset.model.row import Finding
from canonset.model.tree import Tree

if TYPE_CHECKING:
    from canonset.environments.lab import Lab
    from canonset.kinds.answers import Attempt
    from canonset.kinds.repo.parts import Parts
    from canonset.kinds.subject import Subject
    from canonset.sandbox.bench import Bench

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
    def parts(self) -> "Parts":
        parts = self._examined[0]
        assert parts, "a malformed task is never run"
        return parts

    def _lint(self) -> list[Finding]:
        return self._examined[1]

    def prove(self, lab: "Lab") -> Proof:
        from canonset.kinds.repo import coverage

        parts = self.parts
        bench = self.bench(lab)
        # The two seeds come first, so that their workers warm up side by side.
        plan = [(parts.start, 0), (parts.reference, 1), (parts.reference, 0)]
        plan += [(solution, 0) for solution in parts.solutions]
        start, second, first, *others = lab.map(lambda step: parts.run(*step, bench), plan)

        matrix = Matrix.of(start, [first, second])
        findings = rules.judge(matrix) + rules.abridged([*coverage.findings(parts, matrix)])
        logs = [log("start", start), log("reference", first), log("reference", second)]
        is_sound = not rules.has_errors(findings)
        for solution, run in zip(parts.solutions, others, strict=True):
            logs.append(log(solution.role, run, solution.name))
            if is_sound:
                findings += rules.judge_solution(solution.role, solution.name, matrix, run)
        return Proof(findings, matrix, logs, bench.as_used(parts.suite.limits))

    def bench(self, lab: "Lab") -> "Bench":
        return lab.bench(self.parts.needs, self.settings.sandbox)

    def attempt(self, answer: Answer, required: Sequence[str], lab: "Lab") -> "Attempt":
        from canonset.kinds.repo.grading import attempt

        return attempt(
            self.parts, answer, required, lambda needs: lab.bench(needs, self.settings.sandbox)
        )

    def subject(self, lab: "Lab") -> "Subject":
        from canonset.kinds.repo.subject import RepoSubject

        return RepoSubject(self.parts, self.bench(lab))

    @functools.cached_property
    def _examined(self) -> "tuple[Parts | None, list[Finding]]":
        from canonset.kinds.repo.parts import examine  # `check` needs none of this.

        return examine(self.files, self.settings.limits)
