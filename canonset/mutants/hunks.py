"""Mutants that each revert one hunk of the reference."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from tree_sitter import Node

from canonset.mutants import skip_rules, syntax
from canonset.mutants.changes import ChangedFile, Mutant, identity, matcher, with_unique_ids
from canonset.patches.parse import split_lines

_CONTEXT = 3  # Lines of context, as in `git diff`.
_DEFINES = re.compile(rb"\s*(?:export |(?:async )?(?:def|class|function) )")
_DEFINITIONS = frozenset(
    {"function_definition", "class_definition", "decorated_definition", "assignment"}
    | {"function_declaration", "class_declaration", "lexical_declaration", "export_statement"}
)


def reverted_hunks(changes: Sequence[ChangedFile]) -> list[Mutant]:
    """A reference with only one hunk gets none: reverting it would give the starting code."""
    mutants = list(with_unique_ids(mutant for change in changes for mutant in _reverts(change)))
    return mutants if len(mutants) > 1 else []


def _reverts(change: ChangedFile) -> Iterator[Mutant]:
    path, old, new = change.path, split_lines(change.old or b""), split_lines(change.new)
    offsets = [0, *accumulate(map(len, new))]
    whole = _significant_tokens(path, change.new)
    for old_start, old_end, first, last in _hunks(old, new):
        start, end, before = offsets[first], offsets[last], b"".join(old[old_start:old_end])
        if _significant_tokens(path, change.new[:start] + before + change.new[end:]) == whole:
            continue
        if not change.new[start:end].strip() and _only_defines(path, before):
            continue  # The hunk only removes unused definitions.
        name = identity("hunk", path, before.split(), change.new[start:end].split())
        lines = range(min(first + 1, len(new)), last + 1)
        if change.old is None:
            yield Mutant(name, path, lines, "this new file is left out", (start, end), None)
        else:
            yield Mutant(name, path, lines, "this hunk is reverted", (start, end), before)


def _hunks(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    """The hunks of `git diff`, also split at each definition, as spans of old and new lines."""
    hunks: list[tuple[int, int, int, int]] = []
    for tag, old_start, old_end, first, last in matcher(old, new).get_opcodes():
        if tag != "equal":
            between = new[hunks[-1][3] : first] if hunks else []
            if 0 < len(between) <= 2 * _CONTEXT and not any(map(_DEFINES.match, between)):
                old_start, _, first, _ = hunks.pop()
            hunks.append((old_start, old_end, first, last))
    return hunks


def _significant_tokens(path: str, data: bytes) -> list[str]:
    """The file's tokens, without those that cannot change its behaviour."""
    source = syntax.parse(path, data)
    if not source:
        return syntax.without_prose(path, data).decode(errors="replace").split()
    reexports = path.endswith("__init__.py")

    def is_ignored(node: Node) -> bool:
        # If an import is needed, the hunk that uses it has a mutant of its own.
        is_import = node.type in syntax.IMPORTS and not reexports
        return is_import or skip_rules.is_inert(node) or _is_layout(node)

    tokens = []
    for node in syntax.walk(source.root, is_ignored):
        if node.type == "block":  # In Python, no token marks where a block ends.
            tokens.append(f"{sum(not is_ignored(part) for part in node.named_children)} statements")
        elif node.type == "string_content":
            tokens.append(syntax.text(node))
        elif not node.child_count and node != source.root:
            tokens.append(syntax.text(node).replace("'", '"'))
    return tokens


def _is_layout(node: Node) -> bool:
    """Whether it is optional punctuation, or the `:` or `->` before a type."""
    if node.type not in (":", "->", ",", ";") or not (after := node.next_sibling):
        return node.type == ";"
    if node.type == ",":  # A trailing comma is optional, unless it makes a tuple.
        makes_tuple = bool(node.parent and node.parent.type in ("tuple", "subscript"))
        return after.type in (")", "]", "}") and not makes_tuple
    return after.type == "type"


def _only_defines(path: str, code: bytes) -> bool:
    source = syntax.parse(path, code)
    if not source or code.lstrip(b"\r\n")[:1].isspace():
        return False
    kinds = {syntax.bare(node).type for node in syntax.parts(source.root)}
    return kinds <= _DEFINITIONS | syntax.IMPORTS
