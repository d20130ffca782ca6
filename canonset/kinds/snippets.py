"""What can be told about a block of Python in a reply without running it."""

import ast
import builtins
import functools
import textwrap
import warnings
from typing import NamedTuple

PYTHON_NAMES = ("py", "py3", "python", "python3", "python2", "pypy", "pypy3")
UNNAMED = ("", "text", "txt", "plain", "plaintext", "code")  # Such a fence may hold anything.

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
