"""Changing one part of a JSON text, in the text's own layout. Every other character stays."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(parse_int=len)  # Only places matter, and a long integer is slow.


class _Member(NamedTuple):
    """An element of an array, or a member of an object."""

    key: str | None
    start: int  # of the key, if it has one
    value: int
    end: int


def replaced(text: str, keys: Sequence[str], value: object) -> str:
    """The text with another value at the place that `keys` lead to."""
    member = _find(text, keys)
    return text[: member.value] + _spelled(value, text) + text[member.end :]


def appended(text: str, keys: Sequence[str], value: object, key: str | None = None) -> str:
    """The text with one more element in an array or, given a `key`, member in an object."""
    container = _find(text, keys)
    members, opening = _members(text, container.value), container.value + 1
    comma, colon = _separators(text)
    label = "" if key is None else _spelled(key, text) + colon
    if not members:
        return text[:opening] + label + _spelled(value, text) + text[opening:]
    last, lead = members[-1], text[opening : members[0].start]
    if members[1:]:
        comma = text[members[-2].end : last.start]
    elif "\n" in lead:
        comma = f",{lead}"
    spelled = _spelled(value, text)
    if lines := re.search(r"(?s)(\r?\n)([ \t]*).*\n([ \t]*)", text[last.value : last.end]):
        line_end, inner, outer = lines.groups()
        spread = json.dumps(value, indent=inner.removeprefix(outer), ensure_ascii=text.isascii())
        spelled = spread.replace("\n", line_end + outer)
    return text[: last.end] + comma + label + spelled + text[last.end :]


def _spelled(value: object, like: str) -> str:
    spelled = json.dumps(value, separators=_separators(like), ensure_ascii=like.isascii())
    return spelled.encode(errors="backslashreplace").decode()  # This escapes lone surrogates.


def _separators(text: str) -> tuple[str, str]:
    first = _members(text, _skip(text, 0))[0]
    return (",", ":") if text[first.value - 1] == ":" else (", ", ": ")


def _find(text: str, keys: Sequence[str]) -> _Member:
    """If a key is repeated, the last one counts, as it does for a parser."""
    found = _Member(None, 0, _skip(text, 0), len(text))
    for key in keys:
        found = {member.key: member for member in _members(text, found.value)}[key]
    return found


def _members(text: str, opening: int) -> list[_Member]:
    members, at = [], _skip(text, opening + 1)
    while text[at] not in "]}":
        key, value = None, at
        if text[opening] == "{":
            key, after = _DECODER.raw_decode(text, at)
            value = _skip(text, _skip(text, after) + 1)
        end = _DECODER.raw_decode(text, value)[1]
        members.append(_Member(key, at, value, end))
        at = _skip(text, end)
        if text[at] == ",":
            at = _skip(text, at + 1)
    return members


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
