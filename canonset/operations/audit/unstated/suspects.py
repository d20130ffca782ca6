"""What the searches for unstated things return, and the edits with which they prove it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from canonset.model.tree import Tree
from canonset.mutants.syntax import ParsedSource

STRINGS = ("string_content", "string_fragment")
CLASSES = ("class_definition", "class_declaration", "abstract_class_declaration", "class")
ACCESSES = ("attribute", "member_expression")


class Suspect(NamedTuple):
    """A name, message, file or call that the tests need, and that nothing seems to state."""

    what: str
    place: str  # where a test has it
    variants: Sequence[Tree]  # The reference without it. Each of them must fail.
    name: str  # A name that two searches find is reported once.
    how: str = "If the reference spells it in another way"
    control: Tree | None = None  # It has the edits' side effects only, and must pass.


class Edit(NamedTuple):
    """New text for a range of bytes in one file."""

    path: str
    span: tuple[int, int]
    text: str


def edited(files: Tree, edits: Iterable[Edit]) -> Tree:
    """Apply the edits. Of two that overlap, only the one that starts later is applied."""
    by_path, result = defaultdict[str, set[Edit]](set), dict(files)
    for edit in edits:
        by_path[edit.path].add(edit)
    for path, some in by_path.items():
        data = files[path].data
        limit = len(data)
        for _, (start, end), new in sorted(some, reverse=True):
            if end <= limit:
                data, limit = data[:start] + new.encode() + data[end:], start
        result[path] = files[path]._replace(data=data)
    return result


def place_of(node: Node, source: ParsedSource) -> str:
    return f"{source.path}:{source.line_at(node.start_byte)}"
