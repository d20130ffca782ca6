"""What every kind of task offers to the jobs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from canonset.errors import MachineError
from canonset.model import text, tree
from canonset.model.config import Limits, TaskSet
from canonset.model.matrix import Matrix
from canonset.model.row import MACHINE_FAULT, Environment, Finding, Metadata, Row, RunLog, finding
from canonset.model.run import Role, Run
from canonset.model.tree import File, Tree

if TYPE_CHECKING:
    from canonset.environments.lab import Lab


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
        return cls([finding(MACHINE_FAULT, str(error))])


def log(role: Role, run: Run, name: str = "") -> RunLog:
    seconds = round(run.seconds, 3)
    return RunLog(role=role, name=name, exit_code=run.exit_code, seconds=seconds, output=run.output)


class Task(ABC):
    """A task, read into memory. Its public attributes are id, kind, title, statement and digest."""

    kind: str
    batch_size: ClassVar[int] = 1  # how many of this kind are best proved together
    recordable = True

    def __init__(self, name: str, origin: Origin) -> None:
        self.id = text.encodable(name)
        self.origin = origin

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
    def default_limits(self) -> Limits:
        return self.origin.task_set.settings.limits

    @property
    def home(self) -> Path | None:
        return self.origin.task_set.folder

    @abstractmethod
    def lint(self) -> list[Finding]:
        """What is wrong with its structure. A task with an error here is not run."""

    @abstractmethod
    def prove(self, lab: "Lab") -> Proof:
        """Run it. Raises MachineError if this machine cannot."""

    @classmethod
    def prove_all(cls, tasks: Sequence[Self], lab: "Lab") -> list[Proof]:
        return [task.prove(lab) for task in tasks]


class Unreadable(Task):
    """Stands in for a task that could not be read, so that it gets a row and the others run."""

    kind = "repo"

    def __init__(
        self, name: str, origin: Origin, why: str, code: str = "malformed", recordable: bool = True
    ) -> None:
        super().__init__(name, origin)
        self.recordable = recordable
        self._finding = finding(code, why)

    @property
    def digest(self) -> str:
        return tree.digest({"": File(self._finding.message.encode())})

    def lint(self) -> list[Finding]:
        return [self._finding]

    def prove(self, lab: "Lab") -> Proof:
        return Proof()
