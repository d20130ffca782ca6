"""A task laid out for a reader, with a line between what an agent sees and what it must not."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from canonset.model.text import decode
from canonset.model.tree import Tree


class Case(NamedTuple):
    name: str
    given: str
    expected: str


class Exercise(NamedTuple):
    """All that it takes to judge a solution of a function problem somewhere else."""

    starter: str
    tests: dict[str, Any]  # as the guest takes them
    cases: Sequence[Case]  # Tests that are code have only a name.
    exact_integers: bool
    test_seconds: float
    packages: Sequence[str]


class Secrets(NamedTuple):
    notes: str = ""
    hint: str = ""
    reference: Tree = {}  # the whole tree
    broken_patch: Tree = {}  # a reference that does not apply
    tests: Tree = {}
    calls: Sequence[Case] = ()  # of a function
    cases: Sequence[Case] = ()  # of a program
    solutions: Tree = {}  # other than the reference
    tools: Tree = {}
    exercise: Exercise | None = None


class TaskView(NamedTuple):
    """A malformed task shows as much as can be made out."""

    statement: str = ""  # as Markdown
    suffixes: frozenset[str] = frozenset()  # of the files that it is solved in
    start: Tree = {}
    examples: Sequence[Case] = ()
    open_tests: frozenset[str] = frozenset()  # those whose ids give nothing away
    secrets: Secrets = Secrets()


def text_of(files: Tree, path: str) -> str:
    return decode(files[path].data, "replace") if path in files else ""
