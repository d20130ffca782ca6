"""The parts of a parsed diff."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

from canonset.errors import CanonsetError
from canonset.model.tree import Mode

GIT_MODES: dict[Mode, str] = {"file": "100644", "executable": "100755", "link": "120000"}


class PatchError(CanonsetError):
    """A patch cannot be read, or does not fit the tree."""


class Hunk(NamedTuple):
    """One block of changed lines with their context, starting at an `@@` header."""

    header: str
    start: int  # The number of its first line in the old file, according to the header.
    lines: list[bytes]  # Each starts with " ", "+" or "-".

    def side(self, sign: bytes) -> list[bytes]:
        """The lines before (`-`) or after (`+`)."""
        return [line[1:] for line in self.lines if line[:1] in (b" ", sign)]


class BinaryDiff(NamedTuple):
    """The new content of a binary file, either whole or as a delta against the old content."""

    is_delta: bool
    data: bytes


@dataclass
class FileDiff:
    """What happens to one file. A path is empty on the side where there is no file."""

    old: str = ""
    new: str = ""
    mode: Mode | None = None
    copies: bool = False
    old_blob: str = ""
    hunks: list[Hunk] = field(default_factory=list)
    binary: BinaryDiff | None = None
    lacks_data: bool = False  # The diff only says "Binary files differ".
    is_repository: bool = False  # It is a submodule, a nested repository or a `.git` folder.
    may_create: bool = False  # A plain diff shows a new file just as it shows an empty one filled.
    commit: int = 0  # Which of the patch's commits it belongs to.

    @property
    def path(self) -> str:
        return self.new or self.old


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    """The id that git gives a file with this content."""
    blob = b"blob %d\0%b" % (len(data), data)
    return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest()
