"""Runs a short script against a project, and notes all that can be seen of what it did."""

from __future__ import annotations

import ast
import contextlib
import dis
import functools
import io
import json
import logging
import random
import sys
import warnings
from collections import deque
from hashlib import sha256
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Iterator, Sequence

from .protocol import JsonObject
from .spelling import Names, ResultSpeller, UnspellableError, file_of, in_the_tree

_MOST_ITEMS, _SHOWN_ITEMS, _MOST_PARTS = 100, 10, 5000
_ATOMS = (type(None), bool, int, float, complex, str, bytes, range)
_CODE = (type, ModuleType, FunctionType, type(len), staticmethod, classmethod, property)
_VALUE_MODULES = ("datetime", "decimal", "fractions", "re")
_KEEP = "__keep__"
_EFFECTS = ("open", "os.", "subprocess.", "socket.", "shutil.", "time.sleep", "_thread.", "ctypes.")


class _Keeper(ast.NodeTransformer):
    """Holds on to each list, dict and set that a step is given, in case the step changes it."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, (ast.List, ast.Dict, ast.Set)):
            return ast.Call(ast.Name(_KEEP, ast.Load()), [node], [])
        return node if isinstance(node, ast.Lambda) else super().generic_visit(node)


@functools.lru_cache(maxsize=None)
def _compiled(step: str) -> tuple[CodeType, bool, str]:
    """The code, whether it is an expression, and the variable that it binds, if any."""
    module = ast.fix_missing_locations(_Keeper().visit(ast.parse(step)))
    statement = module.body[0]
    if isinstance(statement, ast.Expr):
        return compile(ast.Expression(statement.value), "<step>", "eval"), True, ""
    variable = getattr(statement.targets[0], "id", "") if isinstance(statement, ast.Assign) else ""
    return compile(module, "<step>", "exec"), False, variable


class Observer:
    """Runs scripts in this process, with the `names` that they use."""

    def __init__(
        self, names: Names, paths: Sequence[str], attributes: Sequence[str], reads_json: bool
    ) -> None:
        self._reads_json = reads_json
        self._names, self._attributes = names, frozenset(attributes)
        modules = [module for name, module in list(sys.modules.items()) if file_of(name) in paths]
        spaces: list[Any] = [vars(module) for module in modules]
        spaces += [vars(c) for space in spaces for c in space.values() if _is_class_of(c, space)]
        self._globals = [
            (space, name)
            for space in spaces
            for name, value in space.items()
            if not name.startswith(("__", "_abc_"))
            and isinstance(value, (*_ATOMS, list, dict, set))
        ]
        self._has_effects = False
        self._sees_effects = hasattr(sys, "addaudithook")  # It came with Python 3.8.
        if self._sees_effects:
            sys.addaudithook(self._on_audit)
        self._shared = self._shared_state()

    def _on_audit(self, event: str, _: object) -> None:
        # The standard library imports some modules on first use, which opens their files.
        if event.startswith(_EFFECTS) and "importlib" not in sys._getframe(1).f_code.co_filename:
            self._has_effects = True

    def _shared_state(self) -> str:
        return _digest([space.get(name) for space, name in self._globals], is_strict=False)

    def run(self, script: Sequence[str], outcomes: list[JsonObject]) -> JsonObject:
        """Add each step's outcome to the list, up to the first step that raises.

        The result's `traces` is a digest of all else: the objects, the arguments, the output and
        the warnings. It is empty if the script may have done something that this does not show.
        """
        kept: list[object] = []

        def keep(value: object) -> object:
            kept.append(value)
            return value

        scope = {**self._names.values, _KEEP: keep}
        output, dice = io.StringIO(), random.getstate()
        logging.root.handlers[:] = [logging.StreamHandler(output)]
        self._has_effects = False
        with contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.redirect_stdout(output))
            stack.enter_context(contextlib.redirect_stderr(output))
            warned = stack.enter_context(warnings.catch_warnings(record=True))
            warnings.simplefilter("always")
            for step in script:
                outcomes.append(self._step(step, scope, kept))
                if "error" in outcomes[-1]:
                    break
        before, self._shared = self._shared, self._shared_state()
        is_seen = self._sees_effects and not self._has_effects and before == self._shared
        kept += [output.getvalue(), [(one.category, str(one.message)) for one in warned or ()]]
        return {"traces": _digest(kept) if is_seen else "", "random": random.getstate() != dice}

    def _step(self, step: str, scope: dict[str, Any], kept: list[object]) -> JsonObject:
        try:
            code, is_expression, variable = _compiled(step)
            value = eval(code, scope)
            if not is_expression:
                kept.append(scope.get(variable))
                is_none = variable and kept[-1] is None
                return {"views": {"{}": "None"} if is_none else self._fields(kept[-1])}
            if self._reads_json and type(value) is str and value.startswith(("{", "[")):
                with contextlib.suppress(ValueError, UnspellableError):
                    form = self._names.of(json.loads, "json.loads", {"json": json}) + "({})"
                    kept.append(json.loads(value))
                    return {"views": self._view(form, kept[-1])}
            if not isinstance(value, Iterator):
                kept.append(value)
                return {"views": self._view("{}", value) or self._fields(value)}
        except MemoryError:
            raise
        except Exception as error:
            return self._failure("{}", error, kept)
        try:
            items = list(islice(value, _MOST_ITEMS + 1))
        except MemoryError:
            raise
        except Exception as error:
            return self._failure("list({})", error, kept)
        if len(items) <= _MOST_ITEMS:
            kept.append(items)
            return {"views": self._view("list({})", items)}
        kept.append(value)
        form = f"list({self._names.of(islice)}({{}}, {_SHOWN_ITEMS}))"
        return {"views": self._view(form, items[:_SHOWN_ITEMS])}

    def _view(self, form: str, value: object) -> dict[str, str]:
        """A way for a test to look at a result, and what it would find."""
        try:
            return {form: ResultSpeller(self._names).whole(value)}
        except UnspellableError:
            return {}

    def _fields(self, value: object) -> dict[str, str]:
        views: dict[str, str] = {}
        for name, field in list(getattr(value, "__dict__", {}).items()):
            if name in self._attributes:
                views.update(self._view("{}." + name, field))
        return views

    def _failure(self, form: str, error: Exception, kept: list[object]) -> JsonObject:
        kept.append([type(error), error.args, vars(error), type(error.__cause__)])
        last: Any = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        code = last.tb_frame.f_code
        is_raise = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        try:
            name = self._names.of(type(error))
        except UnspellableError:
            name = ""
        return {
            "form": form,
            "error": type(error).__name__,
            "spelled": name,
            "message": str(error)[:300],
            "deliberate": is_raise and in_the_tree(code.co_filename).endswith(".py"),
        }


def _is_class_of(value: object, space: dict[str, Any]) -> bool:
    return isinstance(value, type) and value.__module__ == space.get("__name__")


def _digest(values: list[Any], is_strict: bool = True) -> str:
    """A digest of values and of all that they hold, which also tells a copy from the same object.

    If it `is_strict`, it is empty when a part cannot be read, such as an unfinished generator.
    """
    words: list[str] = []
    seen: dict[int, tuple[int, object]] = {}
    waiting = [values]
    while waiting and len(words) < _MOST_PARTS:
        value: Any = waiting.pop()
        kind = type(value)
        if kind in _ATOMS or kind.__module__ in _VALUE_MODULES:
            is_whole = kind is int or (kind is float and value.is_integer())  # 0.0 equals 0.
            words.append(hex(int(value)) if is_whole else repr(value))
            continue
        if kind is not tuple and kind is not frozenset:
            if id(value) in seen:
                words.append(f"@{seen[id(value)][0]}")
                continue
            seen[id(value)] = len(seen), value
        parts = _parts(value)
        if parts is None and is_strict:
            return ""
        words.append(f"{kind.__name__} {len(parts or ())}")
        waiting += parts or ()
    return "" if waiting and is_strict else sha256(ascii(words).encode()).hexdigest()[:16]


def _parts(value: Any) -> list[Any] | None:
    if isinstance(value, _CODE):
        return None if getattr(value, "__closure__", None) else [getattr(value, "__name__", "")]
    if isinstance(value, MethodType):
        return [value.__self__, value.__name__]
    parts = [value.__dict__] if hasattr(value, "__dict__") else []
    if isinstance(value, dict):
        return parts + [part for pair in dict.items(value) for part in pair]
    if isinstance(value, (list, tuple, deque, bytearray)):
        return parts + list(value)
    if isinstance(value, (set, frozenset)):
        return parts + sorted(value, key=repr)
    classes = type(value).__mro__[:-1]
    if not classes or not all(file_of(one.__module__) or not _has_state(one) for one in classes):
        return None
    slots = [name for one in classes for name in vars(one).get("__slots__", ())]
    return parts + [getattr(value, name, None) for name in slots]


def _has_state(base: type) -> bool:
    return base.__module__ not in ("abc", "collections.abc", "typing", "enum")
