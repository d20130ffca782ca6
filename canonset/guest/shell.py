"""Splits a line of shell into its simple commands. It runs nothing, and expands nothing."""

from __future__ import annotations

import re
import shlex

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
      | (?P<redirection>\d*[<>]+&?)
      | (?P<separator>[;&|()\n])
      | (?:\$\([^()]*\)|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+""",
    re.VERBOSE,
)


def commands(line: str) -> list[list[str]]:
    """Return the words of each simple command, without their quotes and redirections."""
    found: list[list[str]] = [[]]
    is_target = False
    for token in _TOKEN.finditer(line.replace("\\\n", "")):
        if token.lastgroup == "separator":
            found.append([])
        elif not token.lastgroup and not is_target:
            found[-1].append(_unquoted(token[0]))
        is_target = token.lastgroup == "redirection"
    return [words for words in found if words]


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:  # A command substitution holds a lone quote.
        return word
