"""A stdio task, read from its folder."""

from typing import TYPE_CHECKING, Any

from canonset.kinds.folder import MARKS, FolderTask
from canonset.kinds.stdio import layout
from canonset.lazy import lazy
from canonset.model.findings import Finding
from canonset.model.tree import Tree, with_links_copied

if TYPE_CHECKING:
    from canonset.kinds.harness import Harness
    from canonset.kinds.stdio.parsed import ParsedStdio
    from canonset.runtime import Runtime


class StdioTask(FolderTask):
    """A problem whose solutions read standard input and write standard output."""

    kind = "stdio"

    @staticmethod
    def has_part(name: str) -> bool:
        return layout.is_part(name) or name == MARKS

    @property
    def directions(self) -> str:
        from canonset.kinds.stdio.languages import known

        parsed, languages = self.examined[0], known(self.settings)
        allowed = parsed.spec.answer_languages if parsed else None
        endings = [languages[name].extensions[0] for name in allowed or () if name in languages]
        names = " or ".join(f"main{ending}" for ending in endings)
        return (
            "Write one program that reads standard input and writes standard output. Save it in "
            f"the current folder as {names or 'main.EXT, such as main.py or main.cpp'}."
        )

    @property
    def starting_files(self) -> Tree:
        return layout.visible(with_links_copied(self.files))

    @property
    def inherited(self) -> dict[str, Any]:
        used = {
            name: language.model_dump(exclude_defaults=True)
            for name, language in self.settings.languages.items()
            if any(path.endswith(tuple(language.extensions)) for path in self.files)
        }
        rules = self.settings.stdio.model_dump(exclude_defaults=True)
        return super().inherited | {"stdio": rules, "languages": used}

    @lazy
    def examined(self) -> "tuple[ParsedStdio | None, list[Finding]]":
        """The parsed task, and what is wrong with it. Faults of its cases are kept apart."""
        from canonset.kinds.stdio.parsed import examine

        return examine(self.id, with_links_copied(self.files), self.settings)

    def _lint(self) -> list[Finding]:
        parsed, findings = self.examined
        return findings + (parsed.case_findings if parsed else [])

    @property
    def parsed(self) -> "ParsedStdio":
        parsed = self.examined[0]
        assert parsed, "a malformed task is never run"
        return parsed

    def harness(self, runtime: "Runtime") -> "Harness":
        from canonset.kinds.stdio.harness import StdioHarness

        return StdioHarness(self.parsed, self.parsed.solutions, self.settings, runtime)
