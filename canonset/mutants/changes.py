"""The files in which a reference changes what the code does."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from canonset.model import tree
from canonset.model.tree import Tree
from canonset.mutants import syntax
from canonset.patches.parse import split_lines

# Docs, examples, type stubs, and what concerns only the building and releasing of a project.
_NO_BEHAVIOUR = re.compile(
    r"(?:^|/)\.|^(?:docs?|documentation|examples?|benchmarks?|changelog\.d)/"
    r"|\.(?:md|mdx|markdown|rst|adoc|pyi|lock|map)$|\.(?:test-)?d\.[cm]?ts$"
    r"|(?:^|/)(?:README|CHANGE\w*|HISTORY|NEWS|LICEN[SC]E|AUTHORS|CONTRIBUT\w+|NOTICE|TODO|NOTES)"
    r"(?:\.txt)?$|(?:^|/)(?:setup\.(?:py|cfg)|pyproject\.toml|tox\.ini|noxfile\.py|MANIFEST\.in"
    r"|requirements[^/]*\.txt|package(?:-lock)?\.json|pnpm-lock\.yaml|tsconfig[^/]*\.json"
    r"|Makefile|Dockerfile|mkdocs\.yml|py\.typed)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Change:
    path: str
    old: bytes | None  # None for a new file
    new: bytes

    @functools.cached_property
    def source(self) -> syntax.Source | None:
        return syntax.parse(self.path, self.new)

    @functools.cached_property
    def lines(self) -> frozenset[int]:
        """Those that are added or changed, from 1. A new indentation is no change."""
        old, new = (
            [ln.strip() for ln in split_lines(data)] for data in (self.old or b"", self.new)
        )
        edits = matcher(old, new).get_opcodes()
        return frozenset(n + 1 for tag, _, _, a, b in edits if tag != "equal" for n in range(a, b))


def changes(start: Tree, reference: Tree, is_test: Callable[[str], bool]) -> list[Change]:
    texts = [
        Change(path, start[path].data if path in start else None, file.data)
        for path in tree.changed(start, reference)
        if (file := reference.get(path)) and file.mode != "link" and b"\0" not in file.data
        if not is_test(path)
    ]
    # A reference that changes nothing else is about its examples, or its setup.py.
    return [change for change in texts if not _NO_BEHAVIOUR.search(change.path)] or [
        change for change in texts if change.source
    ]


def matcher(old: Sequence[bytes], new: Sequence[bytes]) -> "SequenceMatcher[bytes]":
    # Passing over common lines makes a worse diff, but keeps a long file from taking minutes.
    return SequenceMatcher(None, old, new, autojunk=len(new) > 2000)
