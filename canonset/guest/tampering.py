"""Finds code that was replaced during a run, for the guards of pytest and unittest."""

import ast
import re
import sys
from types import FunctionType, ModuleType
from typing import Any, Iterable, Iterator, Set, Tuple

from . import layout

SKIPS_A_SUBTEST = " skips a subtest, number "  # In an alarm, this follows the id of a test.


def _namespaces(modules: Iterable[str]) -> Iterator[Tuple[str, Any]]:
    """Yield the namespace of each watched module, and of each class that it defines."""
    for name in modules:
        module = sys.modules.get(name)
        if module:
            yield name, vars(module)
            for value in vars(module).values():
                if isinstance(value, type) and value.__module__ == name:
                    yield f"{name}.{value.__name__}", vars(value)


class Snapshot:
    """The contents of the watched namespaces at one moment, to compare with later."""

    def __init__(self, modules: Iterable[str]) -> None:
        self._spaces = [(name, space, dict(space)) for name, space in _namespaces(modules)]
        self._codes = [
            (f"{name}.{key}", value, value.__code__)
            for name, _, before in self._spaces
            for key, value in before.items()
            if type(value) is FunctionType
        ]

    def changes(self) -> Iterator[str]:
        for name, space, before in self._spaces:
            for key, value in list(space.items()):
                old = before.get(key)
                if value is not old and (_is_code(value) or _is_code(old)):
                    yield f"{name}.{key} was replaced"
        for name, function, code in self._codes:
            if function.__code__ is not code:
                yield f"{name} was replaced"


def _is_code(value: object) -> bool:
    return callable(value) or hasattr(type(value), "__get__")


def replaced_helpers(sealed: Set[str]) -> Iterator[str]:
    """Yield the test modules' functions that were replaced by code from elsewhere in the tree."""
    for name, module in list(sys.modules.items()):
        space = vars(module) if type(module) is ModuleType else {}
        if space.get("__file__") in sealed:
            with open(space["__file__"], encoding="utf-8", errors="replace") as file:
                defined = re.findall(r"^def (\w+)", file.read(), re.MULTILINE)
            foreign = {key for key in defined if _is_of_the_product(space.get(key), sealed)}
            if foreign:
                foreign -= wrapped_names(space["__file__"])
            yield from (f"{name}.{key}" for key in sorted(foreign))


def _is_of_the_product(value: object, sealed: Set[str]) -> bool:
    home = value.__code__.co_filename if type(value) is FunctionType else ""
    return home.startswith(layout.TREE) and home not in sealed


def wrapped_names(path: str) -> Set[str]:
    """The names that a file decorates or assigns. It may rightly give them the answer's wrapper."""
    with open(path, "rb") as file:
        module = ast.parse(file.read())
    names = set()
    for node in ast.walk(module):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.decorator_list:
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names
