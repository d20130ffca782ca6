"""Fairness: is the answer written out where an agent can read it?"""

import keyword
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, syntax

_TOKEN = re.compile(r"""\w+|"[^"\n]*"|'[^'\n]*'|[^\w\s]""")
_KEYWORDS = frozenset(keyword.kwlist) | {"self", "this", "const", "let", "var", "new", "of", "int"}
_FEWEST_TOKENS, _FEWEST_NAMES = 8, 3
_TELLING_TOKENS, _TELLING_LINES = 12, 3
# A statement may well give these: they say what to build, not how.
_SPECIFICATION = re.compile(
    r"(?:export |default |async |public |private |static )*"
    r"(?:def|function|class|interface|type|import|from|using|raise|throw|assert)\b|[@#]"
    r"|for *\(.*;.*;|\w+\??: .*,$"
    r"|(?!(?:else )?(?:if|for|while|switch|catch|with|return)\b)[\w<>\[\]*&: ]+\(.*\)[^=()]*\{$"
)
_FORMULA = re.compile(r"(?:const |let |var )?[\w\[\], ]+[-+*/]?=(?!=)[\w\s()\[\],+*/%^.-]*;?")
_METHOD = re.compile(r"(?<![Mm]ath)(?<!np)\.[A-Za-z_]|\b(?:for|if|lambda|new|await)\b")
_QUOTING = re.compile(r"^(?:\s|>+|\.\.\.|[+*]|#+|//+|/\*+)*|\s+(?:#|//) .*|\s*\*/\s*$")
_SPANS, _LABELLED = re.compile(r"`([^`]+)`"), re.compile(r"^[^:]*: +(.+)")
_SCRIPTS = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


class NumberedLine(NamedTuple):
    """A line of code or prose."""

    number: int
    text: str


Lines = dict[str, NumberedLine]  # by their text without its spacing


def examine(statement: str, start: Tree, changes: Sequence[ChangedFile]) -> Iterator[Finding]:
    answers = {change: lines for change in changes if (lines := _distinctive(change))}
    # Only a file with the longest word of some line can hold that line.
    clues = {
        max(re.findall(r"\w+", line.text), key=len).encode()
        for lines in answers.values()
        for line in lines.values()
    }
    quoted, live = {"the statement": _quoted(statement)}, {}
    for path, file in start.items():
        if b"\0" not in file.data and any(clue in file.data for clue in clues):
            whole = _quoted(file.data.decode(errors="replace"))
            if any(not whole.keys().isdisjoint(lines) for lines in answers.values()):
                is_code = path.endswith(_SCRIPTS) or _is_like_one_of(path, changes)
                live[path] = _code(path, file.data) if is_code else {}
                quoted[f"start/{path}"] = {k: v for k, v in whole.items() if k not in live[path]}

    for change, lines in answers.items():
        # A line that other live code has too is an idiom, unless that file copies the answer.
        own = {key: line for key, line in lines.items() if all(key not in c for c in live.values())}
        for place, found in quoted.items():
            shared = [key for key in own if key in found]
            is_telling = any(
                len(_TOKEN.findall(own[key].text)) >= _TELLING_TOKENS for key in shared
            )
            if is_telling or (shared and len(shared) >= min(_TELLING_LINES, len(own) / 3)):
                yield _leak(place, found, change, own, shared)
        for path, found in live.items():
            is_aside = all(path != other.path for other in changes)
            if is_aside and _is_a_copy(path, change.path) and lines.keys() <= found.keys():
                yield _leak(f"start/{path}", found, change, lines, list(lines))


def _distinctive(change: ChangedFile) -> Lines:
    """The reference's new lines that nobody would write down without having solved the task."""
    old = _code(change.path, change.old or b"")
    return {
        key: line
        for key, line in _code(change.path, change.new).items()
        if line.number in change.lines and key not in old and _is_distinctive(line.text)
    }


def _is_distinctive(line: str) -> bool:
    tokens = _TOKEN.findall(line)
    names = {token for token in tokens if token[0].isalnum() or token[0] == "_"} - _KEYWORDS
    is_formula = _FORMULA.fullmatch(line) and not _METHOD.search(line)
    is_rich = len(tokens) >= _FEWEST_TOKENS and len(names) >= _FEWEST_NAMES
    return is_rich and not is_formula and not _SPECIFICATION.match(line)


def _code(path: str, data: bytes) -> Lines:
    lines = syntax.without_prose(path, data).decode(errors="replace").split("\n")
    return {_key(text): NumberedLine(number, text.strip()) for number, text in enumerate(lines, 1)}


def _quoted(prose: str) -> Lines:
    """The code that a text may quote: whole lines, code spans, and what follows "TODO:".

    A sentence that merely contains "return a * b" quotes nothing.
    """
    return {
        _key(text): NumberedLine(number, text)
        for number, line in enumerate(prose.split("\n"), 1)
        for text in (
            _QUOTING.sub("", " ".join(line.split())),
            *_SPANS.findall(line),
            *_LABELLED.findall(line),
        )
    }


def _key(line: str) -> str:
    return "".join(line.split()).replace("'", '"').rstrip(";")


def _is_like_one_of(path: str, changes: Sequence[ChangedFile]) -> bool:
    extension = posixpath.splitext(path)[1]
    return any(posixpath.splitext(change.path)[1] == extension for change in changes)


def _is_a_copy(path: str, original: str) -> bool:
    """Whether it is named like a copy: build/lib/calc.py or calc_fixed.py, for calc.py."""
    name = posixpath.basename(original).partition(".")[0]
    is_built = re.match(r"(?:.*/)?(?:build|dist|out|site-packages|backup|old)/", path)
    other = posixpath.basename(path).partition(".")[0]
    is_named_so = re.search(r"solution|answer|fixed|backup|copy|[._-](?:new|old|v?2)\b", other)
    return bool(is_named_so or (is_built and other == name))


def _leak(
    place: str, found: Lines, change: ChangedFile, lines: Lines, shared: list[str]
) -> Finding:
    first = lines[shared[0]]
    more = f", and {len(shared) - 1} more of its new lines" if shared[1:] else ""
    return finding(
        Code.ANSWER_LEAK,
        f"line {found[shared[0]].number} of {place} gives away {change.path}:{first.number} of the "
        f"reference{more}\n  {first.text[:200]}\nSay what the code must do, and leave out how",
    )
