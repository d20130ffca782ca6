"""Judges a reader's solution inside Pyodide.

It may import only the standard library and `practice.MODULES`.
"""

import builtins
import contextlib
import io
import json
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from canonset.kinds.function.compare import equal, keeping_repeats
from canonset.kinds.function.spelling import as_python

_MOST_SHOWN, _MOST_DIGITS = 4_000, 100_000


class _Printed(io.StringIO):
    """Captured output. Only the start is kept, since a loop may print without end."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, _MOST_SHOWN - self.tell())])
        return len(text)

    def take(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text


class _Solution:
    """Makes namespaces for a solution, and notices whether it imports anything."""

    def __init__(self) -> None:
        self.has_imports = False
        self._namespaces: list[dict[str, Any]] = []

    def namespace(self) -> dict[str, Any]:
        own = vars(builtins) | {"__import__": self._import}
        self._namespaces.append({"__name__": "solution", "__builtins__": own})
        return self._namespaces[-1]

    def _import(self, *arguments: Any, **named: Any) -> object:
        self.has_imports = True
        # dataclasses, pickle and the like look a class's module up by its name.
        vars(sys.modules.setdefault("solution", type(sys)("solution"))).update(self._namespaces[0])
        return builtins.__import__(*arguments, **named)


def run(source: str, problem_json: str, report: Callable[[str], object]) -> bool:
    """Report each case as JSON. Returns whether the interpreter is clean enough to reuse."""
    from canonset.guest.drivers import function_tests  # Outside Pyodide, this needs Linux.

    problem, solution, printed = json.loads(problem_json), _Solution(), _Printed()
    item = problem["tests"] | {"source": source}
    sys.stdin = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        results = function_tests.results(item, 0, solution.namespace, _compile)
        for result, expected in zip(results, problem["expected"], strict=True):
            outcome = _judge(result, expected, problem["exact_integers"])
            report(json.dumps(outcome | {"printed": printed.take()}))
    return not solution.has_imports


def _compile(source: str | None, name: str) -> CodeType:
    return compile(source or "", name, "exec", dont_inherit=True)


def _judge(result: object, expected: str, exact_integers: bool) -> dict[str, str]:
    """A result is the JSON of a returned value, True for a check that held, or a failure."""
    if isinstance(result, dict):
        return {"status": result["status"], "message": result["message"]}
    if not isinstance(result, str):
        return {"status": "pass"}
    usual = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(_MOST_DIGITS)
    try:
        actual = json.loads(result, object_pairs_hook=keeping_repeats)
        is_right = equal(actual, json.loads(expected), exact_integers)
        with contextlib.suppress(TypeError):
            result = json.dumps(actual, ensure_ascii=False)  # Match the expected value's format.
    except (ValueError, RecursionError):
        is_right = False
    finally:
        sys.set_int_max_str_digits(usual)
    return {"status": "pass" if is_right else "fail", "actual": as_python(result[:_MOST_SHOWN])}
