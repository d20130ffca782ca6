"""Wording a failure to read or write a file."""

import contextlib
import errno
import zlib
from collections.abc import Iterator
from pathlib import Path

from canonset.errors import InputError, MachineError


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
