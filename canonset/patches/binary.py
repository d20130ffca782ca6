"""Git's binary patches: base85 lines of a deflated file, or of a delta against the old one."""

import base64
import re
import zlib
from collections.abc import Iterator

from canonset.patches.diff import BinaryDiff, PatchError

_HEADER = re.compile(rb"(literal|delta) (\d{1,10})\r?\n")
_LENGTHS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_LARGEST = 256 << 20
_DAMAGED = "its binary data is damaged; write it again with `git diff --binary`"


def read(lines: list[bytes], at: int) -> tuple[BinaryDiff, int]:
    """Parse the block that starts at index `at`. Also returns the index of the next line."""
    if at >= len(lines) or not (header := _HEADER.fullmatch(lines[at])):
        raise PatchError(_DAMAGED)
    size, deflated = _within_limit(int(header[2])), bytearray()
    try:
        at += 1
        while at < len(lines) and (line := lines[at].rstrip()):
            deflated += base64.b85decode(line[1:])[: _LENGTHS.index(line[0]) + 1]
            at += 1
        data = zlib.decompressobj().decompress(deflated, size + 1)
    except (ValueError, zlib.error):
        raise PatchError(_DAMAGED) from None
    if len(data) != size:
        raise PatchError(_DAMAGED)
    return BinaryDiff(header[1] == b"delta", data), at


def literal(data: bytes) -> str:
    """Encode a whole file as a `literal` block."""
    deflated, most = zlib.compress(data), len(_LENGTHS)
    pieces = (deflated[at : at + most] for at in range(0, len(deflated), most))
    lines = (chr(_LENGTHS[len(p) - 1]) + base64.b85encode(p, pad=True).decode() for p in pieces)
    return "\n".join([f"literal {len(data)}", *lines, ""])


def apply_delta(old: bytes, delta: bytes) -> bytes:
    codes = iter(delta)
    new = bytearray()
    try:
        old_size, new_size = _varint(codes), _within_limit(_varint(codes))
        for code in codes:
            if code & 0x80:
                start, size = _sparse(codes, code, 4), _sparse(codes, code >> 4, 3) or 0x10000
                new += old[start : start + size]
            else:
                new += bytes([next(codes) for _ in range(code)])
            _within_limit(len(new))
    except StopIteration:
        raise PatchError(_DAMAGED) from None
    if (len(old), len(new)) != (old_size, new_size):
        raise PatchError(_DAMAGED)
    return bytes(new)


def _within_limit(size: int) -> int:
    if size > _LARGEST:
        raise PatchError(f"it holds a binary file of over {_LARGEST >> 20} MiB")
    return size


def _varint(codes: Iterator[int]) -> int:
    number = 0
    for shift in range(0, 64, 7):
        code = next(codes)
        number |= (code & 0x7F) << shift
        if not code & 0x80:
            break
    return number


def _sparse(codes: Iterator[int], present: int, width: int) -> int:
    """Read a little-endian number. The bits of `present` say which of its bytes are stored."""
    return sum([next(codes) << 8 * n for n in range(width) if present >> n & 1])
