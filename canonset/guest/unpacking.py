"""Writes a request's files. The host has already checked their paths.

A folder lists its entries by age, and a test may depend on that order. So one process creates all
files, in the order of the request. In a large tree, a second process helps to fill them.
"""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import struct
import time
from typing import Iterator, List, Sequence

from . import linux
from .files import write_all
from .protocol import FileEntry
from .wire import read_exactly

Batch = List[FileEntry]

_BATCH_BYTES = 1 << 17
_BATCHES_FOR_TWO = 16  # With fewer, a fork costs more than it saves.
_TURN = struct.Struct("I")


def just_now() -> int:
    return int(time.time()) - 1  # The kernel's clock for files lags, and new files must be newer.


def unpack(entries: Sequence[FileEntry], stream: int, root: str, now: int) -> bool:
    """Write the entries, and return whether they fit. All of their content is read either way.

    All files get the modification time `now`. Otherwise the tree's size would decide which of two
    files is newer, and so what a tool such as make does.
    """
    writer = _Writer(stream, root, now)
    batches = list(_batches(entries))
    if len(batches) < _BATCHES_FOR_TWO:
        for batch in batches:
            writer.create(batch)
            writer.fill(batch, writer.read(batch))
    else:
        _write_in_two_processes(writer, batches)
    os.close(writer.root)
    return writer.fits


def receive_attachment(stream: int, size: int) -> int:
    """Copy these bytes to a nameless file that nobody can change, and return its descriptor."""
    handle = linux.memory_file()
    read = functools.partial(os.read, stream)
    for done in range(0, size, _BATCH_BYTES):
        write_all(handle, read_exactly(read, min(_BATCH_BYTES, size - done)))
    linux.seal(handle)
    return handle


class _Writer:
    """Writes files under a root, until its disk is full."""

    def __init__(self, stream: int, root: str, now: int) -> None:
        self.fits = True
        self.root = os.open(root, os.O_PATH)
        self._path, self._times = root, (now, now)
        self._folders = {""}
        self._read = functools.partial(os.read, stream)

    def create(self, batch: Batch) -> None:
        with self._unless_full():
            for name, mode, _, target in batch if self.fits else ():
                folder = name.rpartition("/")[0]
                if folder not in self._folders:
                    os.makedirs(f"{self._path}/{folder}", exist_ok=True)
                    self._folders.add(folder)
                if mode == "link":
                    os.symlink(bytes.fromhex(target), name, dir_fd=self.root)
                    os.utime(name, self._times, dir_fd=self.root, follow_symlinks=False)
                else:
                    os.mknod(name, 0o755 if mode == "executable" else 0o644, dir_fd=self.root)

    def read(self, batch: Batch) -> bytes:
        """Return the batch's content. A large file is alone in its batch, and is written now."""
        name, _, size, _ = batch[0]
        if size <= _BATCH_BYTES:
            return read_exactly(self._read, sum(entry[2] for entry in batch))
        for done in range(0, size, _BATCH_BYTES):
            chunk = read_exactly(self._read, min(_BATCH_BYTES, size - done))
            if self.fits:
                with self._unless_full():
                    self._append(name, chunk)
        return b""

    def fill(self, batch: Batch, content: bytes) -> None:
        view = memoryview(content)
        with self._unless_full():
            for name, mode, size, _ in batch if self.fits else ():
                if mode != "link":
                    self._append(name, view[:size])
                view = view[size:]

    def _append(self, name: str, data: bytes | memoryview) -> None:
        handle = os.open(name, os.O_WRONLY | os.O_APPEND, dir_fd=self.root)
        try:
            write_all(handle, data)
            os.utime(handle, self._times)
        finally:
            os.close(handle)

    @contextlib.contextmanager
    def _unless_full(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            self.fits = False


def _batches(entries: Sequence[FileEntry]) -> Iterator[Batch]:
    batch: Batch = []
    total = 0
    for entry in entries:
        cost = max(entry[2], 4096)  # Even an empty file takes time.
        if batch and total + cost > _BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(entry)
        total += cost
    if batch:
        yield batch


def _write_in_two_processes(writer: _Writer, batches: Sequence[Batch]) -> None:
    """Both fill batches, and this one first creates all files.

    One pipe holds the number of the next batch, and whoever takes it may read from the stream.
    Another gets a byte for each batch that has been created, which says whether it fitted.
    """
    take, give = os.pipe()
    await_created, announce_created = os.pipe()
    os.write(give, _TURN.pack(0))

    def fill_batches() -> None:
        while True:
            number = _TURN.unpack(os.read(take, _TURN.size))[0]
            following = len(batches)  # At the end, or after a failure, both processes stop.
            try:
                if number == len(batches):
                    return
                writer.fits &= os.read(await_created, 1) == b"y"
                content, following = writer.read(batches[number]), number + 1
            finally:
                os.write(give, _TURN.pack(following))
            writer.fill(batches[number], content)

    second = os.fork()
    if not second:
        status = errno.EIO
        try:
            fill_batches()
            status = 0 if writer.fits else errno.ENOSPC
        finally:
            os._exit(status)
    for batch in batches:
        writer.create(batch)
        os.write(announce_created, b"y" if writer.fits else b"n")
    fill_batches()
    status = os.waitpid(second, 0)[1]
    if status and os.WEXITSTATUS(status) != errno.ENOSPC:
        raise OSError("the files could not be written")
    writer.fits = writer.fits and not status
    for handle in (take, give, await_created, announce_created):
        os.close(handle)
