"""Evidence against a repo task's survivors: an input that shows each to be wrong, and a test of it.

Each language has a module with the two functions of `Language`.
"""

import importlib
from collections.abc import Sequence
from typing import Protocol, cast

from canonset.kinds.harness import Difference, Example
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model.tree import Tree
from canonset.runners import Suite
from canonset.sandbox.pool import PreparedSandbox

# The module for each runner. It is imported only when an audit has a survivor.
_LANGUAGES = {
    **dict.fromkeys(("pytest", "unittest"), "python"),
    **dict.fromkeys(("node", "jest", "vitest", "mocha"), "javascript"),
}


class Search(Protocol):
    """Compares the survivors of one audit with the reference. Several threads may use it."""

    def compare(self, answer: Tree, line: int) -> Difference: ...


class Language(Protocol):
    """What it takes to give evidence for the tasks of one language."""

    def search(self, task: ParsedRepo, suite: Suite, sandbox: PreparedSandbox, seed: int) -> Search:
        """Learn what the tests call. This may run them."""

    def with_examples(self, task: ParsedRepo, examples: Sequence[Example]) -> Tree:
        """As `Harness.with_examples`."""


def language_of(task: ParsedRepo) -> Language | None:
    name = _LANGUAGES.get(task.spec.runner)
    return cast(Language, importlib.import_module(f"{__name__}.{name}")) if name else None
