"""What can be told about a block of Python in a reply without running it."""

import ast
import builtins
import functools
import re
import textwrap
import warnings
from typing import NamedTuple

PYTHON_NAMES = ("py", "py3", "python", "python3", "python2", "pypy", "pypy3")
UNNAMED = ("", "text", "txt", "plain", "plaintext", "code")  # Such a fence may hold anything.

_SENTENCE = re.compile(r"[A-Z][a-z'\u2019]*+[,!.]?(?: [\w`'\u2019,]++){2}[^=\n]*+$")
_ELISION = re.compile(r"^[ \t]*+(?:#[ \t]*+)?\.\.\.", re.MULTILINE)
_FILE = "<canonset reply>"
warnings.filterwarnings("ignore", module=_FILE)  # Odd escapes in a reply are not worth a warning.


@functools.lru_cache(maxsize=8)
def parsed(code: str) -> ast.Module | None:
    try:
        return ast.parse(code, _FILE)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_code(code: str) -> bool:
    """Whether it parses and does something. Sample data and a heading may parse too."""
    kinds = (ast.Call, ast.Return, ast.Yield, ast.Assign, ast.FunctionDef, ast.ClassDef, ast.alias)
    module = parsed(code)
    return bool(module and any(isinstance(node, kinds) for node in ast.walk(module)))


def without_prose(text: str) -> str:
    """The code between the sentences that open and close a reply, if what is left parses."""
    lines = text.split("\n")
    kept = [n for n, line in enumerate(lines) if line.strip() and not _SENTENCE.match(line)]
    if not kept or parsed(text):
        return text
    before, after = lines[: kept[0]], lines[kept[-1] + 1 :]
    code = "\n".join(lines[kept[0] : kept[-1] + 1]) + "\n"
    return code if "".join(before + after).strip() and is_code(code) else text


def is_abridged(code: str, earlier: str) -> bool:
    """Whether the code repeats the earlier code, with dots in place of some of it."""
    return bool(_ELISION.search(code)) and is_quoted(code, earlier)


def is_guard(code: str) -> bool:
    """Whether it is one `if` with no `else`, which is a part of a function but hardly all of it."""
    match parsed(code):
        case ast.Module(body=[ast.If(orelse=[])]):
            return True
    return False


def is_excerpt(code: str, earlier: str) -> bool:
    """Whether the code cannot run by itself, and only calls or quotes the earlier code."""
    missing = _names(code).missing
    if not missing.isdisjoint(_names(earlier).functions):
        return True
    return not missing.isdisjoint(_names(earlier).variables) and is_quoted(code, earlier)


def is_quoted(code: str, earlier: str) -> bool:
    return _lines(code) <= _lines(earlier)


@functools.lru_cache(maxsize=8)
def _lines(code: str) -> frozenset[str]:
    return frozenset(line.partition("#")[0].strip() for line in code.split("\n")) - {"", "..."}


class _Names(NamedTuple):
    """The names that some code defines, and those that it uses without defining them."""

    functions: set[str]  # and classes
    variables: set[str]
    missing: set[str]


@functools.lru_cache(maxsize=8)
def _names(code: str) -> _Names:
    functions, variables, used, given = set[str](), set[str](), set[str](), set(dir(builtins))
    for node in ast.walk(parsed(textwrap.dedent(code)) or ast.Module([], [])):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else variables).add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            functions.add(node.name)
        elif isinstance(node, ast.arg):
            given.add(node.arg)
        elif isinstance(node, ast.alias):
            given.add(node.asname or node.name.partition(".")[0])
    return _Names(functions, variables, used - functions - variables - given)
