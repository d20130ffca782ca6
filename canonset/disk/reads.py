"""Reading files within bounds, even if they are gzipped or were saved as UTF-16."""

import contextlib
import functools
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from canonset.disk.failures import errors
from canonset.errors import InputError
from canonset.model.text import decode_with_encoding

MOST_AT_ONCE = 256 << 20  # The largest line, and the largest file that is read whole, in bytes.
_CHUNK, _BUFFER = 1 << 20, 1 << 16
# A gzip file that unpacks to more than both of these is taken for a decompression bomb.
_MOST_GROWTH, _ALWAYS_SAFE_BYTES = 250, 64 << 20


def version_of(path: Path) -> tuple[int, int, int] | None:
    """A value that changes whenever the file does, or None if the file does not exist."""
    with errors("read", path):
        try:
            status = os.stat(path)
        except FileNotFoundError:
            return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def reading(path: Path, only_the_start: bool = False) -> Iterator[IO[bytes]]:
    """Open a file for reading as UTF-8, even if it is gzipped or was saved as UTF-16."""
    with contextlib.ExitStack() as stack:
        with errors("read", path):
            file: IO[bytes] = stack.enter_context(open(path, "rb", _BUFFER))
            if not file.seekable():
                raise InputError(f"cannot read {path}: it is a pipe. Save it to a file first")
            if _first_two_bytes(file) == b"\x1f\x8b":
                import gzip

                if not only_the_start:
                    _check_growth(path, version_of(path))
                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file)))
            # UTF-8 is read in place, so that a file of any size takes little memory.
            if decode_with_encoding(_first_two_bytes(file), "ignore")[1] != "utf-8":
                data = file.read(2 * _CHUNK) if only_the_start else _rest(file, path, "as UTF-8")
                text, _ = decode_with_encoding(data, "ignore" if only_the_start else "strict")
                file = io.BytesIO(text.encode())
        yield file


def whole(path: Path, advice: str = "without what it does not need", unpack: bool = False) -> bytes:
    """All the bytes of a file or a pipe. With `unpack`, the file is opened with `reading`.

    If it is too large, the error ends with "Save it", followed by `advice`.
    """
    with errors("read", path), reading(path) if unpack else open(path, "rb") as file:
        return _rest(file, path, advice)


def lines(file: IO[bytes], path: Path) -> Iterator[tuple[int, bytes, int]]:
    """For each line that is not blank: its number, its bytes, and the offset where they end."""
    offset = 0
    with errors("read", path):
        for number, raw in enumerate(iter(functools.partial(file.readline, _CHUNK), b""), 1):
            if raw[-1:] != b"\n":
                raw = _whole_line(raw, file, f"{path}:{number}")
            if (data := raw.rstrip(b"\r\n")) and not data.isspace():
                yield number, data, offset + len(data)
            offset += len(raw)


def _whole_line(start: bytes, file: IO[bytes], place: str) -> bytes:
    pieces = [start]  # One `readline` with a large limit would need twice the memory.
    while not pieces[-1].endswith(b"\n") and (piece := file.readline(_CHUNK)):
        if len(pieces) * _CHUNK >= MOST_AT_ONCE:
            problem = f"{place}: the line is over {MOST_AT_ONCE >> 20} MiB"
            raise InputError(f"{problem}. Remove it. A task of that size can be a folder")
        pieces.append(piece)
    return b"".join(pieces)


def _rest(file: IO[bytes], path: Path, advice: str) -> bytes:
    pieces: list[bytes] = []
    while piece := file.read(_CHUNK):
        if len(pieces) * _CHUNK >= MOST_AT_ONCE:
            raise InputError(f"{path} is over {MOST_AT_ONCE >> 20} MiB. Save it {advice}")
        pieces.append(piece)
    return b"".join(pieces)


def _first_two_bytes(file: IO[bytes]) -> bytes:
    start = file.read(2)
    file.seek(0)
    return start


@functools.lru_cache(maxsize=64)
def _check_growth(path: Path, version: object) -> None:
    """Refuse a decompression bomb before anything parses it. `version` is only a cache key."""
    import gzip

    with open(path, "rb") as packed, gzip.GzipFile(fileobj=packed) as file:
        while file.read(_CHUNK):
            if file.tell() > max(_ALWAYS_SAFE_BYTES, _MOST_GROWTH * packed.tell()):
                problem = f"{path} unpacks to over {_MOST_GROWTH} times its size"
                raise InputError(f"{problem}. If you trust it, unpack it first")
