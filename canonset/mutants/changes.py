"""The files in which a reference changes behaviour, and the mutants that are made of them."""

import functools
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from canonset.model import tree
from canonset.model.tree import Tree
from canonset.mutants import syntax
from canonset.patches.parse import split_lines

# Docs, examples, type stubs, and files that only build or release a project.
_NO_BEHAVIOUR = re.compile(
    r"(?:^|/)\.|^(?:docs?|documentation|examples?|benchmarks?|changelog\.d)/"
    r"|\.(?:md|mdx|markdown|rst|adoc|pyi|lock|map)$|\.(?:test-)?d\.[cm]?ts$"
    r"|(?:^|/)(?:README|CHANGE\w*|HISTORY|NEWS|LICEN[SC]E|AUTHORS|CONTRIBUT\w+|NOTICE|TODO|NOTES)"
    r"(?:\.txt)?$|(?:^|/)(?:setup\.(?:py|cfg)|pyproject\.toml|tox\.ini|noxfile\.py|MANIFEST\.in"
    r"|requirements[^/]*\.txt|package(?:-lock)?\.json|pnpm-lock\.yaml|tsconfig[^/]*\.json"
    r"|Makefile|Dockerfile|mkdocs\.yml|py\.typed)$",
    re.IGNORECASE,
)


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


@dataclass(frozen=True)
class ChangedFile:
    """A text file that the reference adds or changes."""

    path: str
    old: bytes | None  # It is None for a new file.
    new: bytes

    @functools.cached_property
    def source(self) -> syntax.ParsedSource | None:
        return syntax.parse(self.path, self.new)

    @functools.cached_property
    def lines(self) -> frozenset[int]:
        """The numbers, from 1, of added or changed lines. A change of indentation is ignored."""
        old = [line.strip() for line in split_lines(self.old or b"")]
        new = [line.strip() for line in split_lines(self.new)]
        edits = matcher(old, new).get_opcodes()
        return frozenset(n + 1 for tag, _, _, a, b in edits if tag != "equal" for n in range(a, b))


def changes(start: Tree, reference: Tree, is_test: Callable[[str], bool]) -> list[ChangedFile]:
    texts = [
        ChangedFile(path, start[path].data if path in start else None, file.data)
        for path in tree.changed(start, reference)
        if (file := reference.get(path)) and file.mode != "link" and b"\0" not in file.data
        if not is_test(path)
    ]
    # If only docs, examples or build files change, their code is what the task is about.
    behaviour = [change for change in texts if not _NO_BEHAVIOUR.search(change.path)]
    return behaviour or [change for change in texts if change.source]


def matcher(old: Sequence[bytes], new: Sequence[bytes]) -> "SequenceMatcher[bytes]":
    # autojunk gives a worse diff, but keeps a long file from taking minutes.
    return SequenceMatcher(None, old, new, autojunk=len(new) > 2000)
