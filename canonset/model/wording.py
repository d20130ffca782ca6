"""How a row is put into words, the same on a terminal, on a page and in a summary for CI."""

import re
from collections.abc import Sequence

from canonset.model.row import Row, RunLog, has_starting_code
from canonset.model.text import count

# What XML forbids, what a terminal obeys, and what reverses the text around it.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_ROLES = {
    "start": "Starting code",
    "reference": "Reference",
    "accepted": "Accepted solution",
    "rejected": "Rejected solution",
}


def printable(text: str) -> str:
    """The text with its control characters written as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def clipped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[:most]}… ({count(len(text) - most, 'more character')})"


def sentence(row: Row) -> str:
    """One sentence on what the row's runs showed. Empty if nothing ran."""
    if not row.tests:
        return ""
    if not has_starting_code(row):
        solutions = 1 + sum(run.role == "accepted" for run in row.runs)
        return f"{count(solutions, 'accepted solution')} on {count(len(row.tests), 'case')}"
    passing = sum(set(test.reference) == {"pass"} for test in row.tests)
    fixed = len(row.fail_to_pass)
    some = f"{fixed:,}" if fixed else "none"
    return (
        f"{count(passing, 'test')} {'passes' if passing == 1 else 'pass'} on the reference; "
        f"{some} of them {'fails' if fixed < 2 else 'fail'} on the starting code"
    )


def roles(runs: Sequence[RunLog]) -> list[str]:
    """The heading for each run."""
    return [
        "Second run" if before and before.role == run.role == "reference" else _ROLES[run.role]
        for before, run in zip([None, *runs], runs, strict=False)
    ]
