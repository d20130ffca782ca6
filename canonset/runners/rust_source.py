"""Finds the tests in a Rust source file, and puts another file's tests in their place."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""//[^\n]* | /\*
    | [bc]?r(?P<hashes>\#*)" .*? (?: "(?P=hashes) | \Z )
    | [bc]?" [^"\\]* (?: \\. [^"\\]* )* "?
    | b?' (?: [^'\\\x80-\xff] | [\xc0-\xff][\x80-\xbf]+ | \\.[\w{}]* ) '
    | (?: ' | r\# )? [\w\x80-\xff]+
    | :: | \S""",
    re.DOTALL | re.VERBOSE,
)
_COMMENT_EDGE = re.compile(rb"/\*|\*/")
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:#!(?!\s*[\[/])[^\n]*\n|#!/[^/*][^\n]*\n)?")
_OUTER_DOC = re.compile(rb"///(?!/)|/\*\*(?![*/])")
_INNER_DOC = re.compile(rb"/[/*]!")
_STARTS_ITEM = re.compile(rb"(?!(?:else|as)$)[\w\x80-\xff#]|::|/[/*]")
_TEST_ATTRIBUTE = re.compile(
    rb"(?:(?::: )?\w+ :: )*(?:test|bench|rstest|test_case|quickcheck)(?: |$)"
    rb"|cfg \( test (?:, )?\)|cfg \( all \( (?:(?:[^()]|\([^()]*\))* , )?test [,)]"
)
_MODULE = re.compile(rb"(?:pub (?:\( [^)]*\) )?)?mod (?:r#)?(\S+)$")
_FUNCTION = re.compile(rb"\bfn (?:r#)?(\S+)")
_PATH = re.compile(rb'path = r?#*"(.*)"#*$')
_DEEPEST = 32


class Token(NamedTuple):
    """A word, a literal, a doc comment or a punctuation mark."""

    text: bytes
    start: int
    end: int


class Item(NamedTuple):
    """A function, a module or any other item. Its span includes its attributes."""

    start: int
    end: int
    attributes: Sequence[bytes]  # These and the header have one space between their tokens.
    header: bytes  # all that comes before its braces or its semicolon
    body: Block | None  # for an inline module or an `impl`

    @property
    def is_test(self) -> bool:
        """Whether it is compiled only for tests."""
        is_marked = any(map(_TEST_ATTRIBUTE.match, self.attributes))
        return is_marked or bool(self.body and self.body.is_test)

    @property
    def module(self) -> str:
        """Its name, if it is a module."""
        return _group(_MODULE.match(self.header))

    @property
    def function(self) -> str:
        """Its name, if it is a function."""
        return _group(_FUNCTION.search(self.header))

    @property
    def path(self) -> str:
        """The value of its `#[path]`, if it has one."""
        return _group(next(filter(None, map(_PATH.match, self.attributes)), None))


class Block(NamedTuple):
    """The items of a file, a module or an `impl`."""

    start: int  # after its inner attributes
    items: Sequence[Item]
    is_test: bool  # whether it has `#![cfg(test)]`


def tokens(source: bytes) -> Iterator[Token]:
    """Split the source. Comments are left out, except for doc comments, which are attributes."""
    preamble = _PREAMBLE.match(source)
    position = preamble.end() if preamble else 0
    while match := _TOKEN.search(source, position):
        start, position = match.span()
        if match[0] == b"/*":
            position = _end_of_comment(source, start)
        text = source[start:position]
        if not text.startswith((b"//", b"/*")) or _OUTER_DOC.match(text) or _INNER_DOC.match(text):
            yield Token(text, start, position)


@functools.lru_cache(maxsize=4096)
def parse(source: bytes) -> Block:
    """Read a file's items. Text that is not Rust gives some items too, and never an error."""
    parser = _Parser(source)
    preamble = _PREAMBLE.match(source)
    return parser.block(0, len(parser.tokens), preamble.end() if preamble else 0, depth=0)


def with_tests(code: bytes, tests: bytes) -> bytes:
    """Return `code` without its own test items, and with those of `tests`."""
    if code == tests:
        return code
    pieces, position = [], 0
    edits = _edits(parse(code), parse(tests).items, tests)
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [code[position:start], text]
        position = end
    return b"".join([*pieces, code[position:]])


def _edits(block: Block, wanted: Sequence[Item], tests: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield the spans to replace. A test takes the place of its namesake, if it has one."""
    waiting: dict[tuple[bool, str | bytes], list[Item]] = {}
    for item in wanted:
        if _only_tests(item, tests):
            waiting.setdefault(_key(item), []).append(item)
    for item in block.items:
        namesakes = waiting.get(_key(item))
        namesake = namesakes.pop(0) if namesakes else None
        if item.is_test:
            yield item.start, item.end, _only_tests(namesake, tests) if namesake else b""
        elif item.body:
            yield from _edits(
                item.body, namesake.body.items if namesake and namesake.body else (), tests
            )
    # Anything after the last whole item, such as a stray attribute, must not apply to a test.
    end = block.items[-1].end if block.items else block.start
    for item in sorted(
        (item for items in waiting.values() for item in items), key=lambda i: i.start
    ):
        # A macro can be used only below its definition.
        is_macro = b"macro_use" in item.attributes or item.header.startswith(b"macro_rules ")
        place = block.start if is_macro else end
        yield place, place, b"\n" + _only_tests(item, tests) + b"\n"


def _key(item: Item) -> tuple[bool, str | bytes]:
    return item.is_test, item.module or item.header


def _only_tests(item: Item, source: bytes) -> bytes:
    """Return the item's text if it is a test, or else the tests inside it, if there are any."""
    if item.is_test:
        return source[item.start : item.end]
    if not item.body:
        return b""
    inner = list(filter(None, (_only_tests(child, source) for child in item.body.items)))
    return b"\n".join([source[item.start : item.body.start], *inner, b"}"]) if inner else b""


class _Parser:
    """Groups tokens into items, by their brackets alone."""

    def __init__(self, source: bytes) -> None:
        self.tokens = list(tokens(source))
        self._texts = [token.text for token in self.tokens]
        self._closers: dict[int, int] = {}
        opened = []
        for index, text in enumerate(self._texts):
            if text in (b"(", b"[", b"{"):
                opened.append(index)
            elif text in (b")", b"]", b"}") and opened:
                self._closers[opened.pop()] = index
        self._closers.update(dict.fromkeys(opened, len(self.tokens)))

    def block(self, index: int, stop: int, start: int, depth: int) -> Block:
        attributes, after = self._attributes(index, stop, [b"#", b"!", b"["], _INNER_DOC)
        if index < after <= stop:
            start = self.tokens[after - 1].end
        items = []
        while found := self._item(after, stop, depth):
            item, after = found
            items.append(item)
        return Block(start, items, any(map(_TEST_ATTRIBUTE.match, attributes)))

    def _attributes(
        self, index: int, stop: int, opening: list[bytes], doc: re.Pattern[bytes]
    ) -> tuple[list[bytes], int]:
        found = []
        while index < stop:
            inside = index + len(opening)
            if self._texts[index:inside] == opening:
                index = self._closers[inside - 1]
                found.append(b" ".join(self._texts[inside:index]))
            elif not doc.match(self._texts[index]):
                break
            index += 1
        return found, index

    def _item(self, first: int, stop: int, depth: int) -> tuple[Item, int] | None:
        """Return the item that begins at this token and the index after it, if it is whole."""
        texts = self._texts
        attributes, head = self._attributes(first, stop, [b"#", b"["], _OUTER_DOC)
        index = head
        while index < stop and (last := self._closers.get(index, index)) < stop:
            is_block = texts[index] == b"{"
            # Braces also occur inside an item, as in `use a::{b, c};`.
            may_end = last + 1 == stop or _STARTS_ITEM.match(texts[last + 1])
            if texts[index] == b";" or (is_block and may_end):
                header, body = b" ".join(texts[head:index]), None
                if (
                    is_block
                    and depth < _DEEPEST
                    and (texts[head] == b"impl" or _MODULE.match(header))
                ):
                    body = self.block(index + 1, last, self.tokens[index].end, depth + 1)
                span = self.tokens[first].start, self.tokens[last].end
                return Item(*span, attributes, header, body), last + 1
            index = last + 1
        return None


def _end_of_comment(source: bytes, start: int) -> int:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(source, start):
        depth += 1 if edge[0] == b"/*" else -1
        if not depth:
            return edge.end()
    return len(source)


def _group(match: re.Match[bytes] | None) -> str:
    return match[1].decode(errors="replace") if match else ""
