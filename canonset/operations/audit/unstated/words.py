"""Names, files and messages that occur nowhere in the statement or the starting code."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from tree_sitter import Node

from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, syntax
from canonset.mutants.syntax import ParsedSource, ancestors, field, text, walk
from canonset.operations.audit.unstated.given import Given
from canonset.operations.audit.unstated.suspects import STRINGS, Suspect

Usage = Literal["member", "keyword", "module"]  # to look up, to pass by name, or to import

_PLACEHOLDER = re.compile(r"\\.|\{[^{}]*\}|%[-#0-9.]*[a-z]|%\(\w+\)[a-z]")
_PHRASE = re.compile(r"(?<!\w')\b(?=[^\W\d_][\w -]{2})[\w-]+(?: +[^\W\d][\w-]*)*")
_PARAMETERS = re.compile(r"\w*parameters?|object_(?:assignment_)?pattern")
_ONLY_REFERS = re.compile("import|argument|binary|operator")
_PASSES_ON = re.compile("string|conditional|ternary|parenthesized")


def names(
    code: Sequence[ChangedFile], tests: Sequence[ParsedSource], given: Given, reference: Tree
) -> Iterator[Suspect]:
    used: dict[tuple[Usage, str], str] = {}
    for source in tests:
        for node in walk(source.root):
            for use in _uses(node):
                used.setdefault(use, f"{source.path}:{source.line_at(node.start_byte)}")
    defined = {
        (role, text(node)): change.path
        for change in code
        if change.source
        for node in walk(change.source.root)
        if (role := _definition(node)) and not given.has_name(text(node))
    }
    names = {
        name: (path, used[r, name]) for (r, name), path in defined.items() if (r, name) in used
    }
    for name, (path, place) in names.items():
        pattern = rf"(?<![\w$]){re.escape(name)}(?![\w$])"
        files = _respelled(reference, code, pattern, f"{name}_renamed")
        yield Suspect(f"the name `{name}` from {path}", place, [files], name)
    for path in (change.path for change in code if change.old is None):
        module = posixpath.basename(re.sub(r"(?:/__init__|/index)?\.\w+$", "", path))
        if ("module", module) in used and not given.has_phrase(module):
            files = {other: file for other, file in reference.items() if other != path}
            yield Suspect(f"the new file {path}", used["module", module], [files], module)


def _is_name(node: Node) -> bool:
    return "identifier" in node.type and not node.child_count


def _definition(node: Node) -> Usage | None:
    parent = node.parent
    if not parent or not _is_name(node):
        return None
    if _PARAMETERS.fullmatch(parent.type):
        return "keyword" if node != field(parent, "value", "right") else None
    if node.type == "shorthand_property_identifier" or node == field(parent, "key", "alias"):
        return "member"
    if node == field(parent, "attribute", "property"):
        statement = parent.parent or parent
        is_set = "assignment" in statement.type and field(statement, "left") == parent
        return "member" if is_set or parent.type == "field_definition" else None
    if node != field(parent, "name", "left") or _ONLY_REFERS.search(parent.type):
        return None
    if text(field(parent, "value")).startswith("require("):
        return None
    is_local = any(outer.type in syntax.FUNCTIONS for outer in ancestors(parent))
    return None if is_local and parent.type != "method_definition" else "member"


def _uses(node: Node) -> Iterator[tuple[Usage, str]]:
    """The names that this token of a test may refer to in the code under test."""
    if node.type in STRINGS and re.fullmatch(r"[\w$@./-]+", text(node)):
        # As in mock.patch("shop.cart.total"), getattr(cart, "total") or require("./cart.js").
        for name in re.split(r"[./]", text(node)):
            yield from (("member", name), ("module", name))
    elif _is_name(node) and (parent := node.parent):
        is_imported = any(outer.type in syntax.IMPORTS for outer in ancestors(node))
        # A function that is called by its bare name may have come with `import *`.
        if is_imported or node == field(parent, "attribute", "function"):
            yield from (("member", text(node)), ("module", text(node)))
        is_keyword = parent.type == "keyword_argument" and node == field(parent, "name")
        if is_keyword or "property" in node.type:
            yield from (("member", text(node)), ("keyword", text(node)))


def messages(
    code: Sequence[ChangedFile], tests: Sequence[ParsedSource], given: Given, reference: Tree
) -> Iterator[Suspect]:
    expected: dict[str, str] = {}
    for source in tests:
        for node in walk(source.root, syntax.is_prose):
            for phrase in _phrases(node) if node.type in (*STRINGS, "regex_pattern") else ():
                expected.setdefault(phrase, f"{source.path}:{source.line_at(node.start_byte)}")
    shared: dict[str, Suspect] = {}
    for path, emitted in _emitted(code):
        for wanted, place in expected.items():
            short, long = sorted((emitted, wanted), key=len)
            is_new = short in long and f" {short} " in f" {long} " and short not in shared
            if is_new and not given.has_phrase(short):
                files = _respelled(reference, code, rf"\b{re.escape(short)}\b", "reworded", True)
                shared[short] = Suspect(f'the text "{short}" from {path}', place, [files], short)
    for phrase, suspect in shared.items():
        if not any(phrase != other and phrase in other for other in shared):
            yield suspect


def _emitted(code: Sequence[ChangedFile]) -> Iterator[tuple[str, str]]:
    """The phrases that the reference's new lines raise, return or write, each with its path."""
    for change in code:
        assert change.source
        for node in walk(change.source.root, syntax.is_prose):
            if node.type in STRINGS and change.source.line_at(node.start_byte) in change.lines:
                kinds = [outer.type for outer in ancestors(node)]
                is_sought = not {"comparison_operator", *syntax.IMPORTS}.isdisjoint(kinds)
                holder = next((kind for kind in kinds if not _PASSES_ON.search(kind)), "")
                is_result = holder in ("return_statement", "pair", "expression_list", "tuple")
                is_output = is_result or "raise_statement" in kinds or "throw_statement" in kinds
                for phrase in _phrases(node):
                    if not is_sought and (is_output or " " in phrase):
                        yield change.path, phrase


def _phrases(node: Node) -> list[str]:
    return _PHRASE.findall(_PLACEHOLDER.sub("|", text(node).replace("\\ ", " ")))


def _respelled(
    reference: Tree,
    code: Sequence[ChangedFile],
    pattern: str,
    spelling: str,
    in_strings: bool = False,
) -> Tree:
    files = dict(reference)
    for change in code:
        assert change.source
        data, strings = change.new, (n for n in walk(change.source.root) if n.type in STRINGS)
        spans = [node.byte_range for node in strings] if in_strings else [(0, len(data))]
        for start, end in reversed(spans):
            before = data[start:end].decode(errors="surrogateescape")
            after = re.sub(pattern, spelling, before).encode(errors="surrogateescape")
            data = data[:start] + after + data[end:]
        files[change.path] = reference[change.path]._replace(data=data)
    return files
