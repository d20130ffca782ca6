"""Shows what a function problem's code does, without judging it.

Given a problem's checks, it reports each call that they make. Given calls, it reports what each
returns, and which parts they ran. Calls and values are Python source text, and a call that raises
gives `!` and the exception's type.
"""

from __future__ import annotations

import signal
from hashlib import sha256
from time import process_time
from typing import Any, Callable

from ..events import Events
from ..probes import REACH, TIMEOUT
from ..protocol import DriverRequest, JsonObject
from . import function, function_tests

_MOST_CALLS, _LONGEST = 400, 2000

warm_up = function.warm_up


class _OutOfTime(BaseException):
    pass


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    events.send("loading", allow=request["limits"]["test_seconds"])
    (_answer if "calls" in arguments else _record)(arguments, events)
    return 0


def _record(item: JsonObject, events: Events) -> None:
    running: list[str] = []
    seen: set[str] = set()

    def recorded(real: Callable[..., object], name: str) -> Callable[..., object]:
        def call(*arguments: object, **named: object) -> object:
            if running or named or len(seen) >= _MOST_CALLS:
                return real(*arguments, **named)
            running.append(ascii(arguments))  # The call may change its arguments.
            try:
                value = real(*arguments)
            finally:
                given = running.pop()
            if given not in seen and len(given) <= _LONGEST:
                seen.add(given)
                events.send("call", name=name, arguments=given, value=_spelled(value))
            return value

        return call if callable(real) else real

    names = [name for name in item["exports"] if name not in item["classes"]]
    source = "\n".join([item["source"], *(f"{n} = __recorded__({n}, {n!r})" for n in names)])
    results = function_tests.results(
        {**item, "source": source},
        0,
        lambda: {"__name__": "solution", "__recorded__": recorded},
        lambda text, name: compile(text or "", name, "exec", dont_inherit=True),
    )
    list(results)


def _answer(arguments: JsonObject, events: Events) -> None:
    def stop(*_: object) -> None:
        raise _OutOfTime

    reached: set[int] = set()
    signal.signal(signal.SIGVTALRM, stop)  # This counts CPU time, so load has no effect.
    namespace: dict[str, Any] = {"__name__": "solution", REACH: reached.add}
    exec(
        compile(arguments["source"], function_tests.SOLUTION, "exec", dont_inherit=True), namespace
    )
    values: list[str] = []
    for call in arguments["calls"]:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, arguments["seconds_each"])
            try:
                value = _spelled(eval(call, namespace))
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except BaseException as error:
            value = TIMEOUT if isinstance(error, _OutOfTime) else f"!{type(error).__name__}"
        values.append(value)
        is_stuck = value == TIMEOUT and arguments["until_stuck"]
        if is_stuck or process_time() > arguments["seconds_in_all"]:
            break
    events.send("values", values=values, reached=sorted(reached))


def _spelled(value: object) -> str:
    """Write a value as Python source text, or as a digest if that text is long."""
    text = ascii(value)
    return text if len(text) <= _LONGEST else repr(f"...{sha256(text.encode()).hexdigest()[:16]}")
