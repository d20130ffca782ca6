"""Calls one candidate on a long list of inputs, and reports what it returns, without judging it.

Each call gives its CPU seconds and its value in `tagged` form, or `#` and the value's fingerprint
if that is long. The first call that raises or runs out of time ends the run.
"""

from __future__ import annotations

import signal
import sys
from time import perf_counter, process_time
from types import ModuleType
from typing import Any, Callable

from .. import clock, layout, tagged
from ..events import Events
from ..failures import describe
from ..protocol import DriverRequest, JsonObject
from . import function
from .function_tests import SOLUTION

_LONGEST = 20_000  # characters of one value
_SECONDS_BETWEEN_REPORTS = 0.05

# What is kept of a result, by the problem's way of comparing it.
_VIEWS: dict[str, Callable[[Any], object]] = {
    "set": set,
    "not-none": lambda value: value if isinstance(value, bool) else value is not None,
}

warm_up = function.warm_up


class _OutOfTime(BaseException):
    pass


def drive(request: DriverRequest, events: Events) -> int:
    arguments, allow = request["arguments"], request["limits"]["test_seconds"]
    clock.shift()
    sys.path[:] = [entry for entry in sys.path if entry not in ("", layout.GUEST)]
    events.send("loading", allow=allow)
    try:
        call = _load(arguments["source"], arguments["function"])
    except BaseException as error:
        events.send("failed", status="error", **describe(error))
        return 0
    events.send("loaded", allow=allow)

    signal.signal(signal.SIGPROF, _stop)  # This timer counts CPU time, so load has no effect.
    results: list[tuple[float, str]] = []
    failure: JsonObject = {}
    reported = perf_counter()
    try:
        for given, seconds in zip(arguments["inputs"], arguments["seconds"]):
            value, used = _timed(call, tagged.loads(given), seconds)
            results.append((used, _spelled(value, arguments)))
            if perf_counter() - reported > _SECONDS_BETWEEN_REPORTS:
                events.send("results", allow=allow, results=results)
                results, reported = [], perf_counter()
    except _OutOfTime:
        message = f"still running after {seconds:.3g} s of CPU time"
        failure = {"status": "timeout", "cause": "timeout", "message": message}
    except BaseException as error:
        failure = {"status": "fail", **describe(error)}
    events.die_if_over_memory()
    events.send("results", results=results)
    if failure:
        events.send("failed", **failure)
    return 0


def _load(source: str, name: str) -> Any:
    module = sys.modules["solution"] = ModuleType("solution")
    exec(compile(source, SOLUTION, "exec", dont_inherit=True), vars(module))
    if name not in vars(module):
        raise NameError(f"`{name}` is not defined")
    return vars(module)[name]


def _stop(*_: object) -> None:
    raise _OutOfTime


def _timed(call: Callable[..., object], given: list[Any], seconds: float) -> tuple[object, float]:
    started = process_time()
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        value = call(*given)
    finally:
        left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
    if not left:  # The candidate caught the exception.
        raise _OutOfTime
    return value, round(process_time() - started, 3)


def _spelled(value: Any, arguments: JsonObject) -> str:
    if arguments["compare"] in _VIEWS:
        value = _VIEWS[arguments["compare"]](value)
    is_sequence = isinstance(value, (list, tuple))
    if arguments["atol"] or (is_sequence and all(isinstance(item, float) for item in value)):
        return tagged.dumps(value)  # A tolerance needs the numbers themselves.
    if not is_sequence or len(value) <= _LONGEST:
        text = tagged.dumps(value)
        if len(text) <= _LONGEST:
            return text
    return f"#{tagged.fingerprint(value)}"
