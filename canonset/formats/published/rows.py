"""Reading a file of published rows: JSON lines, a JSON array or Parquet."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canonset.errors import InputError, MalformedError
from canonset.formats import bank
from canonset.formats.published.dialects import instance_of
from canonset.formats.published.instance import Instance
from canonset.jsonl import JsonLine


def read(path: Path) -> Iterator[tuple[str, Instance | MalformedError]]:
    """Each row's name, with either its instance or the reason why it cannot be used."""
    for line in _parquet_rows(path) if path.suffix == ".parquet" else bank.entries(path):
        name, fields = f"{path.name}:{line.number}", line.value
        try:
            if not isinstance(fields, dict):
                raise MalformedError(f"it {line.problem or 'is not a JSON object'}")
            name = str(fields.get("instance_id") or name)
            yield name, instance_of(fields)
        except MalformedError as error:
            yield name, error


def size(path: Path) -> int:
    """How many rows the file has."""
    if path.suffix != ".parquet":
        return bank.size(path)
    with _parquet(path) as table:
        return int(table.metadata.num_rows)


def _parquet_rows(path: Path) -> Iterator[JsonLine]:
    with _parquet(path) as table:
        rows = (row for batch in table.iter_batches(64) for row in batch.to_pylist())
        yield from (JsonLine(number, row) for number, row in enumerate(rows, 1))


@contextlib.contextmanager
def _parquet(path: Path) -> Iterator[Any]:
    try:
        from pyarrow import parquet  # type: ignore[import-not-found,import-untyped,unused-ignore]

        yield parquet.ParquetFile(path)
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs `pip install pyarrow`") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
