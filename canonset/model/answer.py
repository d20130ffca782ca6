"""What an agent hands in, and how it was judged."""

from typing import Literal, NamedTuple

from pydantic import Field

from canonset.model import tree
from canonset.model.base import Frozen
from canonset.model.findings import Finding
from canonset.model.run import Status
from canonset.model.text import to_utf8
from canonset.model.tree import File, Tree

GradeOutcome = Literal["resolved", "unresolved", "patch-error", "error"]


class Answer(NamedTuple):
    """An agent's answer as it was handed in. A "tree" has `files`, and the others `text`."""

    form: Literal["patch", "completion", "source", "tree"]
    text: bytes = b""
    language: str = ""  # of a completion or a source: a name, or a file's extension
    files: Tree = {}

    @property
    def is_empty(self) -> bool:
        return self.form != "tree" and not to_utf8(self.text).strip()

    @property
    def digest(self) -> str:
        return tree.digest({**self.files, f"/{self.form}/{self.language}": File(self.text)})


class Prediction(NamedTuple):
    """One model's answer to one task."""

    task: str
    model: str
    answer: Answer


class GradedTest(Frozen):
    """How an answer did on one required test."""

    id: str
    status: Status
    message: str = ""


class Grade(Frozen):
    """The judgement of one answer."""

    id: str
    model: str = ""
    outcome: GradeOutcome
    cause: str = ""  # why it is not resolved, in a word or two
    # A partial reward from 0 to 1. A row that was written without one gets 1 or 0.
    score: float = Field(default_factory=lambda known: float(known.get("outcome") == "resolved"))
    findings: list[Finding] = []
    tests: list[GradedTest] = []  # the tests that the answer had to pass
    digest: str = ""  # of the task
    key: str = ""  # the same for the same task, answer and environment

    @property
    def resolved(self) -> bool:
        return self.outcome == "resolved"
