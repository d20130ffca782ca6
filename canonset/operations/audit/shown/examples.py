"""Finding the examples in a statement: arguments, then something that says "gives", then a value.

Values that merely stand near each other are no example.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from canonset.operations.audit.shown import literals
from canonset.operations.audit.shown.literals import Call, Value

_ARROW = r"=+>|-+>|[→➞⇒↦⟶➔➜]"
_GIVES = (
    rf"{_ARROW}|\b(?:returns?|gives?|yields?|produces?|becomes?|prints?|outputs?|results?|answer"
    r"|expect(?:s|ed)?|maps|evaluates)\b"
)
_FILLER = (
    r"[\s,:=#*|]|//|\b(?:should|must|will|would|shall|be|is|equals?|to|in|the|it|then|function"
    r"|value|now|currently|sample|example)\b|\)\.to(?:Be|Equal|StrictEqual)\(|\)"
)
_LINK = re.compile(rf"(?:{_GIVES}|{_FILLER}){{1,80}}", re.IGNORECASE)
_SAYS_GIVES = re.compile(_GIVES, re.IGNORECASE)
# A bug report shows the wrong result first.
_CORRECTION = re.compile(
    r"[\s,;.(]*(?:instead of|rather than|not|(?:but )?(?:it )?(?:should|must) (?:be|return|give)"
    r"|(?:but )?(?:I )?expected:?)\s*",
    re.IGNORECASE,
)
_CALLEE = re.compile(r"([^\W\d][\w$]*)\(\s*")
_START = re.compile(r"""(?<![\w.])[\w"'“\[({+\u2212.-]|(?<=\.)[^\W\d]""")
_LABEL = re.compile(r"[^\W\d]\w* *(?:=(?![=>])|:) *")
_BETWEEN = re.compile(r"\s*,\s*(?:and +)?| +and +|\s+")
_RESULT_LABEL = re.compile(r"(?i)(?:expected|output|result|returns?|answer)\b")
_ARITHMETIC = re.compile(r" *[*/+^%] *[\w(]| - [\d(]")
_LABELLED = re.compile(r"(?i)\binput\W*?:\s*(.+?)[\s,;]*\boutput\W*?:\s*(.+)")
_BARE = re.compile(rf"(?m)^[ \t*-]*(\w[^\n]*?) *(?:{_ARROW}) *(\S.*)$")
_SPAN = re.compile(r"`([^`\n]+)`")
_LONGEST_LINE = 2000


def examples(statement: str) -> Iterator[Call]:
    plain = re.sub(r"```\w*|\"\"\"|'''(?!')|\*\*|</?(?:code|pre|b|strong)>", " ", statement)
    bare = plain.replace("`", "")
    yield from _inline(bare)
    if "`" in plain:  # A code span may hold a string without its quotes.
        yield from _inline(_SPAN.sub(lambda span: _quoted(span[1]), plain))
    short = "\n".join(line for line in bare.split("\n") if len(line) <= _LONGEST_LINE)
    for given, result in (*_LABELLED.findall(short), *_BARE.findall(short)):
        yield from _row([given.strip(), result.strip()])
    for is_table, lines in groupby(short.split("\n"), lambda line: "|" in line):
        if is_table:
            rows = [[cell.strip() for cell in line.strip(" |\r").split("|")] for line in lines]
            rows = [row for row in rows if not re.fullmatch(r"[-:]+", "".join(row))]
            for cells in (*rows, *zip(*rows, strict=False)):
                yield from _row(cells)


def _quoted(span: str) -> str:
    return span if literals.whole(span) is not None or "(" in span else f'"{span}"'


def _inline(text: str) -> Iterator[Call]:
    at = 0
    while start := _START.search(text, at):
        callee = _CALLEE.match(text, start.start())
        arguments, end = values(text, callee.end() if callee else start.start())
        at = max(start.end(), end)
        if callee:
            if not (closer := re.compile(r"[\s,]*\)").match(text, end)):
                at = callee.end()
                continue
            end = closer.end()
        link = _LINK.match(text, end)
        if not link or not (callee or (arguments and _SAYS_GIVES.search(link[0]))):
            continue
        for result, at in _results(text, link.end()):  # noqa: B007
            yield from _calls(callee[1] if callee else "", arguments, result)


def _results(text: str, at: int) -> Iterator[tuple[Value, int]]:
    while (found := literals.read(text, at)) and not _ARITHMETIC.match(text, found[1]):
        yield found
        if not (correction := _CORRECTION.match(text, found[1])):
            return
        at = correction.end()


def values(text: str, at: int) -> tuple[tuple[Value, ...], int]:
    """The literals that are listed here, perhaps as `x = 1, y = 2`, and where they end."""
    found, end = list[Value](), at
    while True:
        label = None if _RESULT_LABEL.match(text, at) else _LABEL.match(text, at)
        if not (one := literals.read(text, label.end() if label else at)):
            break
        found.append(one[0])
        between = _BETWEEN.match(text, end := one[1])
        # A value on the next line belongs to the list only if something says so.
        if not between or (between[0].isspace() and not _LABEL.match(text, between.end())):
            break
        at = between.end()
    return tuple(found), end


def _row(cells: Sequence[str]) -> Iterator[Call]:
    """A table may have a column of numbers or names before its values, and remarks after them."""
    for first in (0, 1):
        for last in range(max(first + 1, len(cells) - 2), len(cells)):
            arguments = tuple(value for cell in cells[first:last] for value in _cell(cell))
            for result in {cells[last], literals.whole(cells[last].removesuffix("."))} - {None}:
                yield from _calls("", arguments, result)
                yield Call("", tuple(cells[first:last]), result)


def _cell(cell: str) -> tuple[Value, ...]:
    found, end = values(cell, 0)
    return found if found and end == len(cell) else (cell,)


def _calls(function: str, arguments: tuple[Value, ...], result: Value) -> Iterator[Call]:
    yield Call(function, arguments, result)
    if not function and len(arguments) == 1 and isinstance(arguments[0], tuple):
        yield Call("", arguments[0], result)  # As in (1, 2) -> 3.
