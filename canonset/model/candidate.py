"""A candidate, and the conditions under which it is run."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from canonset.model.config import Limits
from canonset.model.findings import Finding
from canonset.model.run import Role
from canonset.model.tree import Tree


class Candidate(NamedTuple):
    """Code to run against a task's tests. An agent's patch and a mutant are both an "answer"."""

    role: Role | Literal["answer"]
    files: Tree  # without the hidden tests
    name: str = ""  # the path of a solution or a program
    repairs: Sequence[Finding] = ()  # what had to be corrected to read an answer


class RunOptions(NamedTuple):
    """How to run a candidate. The defaults are those of `verify`."""

    seed: int = 1  # PYTHONHASHSEED
    order: str = ""  # one of those in `guest.ordering`; empty keeps the runner's own order
    seconds_ahead: int = 0  # how far the clock is shifted
    only: Sequence[str] = ()  # the tests to run; empty means all
    limits: Limits | None = None  # in place of the task's own
    required: Collection[str] = ()  # the tests that an answer must pass
    fail_fast: bool = False  # Stop at the first required test that fails.
    guarded: bool = False  # Protect the tests from the candidate, and watch for tampering.
    brief: bool = False  # Nobody will read the output, so tracebacks may be left out.
