"""What every kind of task offers to the jobs."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from canonset.errors import MachineError, MalformedError
from canonset.kinds.seen import SeenTasks
from canonset.model import text, tree
from canonset.model.answer import Answer
from canonset.model.config import Settings, TaskSet
from canonset.model.findings import Code, Finding, finding
from canonset.model.matrix import Matrix
from canonset.model.row import Environment, Metadata, Row, RunLog
from canonset.model.run import Role, Run
from canonset.model.tree import File, Tree

if TYPE_CHECKING:
    from canonset.kinds.answers import Attempt
    from canonset.kinds.subject import Subject
    from canonset.model.trial import Trial
    from canonset.runtime import Runtime
    from canonset.sandbox.prepared import PreparedSandbox


class Origin(NamedTuple):
    """Where a task was found."""

    place: str  # for messages on the terminal, never for a row
    task_set: TaskSet
    row: Row | None = None  # the row that carried it


@dataclass(frozen=True, slots=True)
class Proof:
    """What running a task showed."""

    findings: Sequence[Finding] = ()
    matrix: Matrix | None = None
    logs: Sequence[RunLog] = ()
    environment: Environment = field(default_factory=Environment)

    @classmethod
    def impossible(cls, error: MachineError) -> "Proof":
        return cls([finding(Code.MACHINE_FAULT, str(error))])


def log(role: Role, run: Run, name: str = "") -> RunLog:
    return _log(role, name, run.exit_code, round(run.seconds, 3), run.output)


@functools.lru_cache(maxsize=32)  # In a bank, thousands are the same.
def _log(role: Role, name: str, exit_code: int, seconds: float, output: str) -> RunLog:
    return RunLog(role=role, name=name, exit_code=exit_code, seconds=seconds, output=output)


class Task(ABC):
    """A task, read into memory. Its public attributes are id, kind, title, statement and digest."""

    kind: str
    batch_size = 1  # how many of this kind are best proved together
    recordable = True

    def __init__(self, name: str, origin: Origin) -> None:
        self.id = text.encodable(name)
        self.origin = origin
        self._repeats: list[Finding] = []

    def __repr__(self) -> str:
        return f"<{self.kind} task {self.id}>"

    @property
    def title(self) -> str:
        return ""

    @property
    def statement(self) -> str:
        return ""

    @property
    @abstractmethod
    def digest(self) -> str:
        """Changes with anything that can change a result, and with the statement."""

    @property
    def metadata(self) -> Metadata:
        return Metadata()

    @property
    def files(self) -> Tree:
        """All that it takes to make this task again."""
        return {}

    @property
    def starting_files(self) -> Tree:
        """All that an agent may see, besides the statement."""
        return {}

    @property
    def settings(self) -> Settings:
        return self.origin.task_set.settings

    @property
    def inherited(self) -> dict[str, Any]:
        """The part of canonset.toml that bears on it, without what is the default anyway."""
        return {}

    @property
    def inherited_json(self) -> str:
        tables = {name: table for name, table in self.inherited.items() if table}
        return json.dumps(tables, sort_keys=True) if tables else ""

    @property
    def affinity(self) -> str:
        """Tasks that have the same are likely to share an environment."""
        return self.kind

    @property
    def home(self) -> Path | None:
        return self.origin.task_set.folder

    def meet(self, seen: SeenTasks) -> None:
        """Join the tasks of its set that came before. A repeat is charged to the later one."""
        if self.id in seen.ids:
            why = f'an earlier task has the id "{self.id}" too. Rename one'
            self._repeats, self.recordable = [finding(Code.DUPLICATE_ID, why)], False
        seen.ids.add(self.id)

    def lint(self) -> list[Finding]:
        """What is wrong with its structure. A task with an error here is not run."""
        return self._repeats + self._lint()

    @abstractmethod
    def _lint(self) -> list[Finding]: ...

    @abstractmethod
    def prove(self, runtime: "Runtime") -> Proof:
        """Run it. Raises MachineError if this machine cannot."""

    def sandbox(self, runtime: "Runtime") -> "PreparedSandbox":
        """Where it runs. Like `attempt`, this is only for a task that is well formed."""
        raise NotImplementedError

    def attempt(self, answer: Answer, required: Sequence[str], runtime: "Runtime") -> "Attempt":
        """Run an answer. Raises PatchError if it cannot be applied."""
        raise NotImplementedError

    def subject(self, runtime: "Runtime") -> "Subject":
        """What an audit experiments on."""
        raise NotImplementedError

    @property
    def marks(self) -> Mapping[str, str]:
        """Why its author holds a mutant to be right, by the mutant's id. Raises MalformedError.

        They change no proof, so they are no part of the digest.
        """
        return {}

    @classmethod
    def prove_all(cls, tasks: Sequence[Self], runtime: "Runtime") -> list[Proof]:
        return [task.prove(runtime) for task in tasks]

    @classmethod
    def steady(
        cls, proofs: Mapping[Self, Proof], trials: Sequence["Trial"], runtime: "Runtime"
    ) -> set[Self]:
        """Those that give their proof's results in all trials, if that is cheap to show in bulk."""
        return set()


def checked_marks(given: object) -> Mapping[str, str]:
    shape = 'It holds a reason for each id, such as "boundary-1a2b3c4d" = "both branches give 0"'
    if not isinstance(given, dict):
        raise MalformedError(f"not a table. {shape}")
    for name, reason in given.items():
        if not isinstance(reason, str) or not reason.strip():
            raise MalformedError(f'"{name}" has no reason. {shape}')
    return given


class Unreadable(Task):
    """Stands in for a task that could not be read, so that it gets a row and the others run."""

    def __init__(
        self,
        name: str,
        origin: Origin,
        why: str,
        code: Code = Code.MALFORMED,
        recordable: bool = True,
        like: type[Task] | None = None,
    ) -> None:
        super().__init__(name, origin)
        self.kind, self.batch_size = (like.kind, like.batch_size) if like else ("repo", 1)
        self.recordable = recordable
        self._finding = finding(code, why)

    @property
    def digest(self) -> str:
        return tree.digest({"": File(self._finding.message.encode())})

    def _lint(self) -> list[Finding]:
        return [self._finding]

    def prove(self, runtime: "Runtime") -> Proof:
        return Proof()
