"""A candidate, and the conditions under which it is run, in a proof or in an audit's trial."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, Self

from canonset.errors import InputError
from canonset.model.config import Limits
from canonset.model.findings import Finding
from canonset.model.run import Role
from canonset.model.tree import Tree

# What can be varied from run to run, where a runner supports it.
Feature = Literal["hash-seed", "order", "clock", "fail-fast", "coverage"]
Side = Literal["start", "reference"]

_SPELLING = re.compile(
    r"(?P<side>start|reference)(?:,seed=(?P<seed>[0-9]{1,10}))?"
    r"(?:,order=(?P<order>written|reversed|shuffled-[0-9]{1,10}))?(?:,days=(?P<days>[0-9]{1,5}))?"
)
_DAY = 24 * 3600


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
    # These two need the feature "coverage".
    watched: Sequence[tuple[str, int]] = ()  # the paths and lines that `Run.reached` is about
    selected: Sequence[str] = ()  # Of the tests that are loaded, run only those with these ids.


class Trial(NamedTuple):
    """Which side to run, and how. `str` and `parse` give the form that `--replay` takes."""

    side: Side = "reference"
    seed: int = 1  # PYTHONHASHSEED
    order: str = ""  # as in RunOptions
    days: float = 0  # how far the clock is ahead
    only: tuple[str, ...] = ()  # the tests to run, in their usual order; default: all

    @property
    def options(self) -> RunOptions:
        return RunOptions(self.seed, self.order, round(self.days * _DAY), self.only, brief=True)

    def __str__(self) -> str:
        given = {"seed": self.seed, "order": self.order, "days": self.days}
        return ",".join([self.side, *(f"{key}={value}" for key, value in given.items() if value)])

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _SPELLING.fullmatch(text)
        if not match or not 0 < (seed := int(match["seed"] or 1)) < 1 << 32:
            raise InputError(
                f'--replay: cannot read "{text}". Copy it from a finding, or write start or '
                'reference and then any of ",seed=3", ",order=reversed" and ",days=366", in turn'
            )
        side: Side = "start" if match["side"] == "start" else "reference"
        return cls(side, seed, match["order"] or "", int(match["days"] or 0))
