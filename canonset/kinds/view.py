"""A task laid out for a reader, with what an agent must not see kept apart."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from canonset.model.text import decode
from canonset.model.tree import Tree


class CaseView(NamedTuple):
    """A case as text."""

    name: str
    given: str
    expected: str


class Exercise(NamedTuple):
    """What a browser needs in order to judge a solution of a function problem."""

    starter: str
    tests: dict[str, Any]  # as the guest takes them
    cases: Sequence[CaseView]  # Tests that are code have only a name.
    expected: Sequence[str]  # for each case, as JSON
    exact_integers: bool
    test_seconds: float
    packages: Sequence[str]


class Secrets(NamedTuple):
    """The parts of a task that an agent must not see."""

    notes: str = ""
    hint: str = ""
    reference: Tree = {}  # the whole tree
    broken_patch: Tree = {}  # a reference that does not apply
    tests: Tree = {}
    calls: Sequence[CaseView] = ()  # of a function
    cases: Sequence[CaseView] = ()  # of a program
    solutions: Tree = {}  # other than the reference
    tools: Tree = {}
    exercise: Exercise | None = None


class TaskView(NamedTuple):
    """What a page shows of a task. For a malformed task, it holds whatever could be read."""

    statement: str = ""  # as Markdown
    suffixes: frozenset[str] = frozenset()  # of the files that it is solved in
    start: Tree = {}
    examples: Sequence[CaseView] = ()
    open_tests: frozenset[str] = frozenset()  # the tests whose ids give nothing away
    secrets: Secrets = Secrets()


def text_of(files: Tree, path: str) -> str:
    return decode(files[path].data, "replace") if path in files else ""
