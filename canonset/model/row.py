"""A row of the record. docs/record.schema.json is generated from these types."""

from typing import Literal

from pydantic import ConfigDict, Field

from canonset.model.base import Frozen
from canonset.model.config import Limits
from canonset.model.findings import Finding, Verdict
from canonset.model.run import Cause, Role, Status

SCHEMA = 1


class TestResult(Frozen):
    """One line of the matrix."""

    __test__ = False

    id: str
    start: Status
    reference: list[Status]
    cause: Cause = Field(default="", description="Why it fails on start.")
    message: str = Field(default="", description="The first line of that failure.")


class CaseResult(Frozen):
    """One solution of a stdio task on one case."""

    id: str
    status: Status
    seconds: float = Field(description="CPU time.")


class RunLog(Frozen):
    """One run of one candidate."""

    role: Role
    name: str = Field(default="", description="The file of an accepted or rejected solution.")
    exit_code: int = Field(description="Negative for a signal.")
    seconds: float
    output: str = Field(description="The start and the end of stdout and stderr together.")
    cases: list[CaseResult] = Field(default=[], description="For a stdio task.")


class Environment(Frozen):
    """Where the runs took place. Empty if nothing ran."""

    sandbox: str = ""
    image: str = ""
    image_id: str = ""
    runtime: str = ""
    packages: list[str] = []
    network: str = Field(
        default="", description='"loopback" once every run has confirmed it from inside.'
    )
    limits: Limits = Field(default_factory=Limits)

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for environments that have the same programs and packages."""
        return self.sandbox, self.image_id, self.runtime, self.packages


class Metadata(Frozen):
    runner: str = ""
    difficulty: str = ""
    category: str = ""


class StoredFile(Frozen):
    """A file of the task's folder."""

    path: str
    encoding: Literal["utf-8", "base64", "link"]
    content: str
    executable: bool = False


class Row(Frozen):
    """One task's proof. Every field is always present and never null, so columns keep one type."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")
    id: str
    kind: str
    title: str
    digest: str
    verdict: Verdict
    findings: list[Finding]
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    tests: list[TestResult]
    runs: list[RunLog]
    environment: Environment
    checked_at: str
    statement: str = ""
    settings: str = Field(default="", description="As JSON, what it inherits from canonset.toml.")
    metadata: Metadata = Field(default_factory=Metadata)
    files: list[StoredFile] = Field(
        default=[], description="Empty in the record for a task over 256 KiB."
    )


def required_tests(row: Row) -> list[str]:
    """The tests that an answer must pass: all that pass on every run of the reference.

    That includes tests that are in neither list, because the starting code skips or lacks them.
    """
    passing = (test.id for test in row.tests if set(test.reference) == {"pass"})
    return list(dict.fromkeys([*row.fail_to_pass, *row.pass_to_pass, *passing]))


def has_starting_code(row: Row) -> bool:
    """False for a stdio task, whose `start` statuses are those of an empty output."""
    return not any(run.cases for run in row.runs)
