"""Syntax highlighting, and the names of languages by file suffix."""

import functools
from collections.abc import Iterable

import pygments
from markupsafe import Markup, escape
from pygments import lexers
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.util import ClassNotFound

# Lexers are slow, and slowest on generated code. Past these sizes, code is shown plain.
_MOST_CHARACTERS, _LONGEST_LINE = 150_000, 1_000
_FORMATTER = HtmlFormatter(nowrap=True)
_READ_AS = {".mts": ".ts", ".cts": ".ts", ".patch": ".diff", ".h": ".c"}
_DIALECTS = {"TSX": "TypeScript", "JSX": "JavaScript"}
_DATA = frozenset(
    {"Text only", "Markdown", "reStructuredText", "Diff", "Properties"}
    | {"JSON", "TOML", "YAML", "INI", "XML"}
)


@functools.cache
def for_suffix(suffix: str) -> Lexer | None:
    lexer = lexers.find_lexer_class_for_filename(f"x{_READ_AS.get(suffix, suffix)}")
    return lexer(stripnl=False) if lexer else None


@functools.cache
def for_name(name: str) -> Lexer | None:
    try:
        return lexers.get_lexer_by_name(name, stripnl=False)
    except ClassNotFound:
        return None


def languages(suffixes: Iterable[str]) -> list[str]:
    names = {lexer.name for lexer in map(for_suffix, suffixes) if lexer}
    return sorted({_DIALECTS.get(name, name) for name in names - _DATA})


def split(text: str) -> list[str]:
    """Split only at line feeds, which is how editors and diffs count lines."""
    return text.removesuffix("\n").split("\n") if text else []


@functools.lru_cache(maxsize=16)  # A file is shown in the starting code, and again in the diff.
def lines(text: str, lexer: Lexer | None) -> list[Markup]:
    plain = split(text)
    if lexer and plain and len(text) <= _MOST_CHARACTERS and max(map(len, plain)) <= _LONGEST_LINE:
        marked = split(pygments.highlight(text, lexer, _FORMATTER))
        if len(marked) == len(plain):
            return list(map(Markup, marked))
    return list(map(escape, plain))
