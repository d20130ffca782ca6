"""Every test against the starting code and each run of the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from canonset.model.run import FAILING, Outcome, Run


class Line(NamedTuple):
    test: str
    start: Outcome
    reference: tuple[Outcome, ...]

    @property
    def passes_on_the_reference(self) -> bool:
        return all(outcome.status == "pass" for outcome in self.reference)


@dataclass(frozen=True, slots=True)
class Matrix:
    start: Run
    references: Sequence[Run]
    lines: Sequence[Line]
    fail_to_pass: list[str]
    pass_to_pass: list[str]

    @classmethod
    def of(cls, start: Run, references: Sequence[Run]) -> "Matrix":
        tests = dict.fromkeys(test for run in (*references, start) for test in run.tests)
        lines = [
            Line(test, start.outcome(test), tuple(run.outcome(test) for run in references))
            for test in tests
        ]
        passing = [line for line in lines if line.passes_on_the_reference]
        return cls(
            start,
            references,
            lines,
            fail_to_pass=[line.test for line in passing if line.start.status in FAILING],
            pass_to_pass=[line.test for line in passing if line.start.status == "pass"],
        )
