"""Looking for an input on which an answer and the solution part."""

import ast
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from canonset.guest.drivers.function_probe import TIMEOUT
from canonset.kinds.function import values
from canonset.kinds.function.compare import equal
from canonset.kinds.function.problem import Candidate, Cases
from canonset.kinds.function.variants import Call, variants
from canonset.kinds.subject import Comparison
from canonset.model.config import Limits
from canonset.runners import outcomes
from canonset.sandbox.base import Job
from canonset.sandbox.bench import Bench

_FEWEST_ALIKE = 10  # Fewer inputs than this show no likeness.
# In CPU time. An answer gets so much more for a call that only a loop without end runs out.
_FOR_THE_SOLUTION = {"seconds_each": 0.1, "seconds_in_all": 2, "until_stuck": False}
_FOR_AN_ANSWER = {"seconds_each": 1, "seconds_in_all": 6, "until_stuck": True}
_UNREAD = object()


class Probe:
    def __init__(self, solution: Candidate, statement: str, limits: Limits, bench: Bench) -> None:
        self._solution, self._statement = solution, statement
        self._limits, self._bench = limits, bench
        self._known: dict[int, dict[str, str]] = {}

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

    def compare(self, answer: str, seed: int) -> Comparison:
        wanted = self._answers(seed)
        given = self._values(answer, list(wanted), _FOR_AN_ANSWER) if wanted else []
        for (call, right), actual in zip(wanted.items(), given, strict=False):
            if actual != right and not equal(_read(actual), _read(right)):
                return Comparison(
                    f"{values.shown(call)} {_told(actual)}, not {values.shown(right)}"
                )
        return Comparison(alike=len(given) if len(given) >= _FEWEST_ALIKE else 0)

    def _answers(self, seed: int) -> dict[str, str]:
        """What the solution returns on new inputs. One that it refuses is taken to be invalid."""
        if seed not in self._known:
            source = self._solution.source
            calls = variants(self.calls, source, self._statement, seed)
            results = self._values(source, calls, _FOR_THE_SOLUTION) if calls else []
            # Where no test expects None, it means that the solution fell off its end.
            unusable = {"None"} - {call.value for call in self.calls}
            self._known[seed] = {
                call: value
                for call, value in zip(calls, results, strict=False)
                if value not in unusable and _read(value) is not _UNREAD
            }
        return self._known[seed]

    def _values(
        self, source: str, calls: Sequence[str], patience: Mapping[str, float]
    ) -> list[str]:
        request = {"source": source, "calls": calls, **patience}
        reports = (event.get("values") for event in self._run(request))
        return next((list(map(outcomes.text, one)) for one in reports if type(one) is list), [])

    def _run(self, arguments: Mapping[str, Any]) -> list[dict[str, Any]]:
        job = Job("function_probe", arguments, self._limits, cold=self._bench.cold)
        return self._bench.run(job).events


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
