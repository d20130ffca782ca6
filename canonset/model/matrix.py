"""The matrix: each test's outcome on the starting code and on each run of the reference."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from canonset.model.run import FAILING, PASSED, Outcome, Run


class MatrixRow(NamedTuple):
    """The outcomes of one test."""

    test: str
    start: Outcome
    reference: Sequence[Outcome]


class Matrix(NamedTuple):
    """The runs of a proof, test by test."""

    start: Run
    references: Sequence[Run]
    rows: Sequence[MatrixRow]
    fail_to_pass: list[str]
    pass_to_pass: list[str]

    @classmethod
    def of(cls, start: Run, references: Sequence[Run]) -> "Matrix":
        runs = (*references, start)
        rows, fail_to_pass, pass_to_pass = [], [], []
        for test in dict.fromkeys(chain.from_iterable(run.tests for run in runs)):
            *after, before = [run.tests.get(test) or run.outcome(test) for run in runs]
            rows.append(MatrixRow(test, before, after))
            if after.count(PASSED) == len(after):
                if before.status in FAILING:
                    fail_to_pass.append(test)
                elif before == PASSED:
                    pass_to_pass.append(test)
        return cls(start, references, rows, fail_to_pass, pass_to_pass)

    @property
    def tests(self) -> list[str]:
        return [row.test for row in self.rows]

    @property
    def required(self) -> list[str]:
        """The tests that an answer must pass."""
        return self.fail_to_pass + self.pass_to_pass
