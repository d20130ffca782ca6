"""Reading the files that people bring, in bounded memory."""

import codecs
import contextlib
import errno
import functools
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple, cast

from canonset.errors import InputError, MachineError

MOST_AT_ONCE = 256 << 20  # of a line, and of a file that is read whole
_CHUNK = 1 << 20
_MOST_GROWTH, _SMALL = 250, 64 << 20  # Nothing real, if it is not small, grows more when unpacked.


class Line(NamedTuple):
    number: int
    offset: int
    data: bytes  # without its line end


@contextlib.contextmanager
def errors(doing: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        message = f"cannot {doing} {path}: {getattr(error, 'strerror', None) or error}"
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise MachineError(f"{message}. Free some space, and run it again") from None
        raise InputError(message) from None


def version_of(path: Path) -> tuple[int, int, int] | None:
    """Changes when the file does. None if there is none."""
    with errors("read", path):
        try:
            status = os.stat(path)
        except FileNotFoundError:
            return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def reading(path: Path, only_the_start: bool = False) -> Iterator[IO[bytes]]:
    """The file as UTF-8, also if it is gzipped or UTF-16."""
    with contextlib.ExitStack() as stack:
        with errors("read", path):
            file: IO[bytes] = stack.enter_context(open(path, "rb"))
            if not file.seekable():
                raise InputError(f"cannot read {path}: it is a pipe. Save it to a file first")
            if _starts_with(file, b"\x1f\x8b"):
                import gzip

                if not only_the_start:
                    _check_growth(path, version_of(path))
                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file)))
            if _starts_with(file, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                data = file.read(2 * _CHUNK) if only_the_start else _rest(file, path, "as UTF-8")
                how = "ignore" if only_the_start else "strict"
                file = io.BytesIO(data.decode("utf-16", how).encode())
        yield file


def whole(path: Path, smaller: str = "without what it does not need") -> bytes:
    """A file or a pipe, as it is."""
    with errors("read", path), open(path, "rb") as file:
        return _rest(file, path, smaller)


def whole_text(path: Path, smaller: str) -> bytes:
    with reading(path) as file, errors("read", path):
        return _rest(file, path, smaller)


def lines(file: IO[bytes], path: Path) -> Iterator[Line]:
    """Those that are not blank."""
    number = offset = 0
    with errors("read", path):
        while raw := file.readline(_CHUNK):
            number += 1
            if not raw.endswith(b"\n"):
                raw = _rest_of_the_line(raw, file, f"{path}:{number}")
            mark = len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0
            data = raw[mark:].rstrip(b"\r\n")
            if data and not data.isspace():
                yield Line(number, offset + mark, data)
            offset += len(raw)


def _rest_of_the_line(start: bytes, file: IO[bytes], place: str) -> bytes:
    pieces = [start]
    while not pieces[-1].endswith(b"\n") and (piece := file.readline(_CHUNK)):
        if len(pieces) * _CHUNK >= MOST_AT_ONCE:
            cure = "Remove it. A task of that size can be a folder"
            raise InputError(f"{place}: the line is over {MOST_AT_ONCE >> 20} MiB. {cure}")
        pieces.append(piece)
    return b"".join(pieces)


def _rest(file: IO[bytes], path: Path, smaller: str) -> bytes:
    pieces: list[bytes] = []
    while piece := file.read(_CHUNK):
        if len(pieces) * _CHUNK >= MOST_AT_ONCE:
            raise InputError(f"{path} is over {MOST_AT_ONCE >> 20} MiB. Save it {smaller}")
        pieces.append(piece)
    return b"".join(pieces)


def _starts_with(file: IO[bytes], *marks: bytes) -> bool:
    start = file.read(2)
    file.seek(0)
    return start in marks


@functools.lru_cache(maxsize=64)
def _check_growth(path: Path, version: object) -> None:
    """Unpacking is quick, and working through what a bomb holds is not."""
    import gzip

    with open(path, "rb") as packed, gzip.GzipFile(fileobj=packed) as file:
        while file.read(_CHUNK):
            if file.tell() > max(_SMALL, _MOST_GROWTH * packed.tell()):
                raise InputError(
                    f"{path} unpacks to over {_MOST_GROWTH} times its size. "
                    "If it is what it should be, unpack it first"
                )
