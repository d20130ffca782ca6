"""Looking for an input on which an answer and the solution differ."""

import ast
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from canonset.guest.probes import TIMEOUT
from canonset.kinds.function import values
from canonset.kinds.function.compare import equal
from canonset.kinds.function.problem import Cases, Submission
from canonset.kinds.harness import Difference, Example
from canonset.kinds.marking import Marked, marked
from canonset.kinds.variants import FunctionCall, variants
from canonset.lazy import lazy
from canonset.model.config import Limits
from canonset.runners import outcomes
from canonset.sandbox.base import Request
from canonset.sandbox.pool import PreparedSandbox

_MOST_CONSTANTS = 3
_FEWEST_ALIKE = 10  # Agreement on fewer new inputs than this is no evidence.
# These are CPU times. An answer gets far more than the solution, so only an endless loop runs out.
_FOR_THE_SOLUTION = {"seconds_each": 0.3, "seconds_in_all": 3, "until_stuck": False}
_FOR_AN_ANSWER = {"seconds_each": 1, "seconds_in_all": 6, "until_stuck": True}
_UNREAD = object()


class Probe:
    """Calls a problem's solution and its mutants on inputs like those of its tests."""

    def __init__(
        self, solution: Submission, statement: str, limits: Limits, sandbox: PreparedSandbox
    ) -> None:
        self._solution, self._statement = solution, statement
        self._limits, self._sandbox = limits, sandbox
        self._known: dict[int, tuple[dict[str, str], list[object]]] = {}  # by seed
        self._lock = threading.Lock()

    @lazy
    def calls(self) -> list[FunctionCall]:
        """The calls that the tests make."""
        tests = self._solution.tests
        if isinstance(tests, Cases):
            pairs = zip(tests.inputs, tests.expected, strict=True)
            return [
                FunctionCall(tests.function, tuple(values.decode(i)), _spelled(e)) for i, e in pairs
            ]
        return [
            FunctionCall(
                outcomes.text(event.get("name")), arguments, outcomes.text(event.get("value"))
            )
            for event in self._run(self._solution.for_guest())
            if isinstance(arguments := _read(outcomes.text(event.get("arguments"))), tuple)
        ]

    @lazy
    def _marked(self) -> Marked:
        return marked(self._solution.source)

    def shortcuts(self) -> dict[str, str]:
        """Sources that return a constant or one of their arguments, by what they do."""
        calls = [call for call in self.calls if call.arguments]
        if not calls:
            return {}
        constants = list(dict.fromkeys(call.value for call in calls))[:_MOST_CONSTANTS]
        results = {f"always returns {value[:60]}": value for value in constants}
        for number in range(len(calls[0].arguments)):
            results[f"returns its argument number {number + 1}"] = f"arguments[{number}]"
        code = f"def {calls[0].function}(*arguments):\n    return "
        return {does: f"{code}{result}\n" for does, result in results.items()}

    def compare(self, answer: str, line: int, seed: int) -> Difference:
        """Agreement counts only if the inputs reach every part of the line that was changed."""
        with self._lock:
            wanted, reached = self._known.get(seed) or self._learn(seed)
        given = self._call(answer, list(wanted), _FOR_AN_ANSWER)[0]
        for (call, right), actual in zip(wanted.items(), given, strict=False):
            if actual != right and not equal(_read(actual), _read(right)):
                evidence = f"{values.shown(call)} {_described(actual)}, not {values.shown(right)}"
                return Difference(evidence, example=Example(call, right))
        are_enough = len(given) >= len(self.calls) + _FEWEST_ALIKE
        is_alike = are_enough and self._marked.covers(line, reached)
        return Difference(agreements=len(given) if is_alike else 0)

    def _learn(self, seed: int) -> tuple[dict[str, str], list[object]]:
        """What the solution returns on new inputs. An input on which it raises is dropped."""
        calls = variants(self.calls, self._solution.source, self._statement, seed)
        results, reached = self._call(self._marked.source, calls, _FOR_THE_SOLUTION)
        # Where no test expects None, it means that the solution fell off its end.
        unusable = {"None"} - {call.value for call in self.calls}
        usable = {value for value in set(results) - unusable if _read(value) is not _UNREAD}
        pairs = zip(calls, results, strict=False)
        self._known[seed] = {call: value for call, value in pairs if value in usable}, reached
        return self._known[seed]

    def _call(
        self, source: str, calls: Sequence[str], how: Mapping[str, float]
    ) -> tuple[list[str], list[object]]:
        """The result of each call, and the marked parts of the source that the calls reached."""
        for event in self._run({"source": source, "calls": calls, **how}) if calls else ():
            match event:
                case {"values": list(results), "reached": list(reached)}:
                    return list(map(outcomes.text, results)), reached
        return [], []

    def _run(self, arguments: Mapping[str, Any]) -> list[dict[str, Any]]:
        request = Request("function_probe", arguments, self._limits, cold=self._sandbox.cold)
        return self._sandbox.run(request).events


def _read(spelled: str) -> object:
    try:
        return ast.literal_eval(spelled)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _UNREAD


def _spelled(value: object) -> str:
    """A Python expression for the value, even for NaN, an infinity or a very long integer."""
    try:
        if _read(text := ascii(value)) is not _UNREAD:
            return text
    except (ValueError, RecursionError):
        pass
    return f"__import__('json').loads({values.encode(value)!a})"


def _described(value: str) -> str:
    if value.startswith("!"):
        return "does not return" if value == TIMEOUT else f"raises {value[1:]}"
    return f"gives {values.shown(value)}"
