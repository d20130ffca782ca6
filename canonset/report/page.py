"""The data that templates are given."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from canonset.kinds.view import TaskView
from canonset.model.answer import Grade
from canonset.model.audit import Audit
from canonset.model.findings import Code, Finding
from canonset.model.row import Metadata, Row

State = Literal["valid", "invalid", "stale", "unverified"]


class TaskPage(NamedTuple):
    """Everything that a page may say about one task."""

    id: str
    kind: str
    title: str
    metadata: Metadata
    state: State
    reason: str  # Why it is not valid. This is public, so it never quotes the task.
    findings: Sequence[Finding]
    proof: Row | None  # Never a stale row.
    view: TaskView
    audit: Audit | None  # Never a stale audit.
    has_stale_audit: bool
    grades: Sequence[Grade]

    @property
    def is_proven(self) -> bool:
        return self.state == "valid"

    @property
    def gives_itself_away(self) -> bool:
        return any(found.code == Code.ANSWER_LEAK for found in self.findings)


class ModelScore(NamedTuple):
    """How one model did on the proven tasks."""

    model: str
    resolved: float
    tasks: int
    interval: tuple[float, float]
