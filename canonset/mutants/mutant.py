"""One edit of the reference."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from canonset.model.tree import Tree


class Mutant(NamedTuple):
    id: str
    path: str
    lines: range  # of the reference's file, from 1
    description: str
    span: tuple[int, int]  # of bytes
    replacement: bytes | None  # None removes the file

    def applied_to(self, reference: Tree) -> Tree:
        files = dict(reference)
        file, (start, end) = files.pop(self.path), self.span
        if self.replacement is not None:
            data = file.data[:start] + self.replacement + file.data[end:]
            files[self.path] = file._replace(data=data)
        return files


def identity(kind: str, *facts: object) -> str:
    """It is made from text and never from a line's number, so it outlasts edits elsewhere."""
    return f"{kind}-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]}"


def told_apart(mutants: Iterable[Mutant]) -> Iterator[Mutant]:
    """The same edit of the same line, further down a file, gets a number."""
    seen = Counter[str]()
    for mutant in mutants:
        seen[mutant.id] += 1
        yield mutant._replace(id=f"{mutant.id}-{seen[mutant.id]}".removesuffix("-1"))
