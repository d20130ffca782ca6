"""Runs one candidate against its tests.

A result is the JSON of a returned value, True for a check that held, or a failure's description.
"""

from __future__ import annotations

import builtins
import sys

# Bound now, because a candidate may patch these modules.
from json import JSONDecoder
from json.encoder import c_make_encoder, encode_basestring_ascii  # type: ignore[attr-defined]
from json.scanner import c_make_scanner  # type: ignore[attr-defined]
from random import seed
from types import CodeType
from typing import Any, Callable, Dict, Iterator, Optional

from ..failures import describe
from ..protocol import JsonObject
from .apart import wrapper_for
from .plain import NotPlainError, guarded, plain

Namespace = Dict[str, Any]
Compile = Callable[[Optional[str], str], CodeType]  # A source of None loads the bytecode.

SOLUTION = "solution.py"


def _not_json(value: object) -> object:
    if type(value).__module__ == "numpy":
        return value.tolist()  # type: ignore[attr-defined]
    cure = "; return a sorted list" if isinstance(value, (set, frozenset)) else ""
    raise NotPlainError(f"a {type(value).__name__} is not JSON data{cure}")


# These are the C parts of `json`. On a small value, the Python wrappers take most of the time.
_scan = c_make_scanner(JSONDecoder())
_chunks = c_make_encoder(
    None, _not_json, encode_basestring_ascii, None, ":", ",", False, False, True
)


def _decode(text: str) -> Any:
    return _scan(text, 0)[0]


def _encode(value: object) -> str:
    return "".join(_chunks(value, 0))


def results(
    item: JsonObject, first: int, namespace: Callable[[], Namespace], compiled: Compile
) -> Iterator[object]:
    """Load the candidate at once, and run each test when its result is asked for."""
    tests = item["tests"][first:]
    try:
        own = namespace()
        if "function" in item:
            exec(compiled(item.get("source"), SOLUTION), own)
            run = _caller(own, item["function"])
        else:
            run = _checker(item, own, namespace(), compiled)
    except BaseException as error:
        return iter([{"status": "error", **describe(error)}] * len(tests))
    return (_attempt(run, test) for test in tests)


def _attempt(run: Callable[[str], object], test: str) -> object:
    try:
        return run(test)
    except BaseException as error:
        return {"status": "fail", **describe(error)}


def _caller(own: Namespace, name: str) -> Callable[[str], object]:
    if name not in own:
        raise NameError(f"`{name}` is not defined")
    function = own[name]
    return lambda arguments: _with_long_integers(
        _encode, function(*_with_long_integers(_decode, arguments))
    )


def _with_long_integers(convert: Callable[[Any], Any], value: object) -> Any:
    try:
        return convert(value)
    except ValueError as error:
        if "integer string" not in str(error):
            raise
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(100_000)
    try:
        return convert(value)
    finally:
        sys.set_int_max_str_digits(before)


def _checker(
    item: JsonObject, own: Namespace, judge: Namespace, compiled: Compile
) -> Callable[[str], object]:
    """Give the checks their own namespace, in which the candidate's results are plain data."""
    exec(compiled(item["prelude"], "prelude.py"), judge)
    setup = compiled(item["setup"], "setup.py")
    code = compiled(item.get("source"), SOLUTION)
    apart = wrapper_for(code)
    apart(exec)(code, own)
    for name in item["exports"]:
        judge.pop(name, None)
        if name in own and name in item["classes"]:
            judge[name] = own[name]
        elif name in own:
            judge[name] = apart(guarded(own[name])) if callable(own[name]) else plain(own[name])
        elif hasattr(builtins, name):
            judge["__builtins__"].pop(name)
    seed(0)
    exec(setup, judge)

    def check(test: str) -> bool:
        seed(0)
        try:
            exec(compiled(test, "test.py"), judge)
        except AssertionError as error:
            raise AssertionError(str(error) or _failing_line(error, test, item["setup"])) from None
        return True

    return check


def _failing_line(error: BaseException, test: str, setup: str) -> str:
    sources, line, trace = {"test.py": test, "setup.py": setup}, "", error.__traceback__
    while trace:
        lines = sources.get(trace.tb_frame.f_code.co_filename, "").splitlines()
        line = lines[trace.tb_lineno - 1] if trace.tb_lineno <= len(lines) else line
        trace = trace.tb_next
    return line.strip()
