"""A function problem's proof."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from canonset import rules
from canonset.errors import MalformedError
from canonset.kinds.base import Origin, Proof, Task, checked_marks, log
from canonset.kinds.function import problem, source, values
from canonset.kinds.function.problem import Candidate, Fields, Tests
from canonset.kinds.seen import SeenTasks
from canonset.model import text, tree
from canonset.model.answer import Answer
from canonset.model.config import BankRules
from canonset.model.findings import Code, Finding, finding
from canonset.model.matrix import Matrix
from canonset.model.row import Metadata
from canonset.model.tree import File, Tree

if TYPE_CHECKING:
    from canonset.kinds.answers import Attempt
    from canonset.kinds.function.subject import FunctionSubject
    from canonset.model.trial import Trial
    from canonset.runtime import Runtime
    from canonset.sandbox.prepared import PreparedSandbox

PROBLEM = "problem.json"
MARKS = "equivalent"
SOLUTION = "solution.py"  # where a patch or a working copy has its code


class FunctionTask(Task):
    kind = "function"
    batch_size = 512

    def __init__(self, fields: Fields, origin: Origin, fallback_id: str) -> None:
        self.recordable = type(fields.get("id")) is str and bool(fields["id"])
        super().__init__(fields["id"] if self.recordable else fallback_id, origin)
        self.fields = fields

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
    def title(self) -> str:
        return self._text("title")

    @property
    def statement(self) -> str:
        return self._text("description")

    @property
    def metadata(self) -> Metadata:
        return _metadata(self._text("difficulty"), self._text("category"))

    @functools.cached_property
    def files(self) -> Tree:
        return {PROBLEM: File(values.encode(self.fields).encode())}

    @property
    def inherited(self) -> dict[str, Any]:
        own = self.rules.of_one(self.metadata.category)
        return {"limits": self.settings.limits.unusual(), "bank": own}

    @property
    def starting_files(self) -> Tree:
        return {SOLUTION: File(self._text("starterCode").encode())}

    @functools.cached_property
    def digest(self) -> str:
        # A repeated title is part of the result, though its cause lies in another row.
        context = self.inherited_json + "".join(found.code for found in self._repeats)
        extra = {"/context": File(context.encode())} if context else {}
        if MARKS in self.fields:
            unmarked = {key: value for key, value in self.fields.items() if key != MARKS}
            extra[PROBLEM] = File(values.encode(unmarked).encode())
        return tree.digest({**self.files, **extra})

    @property
    def marks(self) -> Mapping[str, str]:
        try:
            return checked_marks(self.fields.get(MARKS, {}))
        except MalformedError as error:
            raise MalformedError(f'"{MARKS}": {error}') from None

    def meet(self, seen: SeenTasks) -> None:
        super().meet(seen)
        seen.problems[self.metadata.category, self.metadata.difficulty] += 1
        if self.rules.unique_titles and self.title and "checks" not in self.fields:
            first = seen.titles.setdefault(self.title, self.id)
            if first != self.id:
                why = f'{first} has the title "{self.title}" too. Rename one'
                self._repeats.append(finding(Code.DUPLICATE_TITLE, why))

    def _lint(self) -> list[Finding]:
        return self._examined[1]

    def prove(self, runtime: "Runtime") -> Proof:
        return self.prove_all([self], runtime)[0]

    @classmethod
    def prove_all(cls, tasks: Sequence[Self], runtime: "Runtime") -> list[Proof]:
        """The tasks share their settings."""
        from canonset.kinds.function.running import start_and_references

        settings = tasks[0].settings
        sandbox = tasks[0].sandbox(runtime)
        environment = sandbox.as_used(settings.limits)
        starters = [task.candidate(task.fields["starterCode"]) for task in tasks]
        solutions = [task.candidate(task.fields["solution"]) for task in tasks]

        proofs = []
        for start, first, second in start_and_references(
            starters, solutions, settings.limits, sandbox, runtime
        ):
            matrix = Matrix.of(start, [first, second])
            logs = [log("start", start), log("reference", first), log("reference", second)]
            proofs.append(Proof(rules.judge(matrix), matrix, logs, environment))
        return proofs

    def sandbox(self, runtime: "Runtime") -> "PreparedSandbox":
        from canonset.environments.base import Requirements
        from canonset.toolchains.python import Python

        requirements = Requirements(Python(), self.rules.python, tuple(self.rules.packages))
        return runtime.prepare(requirements, self.settings.sandbox)

    def attempt(self, answer: Answer, required: Sequence[str], runtime: "Runtime") -> "Attempt":
        from canonset.kinds import answers
        from canonset.kinds.function.running import alone
        from canonset.sandbox.base import SEEDS

        if answer.form in ("patch", "tree"):
            files, repairs = answers.files_of(answer, self.starting_files)
            code = text.decode(files.get(SOLUTION, File(b"")).data, "replace")
        else:
            code, _, repairs = answers.source_of(answer)
        if answer.form == "completion":
            code = self._completed(code)
        sandbox = self.sandbox(runtime).for_one_answer()
        run = alone(self.candidate(code), self.settings.limits, sandbox, SEEDS[0])
        return answers.Attempt(run, repairs)

    def subject(self, runtime: "Runtime") -> "FunctionSubject":
        from canonset.kinds.function.subject import FunctionSubject

        starter, solution = (self.candidate(self._text(k)) for k in ("starterCode", "solution"))
        limits = self.settings.limits
        return FunctionSubject(starter, solution, self.statement, limits, self.sandbox(runtime))

    @classmethod
    def steady(
        cls, proofs: Mapping[Self, Proof], trials: Sequence["Trial"], runtime: "Runtime"
    ) -> set[Self]:
        from canonset.kinds.function.subject import steady

        subjects = {task.subject(runtime): task for task in proofs}
        known = {one: matrix for one, task in subjects.items() if (matrix := proofs[task].matrix)}
        return {subjects[one] for one in steady(known, trials, runtime)}

    def _completed(self, code: str) -> str:
        if prompt := self._text("prompt"):
            futures = re.compile(r"^from __future__ .*\n", re.MULTILINE)  # They must come first.
            return "".join(futures.findall(code)) + prompt + futures.sub("", code)
        starter = self._text("starterCode")
        is_body = source.is_body(code)
        name = source.entry_point(starter, self._text("solution"))
        return source.with_body(starter, name, code) if is_body else code

    def candidate(self, code: str) -> Candidate:
        tests = self._examined[0]
        assert tests, "a malformed task is never run"
        return Candidate(code, tests, self.rules.exact_integers)

    @functools.cached_property
    def _examined(self) -> tuple[Tests | None, list[Finding]]:
        return problem.examine(self.fields, self.rules)

    def _text(self, key: str) -> str:
        value = self.fields.get(key)
        return text.encodable(value) if type(value) is str else ""


@functools.lru_cache(maxsize=1024)
def _metadata(difficulty: str, category: str) -> Metadata:
    return Metadata(difficulty=difficulty, category=category)
