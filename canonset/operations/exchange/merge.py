"""`merge`: joining the records of several shards into one."""

from collections.abc import Sequence
from pathlib import Path

from canonset import record
from canonset.model.row import Row
from canonset.record import Records


def merge(sources: Sequence[Path], output: Path) -> int:
    """Merge the records into `output`, and return its number of rows.

    A shard's record may hold old rows of other shards' tasks, so the newest row wins. Rows already
    in `output` compete too, and stay byte for byte if the winner has the same results.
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
    """The newer row ranks higher. In a tie, one that is not valid does."""
    return row.checked_at, row.verdict != "valid"
