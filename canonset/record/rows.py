"""Rows as lines of a file."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from pydantic import ValidationError

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.model.config import explain
from canonset.model.findings import Verdict, verdict_of
from canonset.model.row import SCHEMA, Row
from canonset.model.run import FAILING


class Entry(NamedTuple):
    """What is kept of a row in memory."""

    digest: str
    verdict: Verdict
    warns: bool
    fingerprint: str
    offset: int
    size: int
    in_journal: bool = False

    @classmethod
    def of(cls, row: Row, offset: int = 0, size: int = 0) -> "Entry":
        digest = row.digest if is_consistent(row) else ""  # Then it is stale, and is run again.
        return cls(digest, row.verdict, bool(row.findings), fingerprint(row), offset, size)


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


def parse_row(line: bytes, where: str) -> Row:
    """Raises InputError for a row of a later release, and MalformedError for a broken one."""
    try:
        return Row.model_validate_json(line)
    except ValidationError as invalid:
        try:
            data = json.loads(line)
        except (ValueError, RecursionError):
            raise MalformedError("not a line of JSON") from None
        version = data.get("schema") if isinstance(data, dict) else None
        if isinstance(version, int) and version > SCHEMA:
            raise InputError(
                f'{where}: the row "{data.get("id")}" has schema {version}, and this canonset '
                f"reads up to {SCHEMA}. Upgrade canonset"
            ) from None
        raise MalformedError(f"not a row: {explain(Row, invalid)}") from None


def each(file: IO[bytes], path: Path) -> Iterator[tuple[disk.Line, Row]]:
    for line in disk.lines(file, path):
        where = f"{path}:{line.number}"
        try:
            yield line, parse_row(line.data, where)
        except MalformedError as error:
            raise InputError(f"{where}: {error}. Restore or delete that line") from None


def fingerprint(row: Row) -> str:
    """Equal for two rows that prove the same, whatever their times, messages and sandboxes."""
    codes = sorted({found.code for found in row.findings})
    statuses = sorted([test.id, test.start, *test.reference] for test in row.tests)
    statuses += [[run.name, case.id, case.status] for run in row.runs for case in run.cases]
    return hashlib.sha256(repr((row.digest, row.verdict, codes, statuses)).encode()).hexdigest()[
        :32
    ]
