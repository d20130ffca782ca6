"""Running a problem whose expected values are whatever its solution returns.

The solution and a candidate run in separate sandboxes, and their results are compared here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from canonset.guest import tagged
from canonset.kinds.function import oracles, running, values
from canonset.kinds.function.problem import Suites
from canonset.model.candidate import RunOptions
from canonset.model.config import Limits
from canonset.model.run import PASSED, Outcome, Run
from canonset.runners import outcomes
from canonset.sandbox.pool import PreparedSandbox

# As in EvalPlus, a call may take a second, or four times what the solution took if that is more.
_LEAST_SECONDS, _TIMES_THE_SOLUTION = 1.0, 4.0
_FINGERPRINT = "#"


class SuiteResults(NamedTuple):
    """What one candidate returned for a suite's inputs, up to the first call that failed."""

    values: list[str]  # each in tagged form, or as a fingerprint
    seconds: list[float]  # CPU time
    failure: Outcome | None
    run: Run  # the facts of the process, without tests

    @property
    def allowances(self) -> list[float]:
        """The time that another candidate may take for each of these calls."""
        return [max(_LEAST_SECONDS, _TIMES_THE_SOLUTION * used) for used in self.seconds]


def call(
    source: str,
    suites: Suites,
    suite: str,
    allowances: list[float] | None,
    options: RunOptions,
    limits: Limits,
    sandbox: PreparedSandbox,
) -> SuiteResults:
    """Call the function on each input. Without `allowances`, only `limits` bound its time."""
    inputs = suites.inputs[suite]
    arguments = {
        "source": source,
        "function": suites.function,
        "inputs": list(map(values.encode, inputs)),
        "seconds": allowances or [limits.test_seconds] * len(inputs),
        "compare": suites.compare,
        "atol": suites.atol,
    }
    execution = running.execute("function_calls", arguments, options, limits, sandbox)
    running.check_started(execution)
    results: list[Any] = []
    failure = None
    for event in execution.events:
        match event:
            case {"event": "results", "results": list(reports)}:
                results += filter(_is_result, reports)
            case {"event": "failed"}:
                failure = outcomes.of_failure(event)
    del results[len(inputs) :]
    if not failure and len(results) < len(inputs):
        failure = outcomes.of_death(execution.exit_code, execution.limit, limits)
    run = Run({}, exit_code=execution.exit_code, seconds=execution.seconds, output=execution.output)
    return SuiteResults([text for _, text in results], [used for used, _ in results], failure, run)


def run(
    suites: Suites,
    results_of: Callable[[str], SuiteResults],
    expected_of: Callable[[str], SuiteResults],
    fail_fast: bool,
) -> Run:
    """Judge each suite as one test."""
    tests, runs = {}, []
    for suite in suites.ids:
        expected = expected_of(suite)
        if expected.failure:
            why = f"the solution gives no expected values{expected.failure.reason}"
            tests[suite] = expected.failure._replace(message=why)
            runs.append(expected.run)
        else:
            actual = results_of(suite)
            tests[suite] = judge(suites, suite, actual, expected)
            runs.append(actual.run)
        if fail_fast and tests[suite] != PASSED:
            break
    return Run(
        tests,
        exit_code=next((one.exit_code for one in runs if one.exit_code), 0),
        seconds=sum(one.seconds for one in runs),
        output="".join(one.output for one in runs)[-outcomes.MOST_OUTPUT :],
    )


def judge(suites: Suites, suite: str, actual: SuiteResults, expected: SuiteResults) -> Outcome:
    """The outcome of a suite, which names the first input that went wrong."""
    inputs = suites.inputs[suite]
    for number, (mine, right) in enumerate(zip(actual.values, expected.values, strict=False)):
        # The same text is the same value, but a root has to be one even if the solution gave it.
        if mine == right and suites.compare != "root":
            continue
        given = tagged.loads(values.encode(inputs[number]))
        if not _agrees(suites, given, mine, right):
            message = f"actual {_shown(mine)}, expected {_shown(right)}"
            return _at(inputs, number, Outcome("fail", "assertion", message))
    failure, number = actual.failure, len(actual.values)
    # A process that died may not have reported its last calls, so the input is not known.
    if failure and failure.status != "error" and not failure.limit and number < len(inputs):
        return _at(inputs, number, failure)
    return failure or PASSED


def _is_result(report: object) -> bool:
    return isinstance(report, list) and list(map(type, report)) == [float, str]


def _agrees(suites: Suites, given: list[Any], mine: str, right: str) -> bool:
    try:
        if _FINGERPRINT in (mine[:1], right[:1]):
            return suites.compare == "anything" or _fingerprint(mine) == _fingerprint(right)
        actual, expected = tagged.loads(mine), tagged.loads(right)
        atol = suites.atol or (oracles.FLOAT_TOLERANCE if oracles.is_floats(expected) else 0)
        return oracles.agrees(suites.compare, given, actual, expected, atol)
    except (ValueError, RecursionError):
        return False


def _fingerprint(text: str) -> str:
    return text[1:] if text.startswith(_FINGERPRINT) else tagged.fingerprint(tagged.loads(text))


def _at(inputs: list[Any], number: int, outcome: Outcome) -> Outcome:
    place = f"input {number + 1} of {len(inputs)}, {_shown(values.encode(inputs[number]))}"
    return outcome._replace(message=f"{place}: {outcome.message}")


def _shown(text: str) -> str:
    try:
        return values.shown(ascii(tagged.loads(text)))
    except (ValueError, RecursionError):
        return f"a long value ({text[:9]})"
