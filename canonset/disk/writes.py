"""Writing files so that a kill or another writer never leaves one half done."""

import contextlib
import functools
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
from canonset.disk.failures import errors
from canonset.errors import InputError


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
