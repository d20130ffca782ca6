"""The mutant type, and how mutants get their ids."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from canonset.model.tree import Tree


class Mutant(NamedTuple):
    """One edit that puts a fault into one file of the reference."""

    id: str
    path: str
    lines: range  # The lines that it edits, counted from 1.
    description: str
    span: tuple[int, int]  # The bytes that it replaces.
    replacement: bytes | None  # None removes the file.

    def applied_to(self, reference: Tree) -> Tree:
        files = dict(reference)
        file, (start, end) = files.pop(self.path), self.span
        if self.replacement is not None:
            data = file.data[:start] + self.replacement + file.data[end:]
            files[self.path] = file._replace(data=data)
        return files


def identity(kind: str, *facts: object) -> str:
    """An id made from text, not line numbers, so that edits elsewhere do not change it."""
    return f"{kind}-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]}"


def with_unique_ids(mutants: Iterable[Mutant]) -> Iterator[Mutant]:
    """Add -2, -3 and so on to repeated ids, which identical lines in a file produce."""
    seen = Counter[str]()
    for mutant in mutants:
        seen[mutant.id] += 1
        yield mutant._replace(id=f"{mutant.id}-{seen[mutant.id]}".removesuffix("-1"))
