"""Puts the task's `if (import.meta.vitest) { ... }` blocks into an answer's source file."""

from __future__ import annotations

import re

MARK = b"import.meta.vitest"

_OPENS = re.compile(rb"(?m)^if\s*\(\s*import\.meta\.vitest\b[^{;]*\)\s*(?=\{)")
# A brace, or a comment, string or regular expression, in which braces do not count.
_TOKEN = re.compile(
    rb"""(?s)[{}]|//[^\n]*|/\*.*?\*/|`(?:\\.|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    rb"|(?<=[(,=:]) */(?![/*])(?:\\.|[^/\\\n])+/"
)
_COMMENT = re.compile(rb"(?m)^[ \t]*(?://|/?\*).*")
_EXPORTS_FROM = re.compile(rb"""(?m)^export\s*\{([^}]*)\}\s*from\s*(["'][^"'\n]+["'])""")


def blocks_in(source: bytes) -> list[bytes]:
    """Return the file's blocks of tests, or none at all if some tests are written another way."""
    blocks, rest = _split(source)
    return [] if MARK in _COMMENT.sub(b"", rest) else blocks


def with_tests_of(original: bytes, edited: bytes) -> bytes:
    """Return `edited` with the tests of `original` in place of its own, if they can be found."""
    blocks = blocks_in(original)
    if not blocks or edited == original:
        return edited
    code = _split(edited)[1].replace(MARK, b"undefined")
    # A function that has moved to another file, and is only exported from here, is not in scope.
    moved = [
        b"const { %s } = await import(%s);" % (re.sub(rb"\s+as\s+", b": ", name), source)
        for names, source in _EXPORTS_FROM.findall(code)
        for name in map(bytes.strip, names.split(b","))
        if re.fullmatch(rb"(?:[\w$]+\s+as\s+)?(?!default$)[\w$]+", name)
        if (names, source) not in _EXPORTS_FROM.findall(original)
    ]
    return b"\n".join([code, b";if (%s) {" % MARK, *moved, *blocks, b"}", b""])


def _split(source: bytes) -> tuple[list[bytes], bytes]:
    """Return the blocks, and the code around them."""
    blocks, around, position = [], [], 0
    while (opening := _OPENS.search(source, position)) and (end := _end(source, opening.end())):
        around.append(source[position : opening.start()])
        blocks.append(source[opening.start() : end])
        position = end
    return blocks, b"".join([*around, source[position:]])


def _end(source: bytes, start: int) -> int | None:
    """Return where the block that opens at `start` ends, or None if that is in doubt."""
    depth = 0
    for token in _TOKEN.finditer(source, start):
        depth += {b"{": 1, b"}": -1}.get(token[0], 0)
        if not depth:
            body, after = source[start : token.end()], source[token.end() :]
            is_laid_out = body.endswith(b"\n}") or b"\n" not in body
            return token.end() if is_laid_out and not re.match(rb"\s*else\b", after) else None
    return None
