"""What every kind of task offers to the commands."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from canonset.errors import MalformedError
from canonset.model import text, tree
from canonset.model.config import BankRules, Settings, TaskSet
from canonset.model.findings import Code, Finding, finding
from canonset.model.row import Metadata, Row
from canonset.model.text import count
from canonset.model.tree import File, Tree

if TYPE_CHECKING:  # `check` runs nothing, so it must not pay for these imports.
    from canonset.kinds.harness import Harness
    from canonset.runtime import Runtime


@dataclass
class SeenTasks:
    """The ids, titles and counts of one set's tasks."""

    ids: set[str] = field(default_factory=set)
    titles: dict[str, str] = field(default_factory=dict)  # the first problem to have each
    problems: Counter[tuple[str, str]] = field(default_factory=Counter)  # by category, difficulty

    def miscounts(self, rules: BankRules) -> Iterator[Finding]:
        """The categories whose number of problems is not the one that canonset.toml states."""
        for name, category in rules.categories.items():
            found = {level: n for (where, level), n in self.problems.items() if where == name}
            stated = {
                f"{level} problem": (n, found.get(level, 0)) for level, n in category.counts.items()
            }
            if category.count is not None:
                stated["problem"] = category.count, sum(found.values())
            for noun, (wanted, actual) in stated.items():
                if wanted != actual:
                    says = f'canonset.toml says that "{name}" has {count(wanted, noun)}'
                    yield finding(Code.BAD_CATEGORY, f"{says}, but it has {actual:,}")


class Origin(NamedTuple):
    """Where a task was found."""

    place: str  # for messages on the terminal, never for a row
    task_set: TaskSet
    row: Row | None = None  # the row of a data set, if the task was read from one


class Task(ABC):
    """A task, read into memory.

    Its public attributes are id, kind, title, statement, directions and digest.
    """

    kind: str
    batch_size = 1  # how many tasks of this kind are best proved together
    recordable = True  # False if the task has no id of its own under which to keep a row
    marks_place: ClassVar[str] = ""  # where an author writes `marks`

    def __init__(self, name: str, origin: Origin) -> None:
        self.id = text.encodable(name)
        self.origin = origin
        self._duplicates: list[Finding] = []

    def __repr__(self) -> str:
        return f"<{self.kind} task {self.id}>"

    @property
    def title(self) -> str:
        return ""

    @property
    def statement(self) -> str:
        return ""

    @property
    def directions(self) -> str:
        """Tells an agent in an episode where its answer belongs."""
        return "The code is in the current folder. Make your changes there."

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash of everything that can change a result, and of the statement."""

    @property
    def metadata(self) -> Metadata:
        return Metadata()

    @property
    def files(self) -> Tree:
        """The files from which this task can be made again."""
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
        """The settings of canonset.toml that affect this task and differ from the defaults."""
        return {}

    @property
    def inherited_json(self) -> str:
        tables = {name: table for name, table in self.inherited.items() if table}
        return json.dumps(tables, sort_keys=True) if tables else ""

    @property
    def affinity(self) -> str:
        """Tasks with the same affinity are likely to share an environment."""
        return self.kind

    @property
    def home(self) -> Path | None:
        """The folder of the task's canonset.toml, if it has one."""
        return self.origin.task_set.folder

    @property
    def marks(self) -> Mapping[str, str]:
        """The mutants that the author marked as equivalent, each with the reason.

        Marks change no proof, so the digest leaves them out. Raises MalformedError.
        """
        shape = 'Give a reason for each id, such as "boundary-1a2b3c4d" = "both branches give 0"'
        try:
            if not isinstance(marks := self._read_marks(), dict):
                raise MalformedError(f"not a table. {shape}")
            for name, reason in marks.items():
                if not isinstance(reason, str) or not reason.strip():
                    raise MalformedError(f'"{name}" has no reason. {shape}')
        except MalformedError as error:
            raise MalformedError(f"{self.marks_place}: {error}") from None
        return marks

    def _read_marks(self) -> object:
        return {}

    def register(self, seen: SeenTasks) -> None:
        """Add the task to those of its set. If it repeats an earlier one, this one is at fault."""
        if self.id in seen.ids:
            why = f'an earlier task has the id "{self.id}" too. Rename one'
            self._duplicates, self.recordable = [finding(Code.DUPLICATE_ID, why)], False
        seen.ids.add(self.id)

    def lint(self) -> list[Finding]:
        """What is wrong with the task's structure. A task with an error here is never run."""
        return self._duplicates + self._lint()

    def lint_offline(self) -> list[Finding]:
        """As much of `lint` as can be done without fetching anything."""
        return self.lint()

    @abstractmethod
    def _lint(self) -> list[Finding]: ...

    def harness(self, runtime: "Runtime") -> "Harness":
        """The means to run candidates. Call it only if `lint` finds no error."""
        raise NotImplementedError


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
