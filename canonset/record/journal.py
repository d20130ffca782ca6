"""The journal holds finished rows until the record, which is slow to rewrite, is next saved.

It lies beside the record, and every process that writes the record shares it, under the record's
lock. A line is `CHECKSUM HEADER<tab>ROW`. A line that was cut short fails its checksum and is
ignored.
"""

import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from canonset import disk
from canonset.record.rows import IndexEntry, Summary


def beside(record: Path) -> Path:
    target = Path(os.path.realpath(record))
    return target.with_name(f".{target.name}.journal")


def line_of(summary: Summary, row: bytes) -> bytes:
    body = b"%s\t%s" % (json.dumps(summary).encode(), row)
    return b"%08x %s\n" % (zlib.crc32(body), body)


def entries(file: IO[bytes], path: Path) -> Iterator[tuple[str, IndexEntry]]:
    """The id and the index entry of each intact row."""
    for _, line, end in disk.lines(file, path):
        checksum, _space, body = line.partition(b" ")
        if body and checksum == b"%08x" % zlib.crc32(body):
            header, _tab, row = body.partition(b"\t")
            name, *summary = json.loads(header.decode())
            yield name, IndexEntry._make([*summary, end - len(row), len(row), True])
