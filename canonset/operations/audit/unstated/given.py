"""What an agent is given: the statement, the starting code, and what every programmer knows."""

import builtins
import calendar
import collections
import io
import pathlib
import re
from collections.abc import Iterator
from http import HTTPStatus

from canonset.model.tree import Tree

_WORD = re.compile(r"[\w$]+")
_CODE = re.compile(r"```[\s\S]*?```|`[^`]+`|\{[^{}]*\}|^(?: {4}|\t|>>>).*", re.MULTILINE)
_COMMON_KNOWLEDGE = " ".join(
    [
        *("true false null none undefined nan infinity", *calendar.month_name, *calendar.day_name),
        "zero one two three four five six seven eight nine ten",
        *(status.phrase for status in HTTPStatus),
    ]
).casefold()
# The language and its library give these, also where a reference defines one of its own.
STANDARD_NAMES = frozenset(
    name
    for kind in (builtins, str, dict, list, set, collections.deque, io.StringIO, pathlib.PurePath)
    for name in dir(kind)
) | frozenset(
    "args send throw constructor prototype length size message stack cause code then catch "  # noqa: SIM905
    "finally toString toJSON valueOf value done has delete entries forEach push shift includes "
    "default exports signal aborted reason".split()
)


class Given:
    """The words and phrases of the statement and the starting code, which an agent can read."""

    def __init__(self, statement: str, start: Tree) -> None:
        self.statement, self.start = statement, start
        texts = (file.data for file in start.values() if b"\0" not in file.data)
        code = (data.decode(errors="replace") for data in texts)
        everything = "\n".join([statement, *start, *code])
        self._words = set(_WORD.findall(everything))
        self._words.update(_WORD.findall(statement.lower().replace("-", "_")))
        self._text = _plain(everything)

    def has_name(self, name: str) -> bool:
        return name in self._words or name in STANDARD_NAMES or name.startswith("__")

    def has_phrase(self, phrase: str) -> bool:
        plain = _plain(phrase)
        return plain in self._text or f" {plain} " in f" {_COMMON_KNOWLEDGE} "

    def files_with(self, *words: str) -> Iterator[tuple[str, str]]:
        """The path and the text of each starting file that has all these words."""
        for path, file in self.start.items():
            if all(word.encode() in file.data for word in words) and b"\0" not in file.data:
                content = file.data.decode(errors="replace")
                if all(has_word(content, word) for word in words):
                    yield path, content


def has_word(prose: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", prose))


def has_as_code(prose: str, name: str) -> bool:
    """Whether the name is written as code, or in quotes, and so is more than an English word."""
    word = re.escape(name)
    if re.search(rf"""[\w)\]]\.{word}\b|\s\.{word}\b|\b{word}(?:\(| ?=)|["'*]{word}["'*]""", prose):
        return True
    return any(has_word(code[0], name) for code in _CODE.finditer(prose))


def _plain(prose: str) -> str:
    return " ".join(prose.replace("`", "").casefold().split())
