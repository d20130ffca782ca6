"""A function problem, read from a row of a bank."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from canonset.errors import MalformedError
from canonset.kinds.base import Origin, SeenTasks, Task
from canonset.kinds.function import problem, values
from canonset.kinds.function.problem import SOLUTION, Fields, Suites, Tests
from canonset.lazy import lazy
from canonset.model import text, tree
from canonset.model.config import BankRules
from canonset.model.findings import Code, Finding, finding
from canonset.model.row import Metadata
from canonset.model.tree import File, Tree

if TYPE_CHECKING:
    from canonset.kinds.harness import Harness
    from canonset.runtime import Runtime

PROBLEM = "problem.json"
MARKS = "equivalent"


class FunctionTask(Task):
    """A starter, a solution and a few tests."""

    kind = "function"
    batch_size = 512
    marks_place = f'the key "{MARKS}"'

    def __init__(
        self, fields: Fields, origin: Origin, fallback_id: str, warnings: Sequence[Finding] = ()
    ) -> None:
        """`warnings` are about the row from which `fields` were converted."""
        self.recordable = type(fields.get("id")) is str and bool(fields["id"])
        super().__init__(fields["id"] if self.recordable else fallback_id, origin)
        self.fields = fields
        self._warnings = warnings
        # Problems with suites run one by one, so a large batch would only hold results back.
        if "suites" in fields:
            self.batch_size = 16

    @classmethod
    def from_files(cls, name: str, files: Tree, origin: Origin) -> Self:
        try:
            fields = dict(values.decode(files[PROBLEM].data))
        except (KeyError, TypeError, ValueError, RecursionError):
            raise MalformedError(f"its files hold no {PROBLEM} that can be read") from None
        return cls(fields | {"id": name}, origin, name)

    @property
    def rules(self) -> BankRules:
        return self.settings.bank

    @property
    def affinity(self) -> str:
        tests = self._examined[0] if problem.is_imported(self.fields) else None
        if isinstance(tests, Suites):
            return f"{self.kind} suites"
        return f"{self.kind} numpy" if tests and problem.needs_numpy(tests) else self.kind

    @property
    def title(self) -> str:
        return self._text("title")

    @property
    def statement(self) -> str:
        return self._text("description")

    @property
    def directions(self) -> str:
        return f"Write your answer in {SOLUTION} in the current folder, which has the starter code."

    @lazy
    def metadata(self) -> Metadata:
        return _metadata(self._text("difficulty"), self._text("category"))

    @lazy
    def files(self) -> Tree:
        return {PROBLEM: File(values.encode(self.fields).encode())}

    @property
    def inherited(self) -> dict[str, Any]:
        own = self.rules.for_category(self.metadata.category)
        return {"limits": self.settings.limits.unusual(), "bank": own}

    @property
    def starting_files(self) -> Tree:
        return {SOLUTION: File(self._text("starterCode").encode())}

    @lazy
    def digest(self) -> str:
        # A repeated title changes the verdict, so it counts, though its cause is in another row.
        context = self.inherited_json + "".join(found.code for found in self._duplicates)
        extra = {"/context": File(context.encode())} if context else {}
        if MARKS in self.fields:
            unmarked = {key: value for key, value in self.fields.items() if key != MARKS}
            extra[PROBLEM] = File(values.encode(unmarked).encode())
        return tree.digest({**self.files, **extra})

    def _read_marks(self) -> object:
        return self.fields.get(MARKS, {})

    def register(self, seen: SeenTasks) -> None:
        super().register(seen)
        metadata, title = self.metadata, self.title
        seen.problems[metadata.category, metadata.difficulty] += 1
        if self.rules.unique_titles and title and not problem.is_imported(self.fields):
            first = seen.titles.setdefault(title, self.id)
            if first != self.id:
                why = f'{first} has the title "{title}" too. Rename one'
                self._duplicates.append(finding(Code.DUPLICATE_TITLE, why))

    def _lint(self) -> list[Finding]:
        return [*self._examined[1], *self._warnings]

    def harness(self, runtime: "Runtime") -> "Harness":
        from canonset.kinds.function.harness import DifferentialHarness, FunctionHarness

        tests = self._examined[0]
        assert tests, "a malformed task is never run"
        if isinstance(tests, Suites):
            return DifferentialHarness(self.fields, tests, self.settings, runtime, self.digest)
        return FunctionHarness(self.fields, tests, self.settings, runtime)

    @lazy
    def _examined(self) -> tuple[Tests | None, list[Finding]]:
        return problem.examine(self.fields, self.rules)

    def _text(self, key: str) -> str:
        value = self.fields.get(key)
        return text.encodable(value) if type(value) is str else ""


@functools.lru_cache(maxsize=1024)
def _metadata(difficulty: str, category: str) -> Metadata:
    return Metadata(difficulty=difficulty, category=category)
