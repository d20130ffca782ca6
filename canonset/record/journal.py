"""Rows that are finished, but not yet in the record, which is sorted and so is dear to rewrite.

It lies beside the record, and all who write that record share it, under the record's lock.
A line is `CHECKSUM HEADER<tab>ROW`. One that a kill or a full disk cut short counts for nothing.
"""

import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from canonset import disk
from canonset.model.row import Row
from canonset.record.rows import Entry

_CHECKSUM = 9  # bytes, with its space


def beside(record: Path) -> Path:
    target = Path(os.path.realpath(record))
    return target.with_name(f".{target.name}.journal")


def line_of(row: Row, entry: Entry) -> bytes:
    header = json.dumps([row.id, entry.digest, entry.verdict, entry.warns, entry.fingerprint])
    body = f"{header}\t{row.to_json()}".encode()
    return b"%08x %s" % (zlib.crc32(body), body)


def entries(file: IO[bytes], path: Path) -> Iterator[tuple[str, Entry]]:
    for line in disk.lines(file, path):
        body = line.data[_CHECKSUM:]
        if body and line.data.startswith(b"%08x " % zlib.crc32(body)):
            header, _, row = body.partition(b"\t")
            name, digest, verdict, warns, fingerprint = json.loads(header)
            offset = line.offset + len(line.data) - len(row)
            yield name, Entry(digest, verdict, warns, fingerprint, offset, len(row), True)
