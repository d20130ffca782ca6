"""Finds the tests in the text of a Python module, for both the host and the guest."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from typing import Iterable, Iterator

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SETS_UP = re.compile(r"(?i)(?:setup|teardown)_?(?:module|function)")
_PLACEHOLDER = re.compile(r"%\(\w+\)s|\{[A-Za-z_]\w*\}")


def name_of(test: str) -> str:
    """Return the function, class or doctest that a pytest id names within its file."""
    return re.split(r"::|\[", test.partition("::")[2])[0]


def doctests(module: ast.Module, module_name: str) -> dict[str, str]:
    """Return the text of each doctest by name, unless that text is only known at run time."""
    found = defaultdict(set)
    for name, text in _docstrings(module, module_name):
        if ">>>" in text:
            found[name].add(text)
    return {name: texts.pop() for name, texts in found.items() if len(texts) == 1}


def test_code(module: ast.Module, names: Iterable[str]) -> list[ast.stmt]:
    """Return the statements that define these tests, and the module's fixtures."""
    wanted = set(names)

    def is_wanted(node: ast.stmt) -> bool:
        if not isinstance(node, _DEFINITIONS):
            return False
        is_fixture = any("'fixture'" in ast.dump(one) for one in node.decorator_list)
        return node.name in wanted or is_fixture or bool(_SETS_UP.fullmatch(node.name))

    return [node for node in module.body if is_wanted(node)]


def imports(module: ast.Module) -> Iterator[ast.stmt]:
    """Yield the absolute imports that the module always makes."""
    for node in module.body:
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            yield node


def _docstrings(owner: ast.AST, name: str) -> Iterator[tuple[str, str]]:
    assert isinstance(owner, (ast.Module, *_DEFINITIONS))
    text = ast.get_docstring(owner, clean=False) or ""
    # A decorator may fill in a docstring's placeholders.
    if not (getattr(owner, "decorator_list", None) and _PLACEHOLDER.search(text)):
        yield name, text
    if isinstance(owner, (ast.Module, ast.ClassDef)):
        for node in _statements(owner):
            if isinstance(node, _DEFINITIONS):
                yield from _docstrings(node, f"{name}.{node.name}")


def _statements(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements of one scope, including those under `if`, `try` and `with`."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, (ast.stmt, ast.ExceptHandler)):
            yield node
            if not isinstance(node, _DEFINITIONS):
                yield from _statements(node)
