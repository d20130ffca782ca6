"""A row of `audit`."""

from canonset.model.base import Frozen
from canonset.model.row import Finding


class Mutants(Frozen):
    caught: int = 0
    missed: int = 0
    timeout: int = 0
    unviable: int = 0


class Survivor(Frozen):
    """A wrong version of the reference that passes every test."""

    id: str
    path: str = ""  # in the reference's tree; empty for an answer that is no change of it
    line: int = 0  # of the reference's version of that file, from 1
    description: str
    diff: str  # against the reference


class Audit(Frozen):
    id: str
    digest: str = ""  # of the task, as in its row
    findings: list[Finding] = []
    mutants: Mutants = Mutants()
    survivors: list[Survivor] = []
