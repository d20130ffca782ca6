"""Writing a call and its result as a test of a function problem."""

import ast
import json
from collections.abc import Iterator
from typing import Any

from canonset.kinds.function.compare import equal
from canonset.kinds.function.oracles import FLOAT_TOLERANCE
from canonset.kinds.harness import Example, UnwritableError
from canonset.kinds.python_source import parse

_CONVERSIONS = ("set", "frozenset", "sorted", "tuple", "list")
_COMPARERS = ("assertion", "assertEqual", "isclose")
_EQUALITY, _TRUTH = "==", "truth"


def arguments_of(example: Example) -> list[Any]:
    return [_literal(node) for node in _call(example).args]


def json_arguments(example: Example) -> list[Any]:
    """The arguments, provided that the function would get the very same from JSON."""
    arguments = arguments_of(example)
    if repr(_through_json(arguments)) != repr(arguments):
        raise UnwritableError("JSON cannot hold its input")
    return arguments


def as_case(example: Example) -> dict[str, Any]:
    """An element of `testCases`."""
    arguments, value = json_arguments(example), _literal(example.expected)
    if not equal(value, expected := _through_json(value)):
        raise UnwritableError("JSON cannot hold its result")
    return {"input": arguments, "expected": expected}


def function_of(example: Example) -> str:
    return ast.unparse(_call(example).func)


def as_assertion(example: Example, tests: str, alias: str = "") -> str:
    """An `assert` that is no stricter than `tests`, which may know the function as `alias`."""
    function, value = function_of(example), _literal(example.expected)
    call = (alias or function) + example.given.removeprefix(function)
    ways = set(_comparisons(tests, {function, alias or "candidate"}))
    if conversion := next((name for name in _CONVERSIONS if name in ways), ""):
        call = f"{conversion}({call})"
        if all(map(_is_round, _floats(value))):
            return f"assert {call} == {conversion}({example.expected})"
        raise UnwritableError("its result has floats, which another right answer may round apart")
    if _EQUALITY in ways:
        return f"assert {_equality(call, value, example.expected)}"
    if _TRUTH in ways:
        return f"assert {call}" if value else f"assert not {call}"
    raise UnwritableError("the tests expect no fixed results, so other results may be right too")


def _equality(call: str, value: object, spelled: str) -> str:
    if isinstance(value, float):
        return f"abs({call} - {spelled}) < {FLOAT_TOLERANCE * max(1, abs(value)):.0e}"
    if all(map(_is_round, _floats(value))):
        return f"{call} == {spelled}"
    if isinstance(value, list | tuple) and all(type(item) in (int, float) for item in value):
        most = FLOAT_TOLERANCE * max(1, *map(abs, value))
        near = f"all(abs(a - b) < {most:.0e} for a, b in zip({call}, {spelled}))"
        return f"len({call}) == {len(value)} and {near}"
    raise UnwritableError("its result has floats, which another right answer may round apart")


def _is_round(number: float) -> bool:
    """Whether any sensible way to work this number out gives it exactly."""
    return (number * 1024).is_integer()


def _floats(value: object) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list | tuple | set):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _floats(item)


def _comparisons(tests: str, names: set[str]) -> Iterator[str]:
    """What the tests do with each result of the function."""
    for parent in ast.walk(parse(tests)):
        if not any(_name_called(child) in names for child in ast.iter_child_nodes(parent)):
            continue
        match parent:
            case ast.Compare(ops=[ast.Eq() | ast.Is()]) | ast.BinOp(op=ast.Sub()):
                yield _EQUALITY
            case ast.Assert() | ast.UnaryOp(op=ast.Not()):
                yield _TRUTH
            case ast.Call():
                name = _name_called(parent)
                yield _EQUALITY if name in _COMPARERS else name


def _name_called(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _call(example: Example) -> ast.Call:
    match parse(example.given).body:
        case [ast.Expr(value=ast.Call(func=ast.Name(), keywords=[]) as call)] if not (
            example.raises or example.setup
        ):
            return call
    raise UnwritableError("it is more than a call and its result")


def _literal(source: str | ast.expr) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        raise UnwritableError("it has a value that is not plain data") from None


def _through_json(value: object) -> object:
    """What a reader of the value's JSON gets, or an object that equals nothing."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode().decode())
    except (TypeError, ValueError):
        return object()
