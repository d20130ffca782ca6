"""The one way to run a candidate. Each kind of task has a harness, and every command uses it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, NamedTuple

from canonset import rules
from canonset.environments.base import Requirements
from canonset.errors import InputError
from canonset.lazy import lazy
from canonset.model.answer import Answer
from canonset.model.candidate import Candidate, Feature, RunOptions, Side
from canonset.model.config import Limits, Settings
from canonset.model.findings import Finding
from canonset.model.run import Matrix, Run, shortfall
from canonset.model.tree import Tree
from canonset.runtime import Runtime
from canonset.sandbox.pool import PreparedSandbox


class Example(NamedTuple):
    """An input that no test has, and what the reference makes of it, in the task's language."""

    given: str  # a call, or the text of standard input
    expected: str  # the value or the output; or the exception's type, if `raises`
    raises: bool = False
    setup: tuple[str, ...] = ()  # the statements that the call needs before it
    path: str = ""  # the file of the reference that defines what is called
    message: str = ""  # the exception's message, if the tests check such messages
    imports: tuple[str, ...] = ()  # the statements that bind the names it uses
    home: str = ""  # the hidden file whose tests make calls like it


class UnwritableError(Exception):
    """An example cannot be written as a test of its task. The message says why."""


class Difference(NamedTuple):
    """How an answer compares with the reference on inputs that no test has."""

    evidence: str = ""  # the simplest input on which they differ, with both results
    agreements: int = 0  # the number of inputs tried, if they never differ
    example: Example | None = None  # that input, if it can be written as a test


class Transcript(NamedTuple):
    """A case that is a program's input and output."""

    given: bytes
    expected: bytes
    is_visible: bool


class Workspace(NamedTuple):
    """What an episode starts with, besides the task's environment."""

    files: Tree
    limits: Limits
    pythonpath: Sequence[str] = ()  # folders of the tree
    variables: Mapping[str, str] = {}
    build: Sequence[str] = ()  # shell commands


class Harness(ABC):
    """Runs candidates against the tests of one well-formed task."""

    start: Candidate
    reference: Candidate
    solutions: Sequence[Candidate] = ()  # the other accepted solutions, and the rejected ones
    sides: ClassVar[Sequence[Side]] = ("start", "reference")  # those that have code to run
    limits: Limits

    def __init__(self, settings: Settings, runtime: Runtime) -> None:
        self.settings, self.runtime = settings, runtime

    @property
    @abstractmethod
    def requirements(self) -> Requirements:
        """What a sandbox must have to run the task's own code."""

    @lazy
    def sandbox(self) -> PreparedSandbox:
        return self.runtime.prepare(self.requirements, self.settings.sandbox)

    def side(self, name: Side) -> Candidate:
        return self.start if name == "start" else self.reference

    def build(self) -> list[Finding]:
        """Compile the task's own programs. A task that gets a finding here is not run."""
        return []

    @abstractmethod
    def candidate(self, answer: Answer) -> Candidate:
        """Read an answer. Raises PatchError if it cannot be applied."""

    @abstractmethod
    def run(self, candidate: Candidate, options: RunOptions) -> Run:
        """Run one candidate in a sandbox of its own. Raises MachineError if the machine cannot."""

    @classmethod
    def run_batch(cls, plan: Sequence["PlannedRun"]) -> list[Run | None]:
        """Let many candidates share a sandbox, if this kind can. None marks one that has not run.

        Candidates in a batch may affect each other, so `run_all` decides which results count.
        """
        return [None] * len(plan)

    def judge(self, matrix: Matrix, solutions: Sequence[tuple[Candidate, Run]]) -> list[Finding]:
        """What the runs of `verify` show to be wrong with the task."""
        return rules.judge(matrix)

    def shortfall_here(self, tests: Sequence[str]) -> str:
        """Say why the reference does not pass these tests on this machine, if it does not."""
        return shortfall(tests, self.run(self.reference, RunOptions()))

    def hidden_values(self) -> bytes:
        """Source text with the inputs and the expected values of the hidden tests."""
        return b"\n".join(file.data for file in self.test_sources.values())

    @abstractmethod
    def workspace(self, start: Tree, reference: bool, tests: bool) -> Workspace:
        """Where an agent works. Only for an author are the reference or the tests laid in."""

    # The rest describes the task to an audit.

    has_hunks: ClassVar[bool] = False  # The reference has hunks that can be reverted one by one.
    is_mutable: ClassVar[bool] = True  # The reference's lines can be mutated.
    compares_quickly: ClassVar[bool] = True  # `compare` may run even when the budget is spent.
    mutants_per_batch: ClassVar[int] = 1
    grace_seconds: ClassVar[float]  # what a mutant may take beyond a multiple of the reference

    @property
    @abstractmethod
    def features(self) -> Collection[Feature]:
        """The run options that have an effect here."""

    @property
    def omissions(self) -> list[str]:
        """What an audit must leave out, each as a sentence that gives the reason."""
        return []

    @property
    def may_depend_on_hashes(self) -> bool:
        """False if the code shows no sign of anything that a hash seed changes."""
        return True

    @property
    def test_sources(self) -> Tree:
        """The hidden tests as source code."""
        return {}

    @property
    def test_script(self) -> str:
        """All the tests as one Python script, with their inputs, if they can be written so."""
        return ""

    @property
    def transcripts(self) -> Sequence[Transcript]:
        """The cases, if they are a program's inputs and outputs."""
        return ()

    def is_test(self, path: str) -> bool:
        """Whether this file of a candidate belongs to the tests, and so must not be mutated."""
        return False

    def shortcuts(self) -> dict[str, Tree]:
        """Answers that do not even try to solve the task, by what they do."""
        return {}

    def compare(self, answer: Tree, line: int, seed: int) -> Difference:
        """Try new inputs on an answer that differs from the reference at `line` (0 if unknown)."""
        return Difference()

    def with_examples(self, examples: Sequence[Example]) -> Tree:
        """The new or changed files, by their paths in the task's folder, that test these too."""
        return {}

    def as_rejected(self, name: str, answer: Tree) -> tuple[str, bytes]:
        """The path and content of the file that adds this answer to the rejected solutions."""
        raise InputError("a function problem has no solutions/rejected/. Add a case to it instead")


class PlannedRun(NamedTuple):
    """A run that is still to be made."""

    harness: Harness
    candidate: Candidate
    options: RunOptions


def run_all(plan: Sequence[PlannedRun]) -> list[Run]:
    """Make these runs, for tasks of one kind, spread over the cores.

    A result from a batch counts only if it is the expected one: the reference passes, and any
    other candidate fails. Otherwise that candidate runs again alone, and only that result counts.
    """
    first = plan[0].harness
    batched = first.run_batch(plan)
    doubted = {
        id(candidate)
        for (_, candidate, _), run in zip(plan, batched, strict=True)
        if not run or (run.all_pass and not run.broken) != (candidate.role == "reference")
    }
    alone = [step for step in plan if id(step.candidate) in doubted]
    runs = iter(first.runtime.map(lambda s: s.harness.run(s.candidate, s.options), alone))
    return [
        run if run and id(step.candidate) not in doubted else next(runs)
        for step, run in zip(plan, batched, strict=True)
    ]
