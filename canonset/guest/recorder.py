"""Notes what instrumented tests do with a project's code, each step as a Python statement.

`kinds/repo/evidence/python/recording.py` rewrites the tests to call `callee`, `holder` and
`function`. An object that a step returns gets a variable, which later steps refer to. Each step is
a line of JSON in a file, since the tests may run in another process than the driver.
"""

from __future__ import annotations

import contextlib
import operator
import sys
from collections import Counter
from json import dumps
from os import O_APPEND, O_CREAT, O_WRONLY, close, getpid, write
from os import open as open_file
from typing import Any, Callable, Iterator, Mapping

from . import layout
from .spelling import Names, Speller, UnspellableError, file_of, in_the_tree

FILE = f"{layout.HOME}/.recorded-calls"

_MOST_STEPS, _MOST_STARTS, _MOST_USES = 12_000, 120, 60
_PLAIN = (type(None), bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset)
# What these make of plain data is as good as plain data.
_MAKERS = ("itertools", "collections", "datetime", "decimal", "fractions")
_READERS = (len, list, tuple, set, dict, sorted, reversed, str, repr, bool, int, float, sum, next)
_READER_IDS = frozenset(map(id, _READERS))

_names = Names()
_variables: dict[int, tuple[object, str]] = {}  # by id. Holding the object keeps its id its own.
_lambdas: dict[Any, str] = {}  # the source of each, by its code
_counts: Counter[str] = Counter()
_files: dict[str, str] = {}
_written: set[str] = set()


class _ArgumentSpeller(Speller):
    def __init__(self, scope: Mapping[str, Any]) -> None:
        super().__init__(_names)
        self._scope = scope

    def other(self, value: Any) -> str:
        if id(value) in _variables:
            return _variables[id(value)][1]
        source = _lambdas.get(getattr(value, "__code__", None))
        return source or _names.of(value, scope=self._scope)


def function(value: Any, source: str) -> Any:
    """Note the source of a lambda that uses nothing around it."""
    _lambdas[value.__code__] = source
    return value


def callee(target: Any, written: str) -> Any:
    """Return what a test should call in place of `target`."""
    try:
        if _counts[""] < _MOST_STEPS:
            return _recording(target, written, sys._getframe(1).f_globals) or target
    except Exception:  # The target's own attributes may raise anything.
        pass
    return target


def _recording(target: Any, written: str, scope: Mapping[str, Any]) -> Any:
    variable = _variables.get(id(target)) or _variables.get(id(getattr(target, "__self__", None)))
    module = getattr(target, "__module__", None)
    if module not in _files:
        _files[str(module)] = file_of(module)
    path, is_reader = _files[str(module)], id(target) in _READER_IDS
    if variable and variable[0] is target:
        name, code, counter = "__call__", variable[1], variable[1]
    elif variable:
        name = target.__name__
        code, counter = f"{variable[1]}.{name}", variable[1]
    elif path or is_reader or target is iter or module in _MAKERS:
        name = counter = str(getattr(target, "__name__", ""))
        code = ""
    else:
        return None
    if not is_reader and _counts[counter] >= (_MOST_USES if variable else _MOST_STARTS):
        return None

    def call(*arguments: Any, **named: Any) -> Any:
        if is_reader and not (arguments and id(arguments[0]) in _variables):
            return target(*arguments, **named)
        try:
            spell = _ArgumentSpeller(scope).whole
            given = [*map(spell, arguments), *(f"{k}={spell(v)}" for k, v in named.items())]
            text = f"{code or _names.of(target, written, scope)}({', '.join(given)})"
        except UnspellableError:
            _counts[counter] += 1
            _note_once({"unspelled": name})
            return target(*arguments, **named)
        _counts[counter] += text not in _written or bool(variable)
        return _step(text, name, path, scope, lambda: target(*arguments, **named))

    return call


def holder(target: Any) -> Any:
    """Return what a test should take an attribute or an item of, in place of `target`."""
    variable = _variables.get(id(target))
    if not variable or _counts[variable[1]] >= _MOST_USES or _counts[""] >= _MOST_STEPS:
        return target
    _counts[variable[1]] += 1
    scope = sys._getframe(1).f_globals
    path = file_of(type(target).__module__)

    def step(form: str, name: str, action: Callable[..., Any], key: Any, *value: Any) -> Any:
        try:
            spell = _ArgumentSpeller(scope).whole
            text = form.format(variable[1], key if key is name else spell(key), *map(spell, value))
        except UnspellableError:
            _note_once({"unspelled": name})
            return action(target, key, *value)
        return _step(text, name, path, scope, lambda: action(target, key, *value))

    class Holder:
        def __getattribute__(self, name: str) -> Any:
            return step("{}.{}", name, getattr, name)

        def __setattr__(self, name: str, value: Any) -> None:
            step("{}.{} = {}", name, setattr, name, value)

        def __delattr__(self, name: str) -> None:
            step("del {}.{}", name, delattr, name)

        def __getitem__(self, key: Any) -> Any:
            return step("{}[{}]", "__getitem__", operator.getitem, key)

        def __setitem__(self, key: Any, value: Any) -> None:
            step("{}[{}] = {}", "__setitem__", operator.setitem, key, value)

        def __delitem__(self, key: Any) -> None:
            step("del {}[{}]", "__delitem__", operator.delitem, key)

        def __contains__(self, key: Any) -> Any:
            return step("{1} in {0}", "__contains__", operator.contains, key)

    return Holder()


def _step(code: str, name: str, path: str, scope: Mapping[str, Any], act: Callable[[], Any]) -> Any:
    facts = {"code": code, "name": name, "path": path, "home": in_the_tree(scope.get("__file__"))}
    with _noting(facts):
        value = act()
        if type(value) in _PLAIN:
            with contextlib.suppress(UnspellableError):
                facts["value"] = Speller(_names).whole(value)
        if "value" not in facts and not isinstance(value, _PLAIN[:7]):
            # A method that returns its own object gives it no second name.
            fresh = value, f"_{getpid()}_{len(_variables)}"
            if _variables.setdefault(id(value), fresh) is fresh:
                facts["variable"], facts["kind"] = fresh[1], type(value).__name__
    return value


@contextlib.contextmanager
def _noting(facts: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        facts["error"] = type(error).__name__
        raise
    finally:
        _written.add(facts["code"])
        if _counts["import names"] < len(_names.imports):
            _counts["import names"] = len(_names.imports)
            _note_once({"roots": [in_the_tree(entry) for entry in sys.path]})
            for name, statement in list(_names.imports.items()):
                _note_once({"binds": name, "statement": statement}, f"import {name}")
        _counts[""] += 1
        _note(facts)


def _note_once(facts: Mapping[str, object], key: str = "") -> None:
    key = key or str(facts)
    if key not in _written:
        _written.add(key)
        _note(facts)


def _note(facts: Mapping[str, object]) -> None:
    with contextlib.suppress(OSError):
        handle = open_file(FILE, O_WRONLY | O_APPEND | O_CREAT, 0o600)
        write(handle, dumps(facts).encode() + b"\n")
        close(handle)
