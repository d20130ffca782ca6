"""Bounded reads and atomic writes of files on the host."""

import contextlib
import errno
import functools
import io
import os
import shutil
import signal
import sys
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, cast

from canonset import process_tag
from canonset.errors import InputError, MachineError
from canonset.model.text import decode_with_encoding

MOST_AT_ONCE = 256 << 20  # The largest line, and the largest file that is read whole, in bytes.
_CHUNK, _BUFFER = 1 << 20, 1 << 16
# A gzip file that unpacks to more than both of these is taken for a decompression bomb.
_MOST_GROWTH, _ALWAYS_SAFE_BYTES = 250, 64 << 20


@contextlib.contextmanager
def errors(doing: str, path: Path) -> Iterator[None]:
    """Turn a failure to read or write `path` into an error that names the file and the cause."""
    try:
        yield
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        message = f"cannot {doing} {path}: {getattr(error, 'strerror', None) or error}"
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise MachineError(f"{message}. Free some space, and run it again") from None
        raise InputError(message) from None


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


def refuse_an_input(output: Path, inputs: Iterable[Path], of: str = "command") -> None:
    """Raise InputError if writing `output` would change one of `inputs`."""
    target = Path(os.path.realpath(output))
    if any(target.is_relative_to(os.path.realpath(path)) for path in inputs):
        raise InputError(f"{output} is an input of this {of}, or lies in one. Choose another")


def draft_of(path: Path) -> Path:
    """A temporary path beside `path`. Its name says which process is writing it."""
    name = f"{zlib.crc32(os.fsencode(path.name)):x}-{threading.get_ident():x}"
    return path.with_name(f".canonset-{process_tag.this_process()}.{name}.tmp")


@functools.lru_cache(maxsize=64)
def sweep(folder: Path) -> None:
    """Remove the drafts that killed processes left. A folder may be large, so this runs once."""
    for draft in folder.glob(".canonset-*.tmp"):
        if process_tag.is_gone(draft.name.removeprefix(".canonset-").partition(".")[0]):
            shutil.rmtree(draft, ignore_errors=True)
            with contextlib.suppress(OSError):
                draft.unlink()


@contextlib.contextmanager
def replacing(path: Path, durably: bool = True) -> Iterator[IO[bytes]]:
    """Open a draft that replaces `path` once it is complete. A name in .gz is gzipped."""
    with errors("write", path):
        if path.exists() and not path.is_file():  # A device such as /dev/stdout cannot be replaced.
            with open(path, "wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        if durably:
            sweep(target.parent)
        draft = draft_of(target)
        try:
            with open(draft, "wb") as file:
                with _compressing(file, path) as packed:
                    yield packed
                file.flush()
                if durably:
                    os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def appending(path: Path) -> Iterator[IO[bytes]]:
    """Open a file to add lines. If a kill cut its last line short, a new line is started."""
    with errors("write", path), open(path, "a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")
        yield file


def _compressing(file: IO[bytes], path: Path) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path.suffix != ".gz":
        return contextlib.nullcontext(file)
    import gzip

    return cast(IO[bytes], gzip.GzipFile("", "wb", fileobj=file, mtime=0))


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that makes other writers of `path` wait, in any thread or process."""
    folder = Path(os.path.realpath(path)).parent
    with errors("write", path), contextlib.ExitStack() as stack:
        folder.mkdir(parents=True, exist_ok=True)
        if not _lock_folder(folder, stack):
            from filelock import FileLock

            stack.enter_context(FileLock(folder / f".{path.name}.lock"))
        yield


def _lock_folder(folder: Path, stack: contextlib.ExitStack) -> bool:
    """Locking the folder leaves no lock file behind. Returns False on Windows and NFS."""
    if sys.platform == "win32":
        return False
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, handle)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
    except OSError:
        return False
    return True


def write_together(folder: Path, changes: Mapping[str, bytes | None]) -> None:
    """Write all of these files or, if one cannot be written, none. None removes a file."""
    written = {folder / name: data for name, data in changes.items() if data is not None}
    with errors("write", folder), contextlib.ExitStack() as stack:
        for path, data in written.items():
            sweep(path.parent)
            stack.callback(draft_of(path).unlink, missing_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            draft_of(path).write_bytes(data)
        with _uninterrupted():
            for path in (folder / name for name in changes):
                if path in written:
                    os.replace(draft_of(path), path)
                else:
                    path.unlink(missing_ok=True)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Delay Ctrl-C and SIGTERM until the block ends. They only interrupt the main thread."""
    is_main = threading.current_thread() is threading.main_thread()
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, lambda n, _: caught.append(n)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for late in caught:
            signal.raise_signal(late)
