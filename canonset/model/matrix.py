"""Every test against the starting code and each run of the reference."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from canonset.model.run import FAILING, PASSED, Outcome, Run


class MatrixRow(NamedTuple):
    test: str
    start: Outcome
    reference: Sequence[Outcome]


class Matrix(NamedTuple):
    start: Run
    references: Sequence[Run]
    lines: Sequence[MatrixRow]
    fail_to_pass: list[str]
    pass_to_pass: list[str]

    @classmethod
    def of(cls, start: Run, references: Sequence[Run]) -> "Matrix":
        runs = (*references, start)
        lines, fail_to_pass, pass_to_pass = [], [], []
        for test in dict.fromkeys(chain.from_iterable(run.tests for run in runs)):
            *after, before = [run.tests.get(test) or run.outcome(test) for run in runs]
            lines.append(MatrixRow(test, before, after))
            if after.count(PASSED) == len(after):
                if before.status in FAILING:
                    fail_to_pass.append(test)
                elif before == PASSED:
                    pass_to_pass.append(test)
        return cls(start, references, lines, fail_to_pass, pass_to_pass)
