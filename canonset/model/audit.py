"""A row of `audit`."""

from canonset.model.base import Frozen
from canonset.model.findings import Finding


class Mutants(Frozen):
    """How many mutants met each end."""

    caught: int = 0
    missed: int = 0
    timeout: int = 0
    unviable: int = 0  # It does not load, so it says nothing about the tests.
    equivalent: int = 0  # It passes, and is marked as right or behaves like the reference.
    untried: int = 0  # The budget ran out.


class Survivor(Frozen):
    """A wrong version of the reference that passes every test."""

    id: str
    path: str = ""  # in the reference's tree; empty for an answer that is no change of it
    line: int = 0  # of the reference's version of that file, from 1
    description: str
    diff: str  # against the reference
    evidence: str = ""  # a call that shows it to be wrong, or why it counts as equivalent


class Stability(Frozen):
    """The conditions under which the tests were run again."""

    repeats: int = 0  # of the starting code and of the reference
    hash_seeds: list[int] = []
    orders: list[str] = []
    days_ahead: int = 0
    flake_rate: float = 1.0  # A test that fails more often would have shown, 19 times in 20.
    untried: int = 0  # trials for which the budget ran out


class Suggestion(Frozen):
    """What the tests that `--suggest` wrote for a task achieve."""

    tests: int = 0
    caught: list[str] = []  # the ids of survivors
    uncaught: dict[str, str] = {}  # why each other survivor has no test, by its id


class Audit(Frozen):
    """What the audit of one task found."""

    id: str
    digest: str = ""  # of the task, as in its row
    findings: list[Finding] = []
    mutants: Mutants = Mutants()
    survivors: list[Survivor] = []
    equivalents: list[Survivor] = []
    stability: Stability = Stability()
    untried_names: int = 0  # names and messages that may be unstated
    seed: int = 0
    notes: list[str] = []  # what was left out, and why
    suggestion: Suggestion | None = None  # only with `--suggest`

    @property
    def is_partial(self) -> bool:
        """Whether some of the work that was asked for was left undone."""
        return bool(self.stability.untried or self.untried_names or self.mutants.untried)
