"""Reading a literal in the spelling of Python, JavaScript or JSON, so as to compare by value."""

import re
from collections.abc import Hashable
from decimal import Decimal
from enum import Enum
from typing import NamedTuple


class Constant(Enum):
    """These stand for themselves, because Python's `True` is equal to 1."""

    TRUE = "true"
    FALSE = "false"
    NULL = "null"


# A Decimal, a str or a Constant; a tuple for any sequence; a frozenset for a set or a mapping.
Value = Hashable


class Call(NamedTuple):
    """A call with literal arguments, and its result. An example may leave the function unnamed."""

    function: str
    arguments: tuple[Value, ...]
    result: Value


_DEEPEST = 12
_NUMBER = re.compile(r"[-+\u2212]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?n?\b")
_STRING = re.compile(r"""(r?)(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|“([^”\n]*)”)""")
_CONSTANT = re.compile(r"(?i:(true)|(false)|none|null|nil|undefined)\b")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\\": "\\", "'": "'", '"': '"', "/": "/"}
_KEY = re.compile(r"([^\W\d]\w*)\s*(?=:)")
_SPACE, _COMMA, _COLON = re.compile(r"\s*"), re.compile(r"\s*,?\s*"), re.compile(r"\s*:\s*")
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


def whole(text: str) -> Value | None:
    """The value that all of this text spells, if it is a literal."""
    found = read(text := text.strip(), 0)
    return found[0] if found and found[1] == len(text) else None


def read(text: str, at: int, depth: int = 0) -> tuple[Value, int] | None:
    """The literal that starts here, if one does, and where it ends."""
    if match := _NUMBER.match(text, at):
        return Decimal(match[0].replace("\N{MINUS SIGN}", "-").removesuffix("n")), match.end()
    if match := _STRING.match(text, at):
        content = match[2] or match[3] or match[4] or ""
        return content if match[1] else _unescaped(content), match.end()
    if match := _CONSTANT.match(text, at):
        return Constant("true" if match[1] else "false" if match[2] else "null"), match.end()
    return _container(text, at, depth) if text[at : at + 1] in _CLOSERS else None


def _container(text: str, at: int, depth: int) -> tuple[Value, int] | None:
    if depth > _DEEPEST:
        return None
    opener, items, has_comma = text[at], list[Value](), False
    at = _after(_SPACE, text, at + 1)
    while not text.startswith(_CLOSERS[opener], at):
        key = _KEY.match(text, at) if opener == "{" else None
        if not (item := read(text, at, depth + 1) or (key and (key[1], key.end()))):
            return None
        if opener == "{" and (colon := _COLON.match(text, item[1])):
            if not (value := read(text, colon.end(), depth + 1)):
                return None
            item = (item[0], value[0]), value[1]
        items.append(item[0])
        at = _after(_COMMA, text, item[1])
        has_comma = "," in text[item[1] : at]
        if not has_comma and not text.startswith(_CLOSERS[opener], at):
            return None
    if opener == "(" and len(items) == 1 and not has_comma:
        return items[0], at + 1
    return frozenset(items) if opener == "{" else tuple(items), at + 1


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _unescaped(content: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2]
        return chr(int(code, 16)) if code else _ESCAPED.get(match[3], match[0])

    # JSON spells a character beyond the first 65,536 as a pair of surrogates.
    units = _ESCAPE.sub(character, content).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "surrogatepass")
