"""`merge`: the records of several shards, as one."""

from collections.abc import Sequence
from pathlib import Path

from canonset import record
from canonset.model.row import Row
from canonset.record import Records


def merge(sources: Sequence[Path], output: Path) -> int:
    """Returns how many rows there are then.

    A shard's record may hold the old rows of other shards' tasks, so the later row wins. One in
    `output` takes part too, and stays byte for byte if the winner proves the same.
    """
    inputs = [*([output] if output.exists() else []), *sources]
    winners: dict[str, tuple[tuple[str, bool], int]] = {}
    for number, path in enumerate(inputs):
        for row in record.read(path):
            claim = _rank(row), number
            winners[row.id] = max(claim, winners.get(row.id, claim))
    with Records(output) as records:
        merged = records.of(None)
        for number, path in enumerate(inputs):
            for row in record.read(path) if path != output else ():
                if winners[row.id] == (_rank(row), number):
                    merged.add([row])
        merged.save()
        return len(merged.entries)


def _rank(row: Row) -> tuple[str, bool]:
    return row.checked_at, row.verdict != "valid"
