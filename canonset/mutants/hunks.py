"""The reference with one hunk taken back."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from tree_sitter import Node

from canonset.mutants import skip_rules, syntax
from canonset.mutants.changes import Change, matcher
from canonset.mutants.mutant import Mutant, identity, told_apart
from canonset.patches.parse import split_lines

_CONTEXT = 3  # as in `git diff`
_DEFINES = re.compile(rb"\s*(?:export |(?:async )?(?:def|class|function) )")
_DEFINITIONS = frozenset(
    {"function_definition", "class_definition", "decorated_definition", "assignment"}
    | {"function_declaration", "class_declaration", "lexical_declaration", "export_statement"}
)


def reverted_hunks(changes: Sequence[Change]) -> list[Mutant]:
    """None for a reference of one hunk: without that, it is the starting code."""
    mutants = list(told_apart(mutant for change in changes for mutant in _reverts(change)))
    return mutants if len(mutants) > 1 else []


def _reverts(change: Change) -> Iterator[Mutant]:
    path, old, new = change.path, split_lines(change.old or b""), split_lines(change.new)
    offsets = [0, *accumulate(map(len, new))]
    whole = _essence(path, change.new)
    for old_start, old_end, first, last in _hunks(old, new):
        start, end, before = offsets[first], offsets[last], b"".join(old[old_start:old_end])
        if _essence(path, change.new[:start] + before + change.new[end:]) == whole:
            continue
        if not change.new[start:end].strip() and _only_defines(path, before):
            continue  # The hunk removes what is no longer used.
        is_new = change.old is None
        line = min(first + 1, len(new))
        yield Mutant(
            identity("hunk", path, before.split(), change.new[start:end].split()),
            path,
            range(line, last + 1),
            "this new file is left out" if is_new else "this hunk is reverted",
            (start, end),
            None if is_new else before,
        )


def _hunks(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    """Those of `git diff`, parted where a new definition begins. Each is a span of both sides."""
    hunks: list[tuple[int, int, int, int]] = []
    for tag, old_start, old_end, first, last in matcher(old, new).get_opcodes():
        if tag != "equal":
            between = new[hunks[-1][3] : first] if hunks else []
            if 0 < len(between) <= 2 * _CONTEXT and not any(map(_DEFINES.match, between)):
                old_start, _, first, _ = hunks.pop()
            hunks.append((old_start, old_end, first, last))
    return hunks


def _essence(path: str, data: bytes) -> list[str]:
    """Its tokens, without those that cannot change what it does."""
    source = syntax.parse(path, data)
    if not source:
        return syntax.without_prose(path, data).decode(errors="replace").split()
    reexports = path.endswith("__init__.py")

    def is_idle(node: Node) -> bool:
        # An import that is needed goes with another hunk, which speaks for both.
        is_import = node.type in syntax.IMPORTS and not reexports
        return is_import or skip_rules.is_inert(node) or _is_layout(node)

    tokens = []
    for node in syntax.walk(source.root, is_idle):
        if node.type == "block":  # In Python, only this tells where it ends.
            tokens.append(f"{sum(not is_idle(part) for part in node.named_children)} statements")
        elif node.type == "string_content":
            tokens.append(syntax.text(node))
        elif not node.child_count and node != source.root:
            tokens.append(syntax.text(node).replace("'", '"'))
    return tokens


def _is_layout(node: Node) -> bool:
    if node.type not in (":", "->", ",", ";") or not (after := node.next_sibling):
        return node.type == ";"
    if node.type == ",":  # A last comma, unless it makes a tuple.
        makes_tuple = bool(node.parent and node.parent.type in ("tuple", "subscript"))
        return after.type in (")", "]", "}") and not makes_tuple
    return after.type == "type"


def _only_defines(path: str, code: bytes) -> bool:
    source = syntax.parse(path, code)
    if not source or code.lstrip(b"\r\n")[:1].isspace():
        return False
    kinds = {syntax.bare(node).type for node in syntax.parts(source.root)}
    return kinds <= _DEFINITIONS | syntax.IMPORTS
