"""What an audit needs from a task of any kind: its code as trees, and ways to run them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, NamedTuple

from canonset.errors import InputError
from canonset.kinds.folder import MARKS
from canonset.model.config import Limits
from canonset.model.run import Run
from canonset.model.tree import Tree
from canonset.model.trial import Feature, Side, Trial

_SLOWDOWN = 5  # how many times the reference's time a wrong answer may take


class Shortcut(NamedTuple):
    """An answer that does not even try."""

    description: str
    files: Tree


class Comparison(NamedTuple):
    """How an answer behaves beside the reference, on inputs that no test has."""

    difference: str = ""  # the simplest input on which they part, with both results
    alike: int = 0  # If they never do: on how many inputs.


class Subject(ABC):
    sides: ClassVar[Sequence[Side]] = ("start", "reference")
    is_patch: ClassVar[bool] = False  # The reference has hunks that can be reverted one by one.
    is_mutable: ClassVar[bool] = True
    batch_size: ClassVar[int] = 1  # how many answers `try_all` is best given at once
    where_to_mark: ClassVar[str] = MARKS

    start: Tree
    reference: Tree
    tests: Tree  # as source code
    features: Collection[Feature]
    may_hash = True  # False if its code shows no sign of anything that a hash seed changes
    lacks: Sequence[str] = ()  # what an audit must leave out, and why

    @abstractmethod
    def run(self, trial: Trial) -> Run: ...

    @abstractmethod
    def try_all(
        self, answers: Sequence[Tree], required: Collection[str], usual: float
    ) -> list[Run]:
        """Each up to its first failure. The reference takes `usual` seconds.

        An answer that does not load has a broken scope, and no outcome of its own for any test.
        """

    def is_test(self, path: str) -> bool:
        return False

    def shortcuts(self) -> list[Shortcut]:
        return []

    def compare(self, answer: Tree, line: int, seed: int) -> Comparison:
        """`line` is where it differs from the reference, or 0."""
        return Comparison()

    def as_rejected(self, name: str, answer: Tree) -> tuple[str, bytes]:
        """The file that puts this answer among the task's wrong ones."""
        raise InputError("a function problem has no solutions/rejected/. Add a case to it instead")


def scaled(limits: Limits, usual: float, grace: float) -> Limits:
    """Limits that soon end a loop which never would, and spare an answer that is only slower."""
    patience = grace + _SLOWDOWN * usual
    tighter = {
        "test_seconds": min(limits.test_seconds, round(patience, 1)),
        "run_seconds": min(limits.run_seconds, round(4 * patience, 1)),
    }
    return limits.model_copy(update=tighter)
