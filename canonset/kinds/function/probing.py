"""Looking for an input on which an answer and the solution part."""

import ast
import functools
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from canonset.guest.probes import TIMEOUT
from canonset.kinds.function import reach, values
from canonset.kinds.function.compare import equal
from canonset.kinds.function.problem import Candidate, Cases
from canonset.kinds.function.variants import Call, variants
from canonset.kinds.subject import Comparison
from canonset.model.config import Limits
from canonset.runners import outcomes
from canonset.sandbox.base import Request
from canonset.sandbox.prepared import PreparedSandbox

_FEWEST_ALIKE = 10  # Fewer new inputs than this show no likeness.
# In CPU time. An answer gets so much more for a call that only a loop without end runs out.
_FOR_THE_SOLUTION = {"seconds_each": 0.3, "seconds_in_all": 3, "until_stuck": False}
_FOR_AN_ANSWER = {"seconds_each": 1, "seconds_in_all": 6, "until_stuck": True}
_UNREAD = object()


class Probe:
    def __init__(
        self, solution: Candidate, statement: str, limits: Limits, sandbox: PreparedSandbox
    ) -> None:
        self._solution, self._statement = solution, statement
        self._limits, self._sandbox = limits, sandbox
        self._known: dict[int, tuple[dict[str, str], list[object]]] = {}  # by seed
        self._lock = threading.Lock()

    @functools.cached_property
    def calls(self) -> list[Call]:
        """Those that the tests make."""
        tests = self._solution.tests
        if isinstance(tests, Cases):
            pairs = zip(tests.inputs, tests.expected, strict=True)
            return [Call(tests.function, tuple(values.decode(i)), _spelled(e)) for i, e in pairs]
        return [
            Call(outcomes.text(event.get("name")), arguments, outcomes.text(event.get("value")))
            for event in self._run(self._solution.for_guest())
            if isinstance(arguments := _read(outcomes.text(event.get("arguments"))), tuple)
        ]

    @functools.cached_property
    def _marked(self) -> reach.Marked:
        return reach.marked(self._solution.source)

    def compare(self, answer: str, line: int, seed: int) -> Comparison:
        """Inputs that do not reach all of the line where the two differ show no likeness."""
        with self._lock:
            wanted, reached = self._known.get(seed) or self._learn(seed)
        given = self._call(answer, list(wanted), _FOR_AN_ANSWER)[0]
        for (call, right), actual in zip(wanted.items(), given, strict=False):
            if actual != right and not equal(_read(actual), _read(right)):
                call, right = values.shown(call), values.shown(right)
                return Comparison(f"{call} {_told(actual)}, not {right}")
        are_enough = len(given) >= len(self.calls) + _FEWEST_ALIKE
        return Comparison(alike=len(given) * (are_enough and self._marked.covers(line, reached)))

    def _learn(self, seed: int) -> tuple[dict[str, str], list[object]]:
        """What the solution returns on new inputs. One that it refuses is taken to be invalid."""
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
        """What each call gives, and the parts that they reached."""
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
    """As Python, also where `repr` is not: for NaN, the infinities and very long integers."""
    try:
        if _read(text := ascii(value)) is not _UNREAD:
            return text
    except (ValueError, RecursionError):
        pass
    return f"__import__('json').loads({values.encode(value)!a})"


def _told(value: str) -> str:
    if value.startswith("!"):
        return "does not return" if value == TIMEOUT else f"raises {value[1:]}"
    return f"gives {values.shown(value)}"
