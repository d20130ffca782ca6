"""Frames between host and worker: two sizes, a JSON header, then a body of raw bytes."""

from __future__ import annotations

import json
import struct
from typing import Callable, Mapping

from .protocol import JsonObject

Read = Callable[[int], bytes]

_SIZES = struct.Struct("!II")


def frame(header: Mapping[str, object], body_size: int) -> bytes:
    """Return the bytes that must precede a body of this size."""
    text = json.dumps(header, separators=(",", ":")).encode()
    return _SIZES.pack(len(text), body_size) + text


def read_header(read: Read, most: int = 1 << 32) -> tuple[JsonObject, int]:
    """Return the next header and the size of its body. Refuse a frame of over `most` bytes."""
    header_size, body_size = _SIZES.unpack(read_exactly(read, _SIZES.size))
    if header_size + body_size > most:
        raise ValueError("oversized frame")
    header = json.loads(read_exactly(read, header_size))
    if not isinstance(header, dict):
        raise ValueError("a header must be an object")
    return header, body_size


def read_exactly(read: Read, size: int) -> bytes:
    chunks = []
    while size:
        chunk = read(size)
        if not chunk:
            raise EOFError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)
