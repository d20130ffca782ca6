"""Running submissions to function problems, many to a sandbox or one alone, and judging cases."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from canonset.errors import MachineError
from canonset.guest import clock
from canonset.kinds.function import values
from canonset.kinds.function.compare import equal
from canonset.kinds.function.problem import Cases, Submission
from canonset.kinds.function.spelling import as_python
from canonset.model.candidate import RunOptions
from canonset.model.config import Limits
from canonset.model.run import PASSED, Outcome, Run
from canonset.rules import TIGHT_SHARE
from canonset.runners import outcomes
from canonset.sandbox.base import Execution, Request
from canonset.sandbox.pool import PreparedSandbox

# A problem that takes longer than this leaves its batch, and runs alone with its real limits.
_SECONDS_IN_A_BATCH = 2.0
_SECONDS_TO_START = 10.0


class BatchResult(NamedTuple):
    """What became of one submission in a batch."""

    run: Run | None  # None if the submission did not finish there
    bytecode: str = ""


def together(
    submissions: Sequence[Submission],
    options: RunOptions,
    limits: Limits,
    sandbox: PreparedSandbox,
    compiles: bool,
) -> list[BatchResult]:
    """Run them in turn in one sandbox. With `compiles`, each result carries its bytecode."""
    allow = min(_SECONDS_IN_A_BATCH, limits.test_seconds, limits.run_seconds)
    how = {"allow": allow, "fork_each": sandbox.cold, "compiles": compiles, "first_test": None}
    done: list[BatchResult] = []
    while rest := submissions[len(done) :]:
        arguments = how | {"items": [submission.for_guest() for submission in rest]}
        seconds = _SECONDS_TO_START + 2 * allow * len(rest)
        execution = execute("function", arguments, options, limits.within(seconds), sandbox)
        reports = [event for event in execution.events if event.get("event") == "results"]
        done += (_batch_result(*pair, limits) for pair in zip(rest, reports, strict=False))
        if len(reports) < len(rest):
            done.append(BatchResult(None))
    return done


def alone(
    submission: Submission, options: RunOptions, limits: Limits, sandbox: PreparedSandbox
) -> Run:
    """A test that hangs or ends its process is charged with that, and the rest still run."""
    ids = submission.tests.ids
    done: list[Outcome] = []
    elapsed: dict[str, float] = {}
    exit_code, seconds, output, limit = 0, 0.0, "", ""
    while len(done) < len(ids) and not limit and not (options.fail_fast and set(done) - {PASSED}):
        arguments = {"items": [submission.for_guest()], "first_test": len(done)}
        arguments["allow"] = limits.test_seconds
        left = limits.within(limits.run_seconds - seconds)
        execution = execute("function", arguments, options, left, sandbox)
        exit_code, seconds = exit_code or execution.exit_code, seconds + execution.seconds
        output += execution.output
        check_started(execution)
        reports = [event for event in execution.events if event.get("event") == "result"]
        for number, report in zip(range(len(done), len(ids)), reports, strict=False):
            done.append(_judge(submission, number, report.get("result")))
            elapsed[ids[number]] = outcomes.elapsed(report)
        if len(done) < len(ids):
            death = outcomes.of_death(execution.exit_code, execution.limit, limits)
            if _has_event(execution, "loaded"):
                if death.limit == "test_seconds":
                    elapsed[ids[len(done)]] = limits.test_seconds
                done.append(_with_input(submission, len(done), death))
            else:
                done += [death._replace(status="error")] * (len(ids) - len(done))
            limit = "run_seconds" if seconds >= limits.run_seconds else ""
    tests = dict(zip(ids, done, strict=False))
    incomplete = limit and f"was stopped at {limit}"
    output = output[-outcomes.MOST_OUTPUT :]
    return Run(tests, {}, incomplete, limit, exit_code, seconds, output, elapsed=elapsed)


def execute(
    driver: str,
    arguments: dict[str, Any],
    options: RunOptions,
    limits: Limits,
    sandbox: PreparedSandbox,
) -> Execution:
    shift = {clock.VARIABLE: str(options.seconds_ahead)} if options.seconds_ahead else {}
    seed, cold = options.seed, sandbox.cold
    return sandbox.run(Request(driver, arguments, limits, seed=seed, variables=shift, cold=cold))


def check_started(execution: Execution) -> None:
    """Blame the machine if the driver ended before it began to load the candidate."""
    if not execution.limit and not _has_event(execution, "loading"):
        raise MachineError(f"the function runner did not start: {execution.output[-2000:]}")


def _has_event(execution: Execution, name: str) -> bool:
    return any(event.get("event") == name for event in execution.events)


def _batch_result(submission: Submission, report: dict[str, Any], limits: Limits) -> BatchResult:
    tests, results, seconds = submission.tests, report.get("results"), report.get("seconds")
    if type(results) is not list or len(results) != len(tests.ids) or type(seconds) is not float:
        return BatchResult(None)
    seconds = max(seconds, outcomes.elapsed(report))  # The first is CPU time, and omits any sleep.
    if seconds > TIGHT_SHARE * limits.test_seconds:
        return BatchResult(None)  # Only a run alone times each test.
    if type(tests) is Cases and results == tests.expected_json:
        judged = dict.fromkeys(tests.ids, PASSED)
    else:
        judged = {test: _judge(submission, n, results[n]) for n, test in enumerate(tests.ids)}
    return BatchResult(Run(judged, seconds=seconds), outcomes.text(report.get("bytecode")))


def _judge(submission: Submission, number: int, result: object) -> Outcome:
    """A result is the JSON of a returned value, True for a check that held, or a failure."""
    cases = submission.tests
    if not isinstance(cases, Cases):
        return PASSED if result is True else outcomes.of_failure(result)
    if type(result) is not str:
        return _with_input(submission, number, outcomes.of_failure(result))
    if result == cases.expected_json[number] or _equals(result, cases.expected[number], submission):
        return PASSED
    actual = Outcome("fail", "assertion", f"actual {_shown(result)}")
    return _with_input(submission, number, actual)


def _equals(result: str, expected: object, submission: Submission) -> bool:
    if result == "null":  # Most starters return None, which is only ever spelled in this way.
        return False
    try:
        actual = values.decode(result, strictly="{" in result)
    except (ValueError, RecursionError):
        return False
    return equal(actual, expected, submission.exact_integers)


def _with_input(submission: Submission, number: int, outcome: Outcome) -> Outcome:
    if not isinstance(cases := submission.tests, Cases):
        return outcome
    given, wanted = _shown(cases.inputs[number]), _shown(cases.expected_json[number])
    status, cause, message, limit = outcome
    return Outcome(status, cause, f"input {given}, {message}, expected {wanted}", limit)


def _shown(json_text: str) -> str:
    return as_python(values.shown(json_text))
