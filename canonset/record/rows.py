"""Reading, checking and comparing the rows of a record."""

import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from pydantic import ValidationError

from canonset import jsonl
from canonset.errors import InputError
from canonset.model.config import explain
from canonset.model.findings import Verdict, verdict_of
from canonset.model.row import SCHEMA, Row
from canonset.model.run import FAILING

# A row's id, and then the first four fields of its `IndexEntry`.
Summary = tuple[str, str, Verdict, bool, str]


class IndexEntry(NamedTuple):
    """What a record keeps in memory about one row: a summary, and where its bytes are."""

    digest: str
    verdict: Verdict
    warns: bool
    fingerprint: str
    offset: int
    size: int
    in_journal: bool = False

    def is_clean_proof_of(self, digest: str) -> bool:
        """Whether the row is about the task with this digest, is valid, and has no findings."""
        return self.digest == digest and self.verdict == "valid" and not self.warns


def summary_of(row: Row) -> Summary:
    # Without a digest, an inconsistent row counts as stale, so its task is verified again.
    digest = row.digest if is_consistent(row) else ""
    return row.id, digest, row.verdict, bool(row.findings), fingerprint(row)


def is_consistent(row: Row) -> bool:
    """False for a row that says "valid" without holding the proof, as after a bad merge."""
    if row.verdict != "valid":
        return True
    starts = {test.id: test.start for test in row.tests if test.reference == ["pass", "pass"]}
    return (
        verdict_of(row.findings) == "valid"
        and bool(row.fail_to_pass)
        and all(starts.get(test) in FAILING for test in row.fail_to_pass)
        and all(test in starts for test in row.pass_to_pass)
    )


def explain_line(line: jsonl.JsonLine, path: Path) -> str:
    """Say why a line is not a row. Raises InputError if it is a row from a later release."""
    try:
        data = json.loads(line.text)
    except (ValueError, RecursionError):
        return "not a line of JSON"
    version = data.get("schema") if isinstance(data, dict) else None
    if isinstance(version, int) and version > SCHEMA:
        raise InputError(
            f'{path}:{line.number}: the row "{data.get("id")}" has schema {version}, and this '
            f"canonset reads up to {SCHEMA}. Upgrade canonset"
        )
    why = explain(Row, line.error) if isinstance(line.error, ValidationError) else line.problem
    return f"not a row: {why}"


def lines(
    file: IO[bytes], path: Path, parse: Callable[[str], object] = Row.model_validate_json
) -> Iterator[jsonl.JsonLine]:
    """The lines of a record, each with its parsed value. A broken line raises InputError."""
    for line in jsonl.read_from(file, path, parse):
        if line.error:
            why = explain_line(line, path)
            raise InputError(f"{path}:{line.number}: {why}. Restore or delete that line")
        yield line


def fingerprint(row: Row) -> str:
    """A hash of what a row proves. It leaves out times, messages and the sandbox."""
    codes = sorted({found.code for found in row.findings})
    statuses = sorted([test.id, test.start, *test.reference] for test in row.tests)
    statuses += [[run.name, case.id, case.status] for run in row.runs for case in run.cases]
    proof = repr((row.digest, row.verdict, codes, statuses))
    return hashlib.sha256(proof.encode()).hexdigest()[:32]
