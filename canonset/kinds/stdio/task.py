"""A stdio task."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from canonset.kinds.base import Proof
from canonset.kinds.folder import MARKS, FolderTask
from canonset.kinds.stdio import layout
from canonset.model.answer import Answer
from canonset.model.findings import Finding
from canonset.model.tree import Tree

if TYPE_CHECKING:
    from canonset.kinds.answers import Attempt
    from canonset.kinds.stdio.parsed import ParsedStdio
    from canonset.kinds.subject import Subject
    from canonset.runtime import Runtime
    from canonset.sandbox.prepared import PreparedSandbox


class StdioTask(FolderTask):
    kind = "stdio"

    @staticmethod
    def has_part(name: str) -> bool:
        return layout.is_part(name) or name == MARKS

    @property
    def starting_files(self) -> Tree:
        return {
            path: file for path, file in self.files.items() if path.startswith("cases/visible/")
        }

    @property
    def inherited(self) -> dict[str, Any]:
        used = {
            name: language.model_dump(exclude_defaults=True)
            for name, language in self.settings.languages.items()
            if any(path.endswith(tuple(language.extensions)) for path in self.files)
        }
        rules = self.settings.stdio.model_dump(exclude_defaults=True)
        return super().inherited | {"stdio": rules, "languages": used}

    @functools.cached_property
    def examined(self) -> "tuple[ParsedStdio | None, list[Finding]]":
        """Its parts, and what is wrong with it apart from its cases."""
        from canonset.kinds.stdio.parsed import examine

        return examine(self.id, self.files, self.settings)

    def _lint(self) -> list[Finding]:
        parts, findings = self.examined
        return findings + (parts.case_findings if parts else [])

    @property
    def parts(self) -> "ParsedStdio":
        parts = self.examined[0]
        assert parts, "a malformed task is never run"
        return parts

    def prove(self, runtime: "Runtime") -> Proof:
        from canonset.kinds.stdio.gates import prove

        return prove(self.parts, runtime, self.settings.sandbox)

    def sandbox(self, runtime: "Runtime") -> "PreparedSandbox":
        return runtime.prepare(self.parts.requirements(self.parts.solutions), self.settings.sandbox)

    def attempt(self, answer: Answer, required: Sequence[str], runtime: "Runtime") -> "Attempt":
        from canonset.kinds.stdio.grading import attempt

        return attempt(self.parts, answer, self.starting_files, self.settings, runtime)

    def subject(self, runtime: "Runtime") -> "Subject":
        from canonset.kinds.stdio.subject import StdioSubject

        return StdioSubject(self.parts, self.settings, runtime)
