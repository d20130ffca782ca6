"""What a diff says."""

from dataclasses import dataclass, field
from typing import NamedTuple

from canonset.errors import CanonsetError
from canonset.model.tree import Mode


class PatchError(CanonsetError):
    """A patch cannot be read, or does not fit the tree."""


class Hunk(NamedTuple):
    header: str
    start: int  # its first line in the old file, as the header counts
    lines: list[bytes]  # each with its sign
    place: int | None = None  # where it must go, whatever its header and context suggest

    def side(self, sign: bytes) -> list[bytes]:
        """The lines before (`-`) or after (`+`)."""
        return [line[1:] for line in self.lines if line[:1] in (b" ", sign)]


class Binary(NamedTuple):
    is_delta: bool
    data: bytes


@dataclass
class Change:
    """What happens to one file. A path is empty on the side where there is no file."""

    old: str = ""
    new: str = ""
    mode: Mode | None = None
    copies: bool = False
    old_blob: str = ""
    hunks: list[Hunk] = field(default_factory=list)
    binary: Binary | None = None
    lacks_data: bool = False  # "Binary files differ"

    @property
    def path(self) -> str:
        return self.new or self.old
