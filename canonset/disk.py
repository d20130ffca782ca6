"""Reading the files that people bring, and writing ours so that none is ever half there."""

import codecs
import contextlib
import io
import os
import signal
import sys
import threading
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple, cast

from canonset.errors import InputError

LONGEST_LINE = 1 << 30


class Line(NamedTuple):
    number: int
    offset: int
    data: bytes  # without its line end


@contextlib.contextmanager
def errors(doing: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot {doing} {path}: {cause}") from None


@contextlib.contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """The file as UTF-8, also if it is gzipped or UTF-16."""
    with contextlib.ExitStack() as stack:
        with errors("read", path):
            file: IO[bytes] = stack.enter_context(open(path, "rb"))
            if not file.seekable():
                raise InputError(f"cannot read {path}: it is a pipe. Save it to a file first")
            if _starts_with(file, b"\x1f\x8b"):
                import gzip

                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file)))
            if _starts_with(file, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                file = io.BytesIO(file.read(LONGEST_LINE).decode("utf-16").encode())
        yield file


def _starts_with(file: IO[bytes], *marks: bytes) -> bool:
    start = file.read(2)
    file.seek(0)
    return start in marks


def lines(file: IO[bytes], path: Path) -> Iterator[Line]:
    """Those that are not blank."""
    number = offset = 0
    with errors("read", path):
        while raw := file.readline(LONGEST_LINE + 1):
            number += 1
            if len(raw) > LONGEST_LINE:
                raise InputError(f"{path}:{number}: the line is over {LONGEST_LINE >> 20} MiB")
            mark = len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0
            data = raw[mark:].rstrip(b"\r\n")
            if data and not data.isspace():
                yield Line(number, offset + mark, data)
            offset += len(raw)


def scratch() -> IO[bytes]:
    import tempfile

    return tempfile.TemporaryFile()


@contextlib.contextmanager
def replacing(path: Path, durably: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete. Gzipped if its name says so."""
    with errors("write", path):
        if path.exists() and not path.is_file():  # /dev/stdout, say
            with open(path, "wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.{threading.get_ident()}.tmp")
        try:
            with open(draft, "wb") as file:
                with _packing(file, path) as packed:
                    yield packed
                file.flush()
                if durably:
                    os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def append(path: Path, line: str) -> None:
    """Add a line. One that a kill cut short is not continued."""
    with errors("write", path), open(path, "a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + line.encode() + b"\n")


def _packing(file: IO[bytes], path: Path) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path.suffix != ".gz":
        return contextlib.nullcontext(file)
    import gzip

    return cast(IO[bytes], gzip.GzipFile("", "wb", fileobj=file, mtime=0))


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers of `path` waiting."""
    folder = Path(os.path.realpath(path)).parent
    with errors("write", path), contextlib.ExitStack() as stack:
        folder.mkdir(parents=True, exist_ok=True)
        if not _lock_folder(folder, stack):
            from filelock import FileLock

            stack.enter_context(FileLock(folder / f".{path.name}.lock"))
        yield


def _lock_folder(folder: Path, stack: contextlib.ExitStack) -> bool:
    """This leaves no lock file in the user's repository, but Windows and NFS cannot do it."""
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
    drafts = {
        folder / name: (folder / name).with_name(f".{os.getpid()}.{number}.tmp")
        for number, (name, data) in enumerate(changes.items())
        if data is not None
    }
    with errors("write", folder), contextlib.ExitStack() as stack:
        for name, data in changes.items():
            if draft := drafts.get(folder / name):
                stack.callback(draft.unlink, missing_ok=True)
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(data or b"")
        with _uninterrupted():
            for path in (folder / name for name in changes):
                if path in drafts:
                    os.replace(drafts[path], path)
                else:
                    path.unlink(missing_ok=True)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C for a moment. Only the main thread ever gets it."""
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
