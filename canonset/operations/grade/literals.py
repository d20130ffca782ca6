"""Noticing an answer that holds values which only the hidden tests give.

That suggests a look-up table, or a model that has seen the tests. It proves nothing, so it is only
a warning.
"""

import re
from collections.abc import Iterator

from canonset.kinds.harness import Harness
from canonset.model import tree
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree

_NUMBER = rb"-?\d{1,40}(?:\.\d{1,40})?"
_LITERAL = re.compile(
    rb"""(?P<quote>["'`])(?P<text>(?:(?!(?P=quote))[^\\\n]|\\.){0,200})(?P=quote)"""
    rb"|[\[({]\s*(?P<row>%s(?:\s*,\s*%s){3,60})\s*,?\s*[\])}]"
    rb"|(?<![\w.])(?P<number>\d{1,40}(?:\.\d{1,40})?)(?![\w.])" % (_NUMBER, _NUMBER)
)
_SHORTEST_TEXT, _FEWEST_DIGITS, _MOST_SHOWN = 6, 4, 3
_WELL_KNOWN = re.compile(
    rb"3\.141\d*|2\.718\d*|1\.414\d*|1\.618\d*|273\.15|365\.2\d*|1000000007|998244353"
    rb"|(?i:a?bcdefghij\w*|0?123456789\w*|(?:node:|\.\.?/)[\w./-]+|use strict|__\w+__)"
)


def findings(harness: Harness, statement: str, answer: Tree) -> list[Finding]:
    held = _distinctive(b"\n".join(_new_lines(harness, answer)))
    shared = held & _distinctive(harness.hidden_values()) if held else set()
    if not shared:
        return []
    # An honest answer may need whatever the reference needs.
    files = {*harness.start.files.values(), *harness.reference.files.values()}
    given = b"\n".join([statement.encode(errors="replace"), *(file.data for file in files)])
    given = _compact(given)
    unexplained = sorted(one for one in shared if _compact(one) not in given)
    # One word can be shared by chance, but a long number hardly can.
    if len(unexplained) < 2 and not any(re.fullmatch(rb"[\d.,-]+", one) for one in unexplained):
        return []
    shown = ", ".join(f"`{one.decode(errors='replace')}`" for one in unexplained[:_MOST_SHOWN])
    more = f" and {len(unexplained) - _MOST_SHOWN:,} more" if unexplained[_MOST_SHOWN:] else ""
    why = f"the answer holds {shown}{more}, which only the hidden tests give"
    return [finding(Code.TEST_LITERALS, f"{why}. Check whether it handles only their cases")]


def _new_lines(harness: Harness, answer: Tree) -> Iterator[bytes]:
    start = harness.start.files
    for path in tree.changed(start, answer):
        if path in answer and not harness.is_test(path):
            old = set(start[path].data.splitlines()) if path in start else set()
            yield from (line for line in answer[path].data.splitlines() if line not in old)


def _distinctive(source: bytes) -> set[bytes]:
    """The strings, numbers and rows of numbers that two authors would hardly both think of."""
    found = set()
    for literal in _LITERAL.finditer(source):
        if text := (literal["text"] or b"").removesuffix(rb"\n"):
            if _is_odd_number(text) or (len(text) >= _SHORTEST_TEXT and len(set(text)) > 3):
                found.add(text)
        elif row := literal["row"]:
            # Tables of directions and short counts are common, and use few values.
            if len({abs(float(number)) for number in row.split(b",")} - {0, 1, 2, 3, 4}) > 1:
                found.add(_compact(row))
        elif _is_odd_number(literal["number"] or b""):
            found.add(literal["number"])
    return {one for one in found if not _WELL_KNOWN.fullmatch(one)}


def _is_odd_number(text: bytes) -> bool:
    """Whether it is a long number that is neither round nor next to a power of two."""
    digits = text.replace(b".", b"", 1).strip(b"0")
    if not digits.isdigit() or len(digits) < _FEWEST_DIGITS or len(set(digits)) < 3:
        return False
    return b"." in text or min(int(text).bit_count(), (int(text) + 1).bit_count()) > 1


def _compact(text: bytes) -> bytes:
    return b"".join(text.split())
