"""Writes a running program's values as Python source, with the imports that the source needs."""

from __future__ import annotations

import builtins
import enum
import inspect
import os
import sys
from types import ModuleType
from typing import Any, Iterable, Mapping

from . import layout
from .probes import RECORDER

_SCALARS: tuple[Any, ...] = (type(None), bool, int, float, complex, str, bytes)
_CONTAINERS: tuple[Any, ...] = (list, tuple, dict, set, frozenset)
_LONGEST, _MOST_PARTS = 1500, 300
_VALUE_MODULES = ("datetime", "decimal", "fractions")


class UnspellableError(Exception):
    """A value has no short source text."""


def file_of(module: object) -> str:
    """The path in the tree of the module with this name. Empty for a library or for tests."""
    names = getattr(sys.modules.get(module), "__dict__", {}) if isinstance(module, str) else {}
    return "" if RECORDER in names else in_the_tree(names.get("__file__"))


def in_the_tree(path: object) -> str:
    whole = layout.with_testbed(os.path.abspath(path)) if isinstance(path, str) else ""
    is_inside = (whole + "/").startswith(layout.TESTBED + "/")
    return os.path.relpath(whole, layout.TESTBED) if is_inside else ""


class Names:
    """The global names that spelled values use, and the statement that binds each."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.imports: dict[str, str] = {}

    def of(self, value: Any, written: str = "", scope: Mapping[str, Any] = {}) -> str:
        """Name a function or a class, as it is `written` in `scope` if that can be imported."""
        root, *rest = written.split(".")
        if root in scope:
            found = scope[root]
            for name in rest:
                found = getattr(found, name, None)
            if (found is value or (inspect.ismethod(value) and found == value)) and self._bind(
                root, scope[root]
            ):
                return written
        root, *rest = str(getattr(value, "__qualname__", "")).split(".")
        if getattr(builtins, root, None) is value and root not in scope:
            return root
        if inspect.ismethod(value) and isinstance(value.__self__, type):
            return self.of(value.__self__, scope=scope) + "." + value.__name__
        outer = getattr(sys.modules.get(getattr(value, "__module__", "")), root, None)
        is_found = (getattr(outer, rest[0], None) if len(rest) == 1 else outer) is value
        if not is_found or scope.get(root, outer) is not outer or not self._bind(root, outer):
            raise UnspellableError
        return ".".join([root, *rest])

    def _bind(self, name: str, value: Any) -> bool:
        if name not in self.values:
            statement, own_name = _import_of(value)
            if not statement:
                return False
            self.values[name] = value
            self.imports[name] = statement if name == own_name else f"{statement} as {name}"
        return self.values[name] is value


def _import_of(value: Any) -> tuple[str, str]:
    """The shortest statement that imports the value, and the name that it binds."""
    if isinstance(value, ModuleType):
        return f"import {value.__name__}", value.__name__
    module, name = str(getattr(value, "__module__", "")), str(getattr(value, "__name__", ""))
    if RECORDER not in getattr(sys.modules.get(module), "__dict__", {}):
        parts = module.split(".")
        packages = [".".join(parts[: n + 1]) for n in range(len(parts))]
        for package in (module.lstrip("_"), *packages):  # `_operator` stands behind `operator`.
            if getattr(sys.modules.get(package), "__dict__", {}).get(name) is value:
                return f"from {package} import {name}", name
    return "", ""


class Speller:
    """Spells one value. Only plain data is known here, and a subclass knows more."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self._parts = 0

    def whole(self, value: Any) -> str:
        try:
            text = self.part(value)
        except Exception:  # An object's own methods may raise anything.
            raise UnspellableError from None
        if len(text) > _LONGEST:
            raise UnspellableError
        return text

    def part(self, value: Any) -> str:
        kind = type(value)
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise UnspellableError
        if kind is float and value - value != 0:
            return f"float('{value}')"
        if kind in _SCALARS:
            return repr(value)
        if kind is list:
            return f"[{self._items(value)}]"
        if kind is tuple:
            return f"({self._items(value)}{',' * (len(value) == 1)})"
        if kind is dict:
            pairs = (f"{self.part(key)}: {self.part(item)}" for key, item in value.items())
            return "{" + ", ".join(pairs) + "}"
        if kind is set or kind is frozenset:
            members = "{" + ", ".join(sorted(map(self.part, value))) + "}" if value else ""
            return members if members and kind is set else f"{kind.__name__}({members})"
        if kind is range or kind is bytearray:
            return repr(value)
        if isinstance(value, enum.Enum) and str(value.name).isidentifier():
            return f"{self.names.of(kind)}.{value.name}"
        return self.other(value)

    def other(self, value: Any) -> str:
        raise UnspellableError

    def _items(self, items: Iterable[Any]) -> str:
        return ", ".join(map(self.part, items))


class ResultSpeller(Speller):
    """Spells an expression that equals the value, as a test would write what it expects."""

    def other(self, value: Any) -> str:
        kind: Any = type(value)
        for base in (*_SCALARS, *_CONTAINERS):
            if isinstance(value, base) and base(value) == value:
                return self.part(base(value))
        if kind.__eq__ is object.__eq__ or kind.__name__.startswith("_"):
            raise UnspellableError
        name = self.names.of(kind)
        if kind.__module__ in _VALUE_MODULES:
            text = name + "(" + repr(value).partition("(")[2]
        else:
            fields = inspect.signature(kind).parameters
            text = ", ".join(f"{field}={self.part(getattr(value, field))}" for field in fields)
            text = f"{name}({text})"
        if (eval(text, dict(self.names.values)) == value) is not True:
            raise UnspellableError
        return text
