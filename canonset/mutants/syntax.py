"""Parsing any version of Python, JavaScript, TypeScript, Go and Rust into syntax trees."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from tree_sitter import Node, Parser

from canonset.grammars import GRAMMARS, PYTHON, language

_LARGEST = 1 << 20  # A larger file was not written by hand.
# Finds comments in other languages. Strings are matched too, so as to skip what is inside them.
_PROSE = re.compile(
    rb'"(?:[^"\\\n]|\\.)*"|(?P<comment>//.*|/\*[\s\S]*?\*/|(?<!\S)#(?!\w|\[).*)',
)
_COMMENTS = ("comment", "line_comment", "block_comment")
_WRAPPERS = frozenset(
    {"parenthesized_expression", "expression_statement"}
    | {"block", "statement_block", "statement_list"}
)

IMPORTS = frozenset({"import_statement", "import_from_statement", "future_import_statement"})
CALLS = frozenset({"call", "call_expression", "new_expression"})
FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "generator_function_declaration"}
    | {"method_definition", "function_expression", "arrow_function", "lambda"}
    | {"method_declaration", "func_literal", "function_item", "closure_expression"}
)


class ParsedSource:
    """A source file with its syntax tree."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        grammar = GRAMMARS[posixpath.splitext(path)[1]]
        self.language = grammar[0].removeprefix("tree_sitter_")
        self.is_python = grammar == PYTHON
        self.root = Parser(language(*grammar)).parse(data).root_node
        self._line_starts = [0, *(end.end() for end in re.finditer(b"\n", data))]

    def line_at(self, offset: int) -> int:
        """The number, from 1, of the line that holds this byte."""
        return bisect_right(self._line_starts, offset)


def parse(path: str, data: bytes) -> ParsedSource | None:
    """Returns None if the language is not supported, or the file is too large."""
    is_known = posixpath.splitext(path)[1] in GRAMMARS and len(data) <= _LARGEST
    return ParsedSource(path, data) if is_known else None


def walk(root: Node, skip: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Yield nodes in source order. Skipping a node also skips its descendants."""
    waiting = [root]
    while waiting:
        if not skip(node := waiting.pop()):
            yield node
            waiting += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, *names: str) -> Node | None:
    """The first of these fields that the node has. Grammars differ in what they call a field."""
    return next(filter(None, map(node.child_by_field_name, names)), None)


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in _COMMENTS]


def bare(node: Node) -> Node:
    """Unwrap parentheses, and any block or statement that holds only one thing."""
    while node.type in _WRAPPERS and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def is_prose(node: Node) -> bool:
    """Whether it is a comment or a docstring."""
    if node.type == "expression_statement":
        return bare(node).type in ("string", "concatenated_string")
    return node.type in _COMMENTS


def without_prose(path: str, data: bytes) -> bytes:
    """Replace comments and docstrings with spaces, so that line numbers stay the same."""
    if source := parse(path, data):
        spans = [node.byte_range for node in walk(source.root) if is_prose(node)]
    else:
        spans = [match.span() for match in _PROSE.finditer(data) if match["comment"]]
    code = bytearray(data)
    for start, end in spans:
        code[start:end] = re.sub(rb"[^\n]", b" ", data[start:end])
    return bytes(code)
