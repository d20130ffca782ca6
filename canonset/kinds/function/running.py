"""Running candidates of function problems: many to a sandbox, or one alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from canonset.errors import MachineError
from canonset.guest import clock
from canonset.kinds.function import values
from canonset.kinds.function.compare import equal
from canonset.kinds.function.problem import Candidate, Cases
from canonset.model.config import Limits
from canonset.model.run import PASSED, Outcome, Run
from canonset.runners import outcomes
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS, Request
from canonset.sandbox.prepared import PreparedSandbox

# A problem that takes longer leaves its batch. Alone, it gets its real limits.
_SECONDS_IN_A_BATCH = 2.0
_SECONDS_TO_START = 10.0


class Batched(NamedTuple):
    run: Run | None  # None if the candidate did not come through, and must run alone
    bytecode: str = ""


def start_and_references(
    starters: list[Candidate],
    solutions: list[Candidate],
    limits: Limits,
    sandbox: PreparedSandbox,
    runtime: Runtime,
) -> list[list[Run]]:
    """Three runs for each problem. Nothing that a batch says against a problem stands."""
    starts, firsts = runtime.map(
        lambda some: together(some, limits, sandbox, SEEDS[0], compiles=some is solutions),
        [starters, solutions],
    )
    compiled = [
        solution._replace(bytecode=first.bytecode)
        for solution, first in zip(solutions, firsts, strict=True)
    ]
    seconds = together(compiled[::-1], limits, sandbox, SEEDS[1])[::-1]

    batched = [[one.run for one in three] for three in zip(starts, firsts, seconds, strict=True)]
    plan = [(starters, SEEDS[0]), (solutions, SEEDS[0]), (solutions, SEEDS[1])]
    doubts = [(n, k) for n, three in enumerate(batched) for k in _in_doubt(*three)]
    redone = runtime.map(
        lambda at: alone(plan[at[1]][0][at[0]], limits, sandbox, plan[at[1]][1]), doubts
    )
    for (n, k), run in zip(doubts, redone, strict=True):
        batched[n][k] = run
    return cast(list[list[Run]], batched)


def _in_doubt(start: Run | None, first: Run | None, second: Run | None) -> list[int]:
    """Which of the three must run again, alone."""
    doubts = [0] if start is None or start.all_pass else []
    return doubts if first and second and first.all_pass and second.all_pass else [*doubts, 1, 2]


def together(
    candidates: Sequence[Candidate],
    limits: Limits,
    sandbox: PreparedSandbox,
    seed: int,
    compiles: bool = False,
    seconds_ahead: int = 0,
) -> list[Batched]:
    allow = min(_SECONDS_IN_A_BATCH, limits.test_seconds, limits.run_seconds)
    how = {"allow": allow, "fork_each": sandbox.cold, "compiles": compiles, "first_test": None}
    done: list[Batched] = []
    while rest := candidates[len(done) :]:
        arguments = how | {"items": [candidate.for_guest() for candidate in rest]}
        whole = limits.model_copy(update={"run_seconds": _SECONDS_TO_START + 2 * allow * len(rest)})
        execution = sandbox.run(_request(arguments, whole, sandbox, seed, seconds_ahead))
        reports = [event for event in execution.events if event.get("event") == "results"]
        done += map(_batched, rest, reports)
        if len(reports) < len(rest):
            done.append(Batched(None))
    return done


def _request(
    arguments: dict[str, Any], limits: Limits, sandbox: PreparedSandbox, seed: int, ahead: int
) -> Request:
    variables = {clock.VARIABLE: str(ahead)} if ahead else {}
    return Request("function", arguments, limits, seed=seed, variables=variables, cold=sandbox.cold)


def _batched(candidate: Candidate, report: dict[str, Any]) -> Batched:
    tests, results, seconds = candidate.tests, report.get("results"), report.get("seconds")
    if type(results) is not list or len(results) != len(tests.ids) or type(seconds) is not float:
        return Batched(None)
    if type(tests) is Cases and results == tests.spelled:
        fates = dict.fromkeys(tests.ids, PASSED)
    else:
        fates = {test: _judge(candidate, n, results[n]) for n, test in enumerate(tests.ids)}
    return Batched(Run(fates, seconds=seconds), outcomes.text(report.get("bytecode")))


def alone(
    candidate: Candidate,
    limits: Limits,
    sandbox: PreparedSandbox,
    seed: int,
    seconds_ahead: int = 0,
    fail_fast: bool = False,
) -> Run:
    """A test that hangs or ends its process is charged with that, and the rest run on."""
    ids = candidate.tests.ids
    fates: list[Outcome] = []
    exit_code, seconds, output, limit = 0, 0.0, "", ""
    while len(fates) < len(ids) and not limit and not (fail_fast and set(fates) - {PASSED}):
        arguments = {"items": [candidate.for_guest()], "first_test": len(fates)}
        arguments["allow"] = limits.test_seconds
        left = limits.model_copy(update={"run_seconds": limits.run_seconds - seconds})
        execution = sandbox.run(_request(arguments, left, sandbox, seed, seconds_ahead))
        exit_code, seconds = exit_code or execution.exit_code, seconds + execution.seconds
        output += execution.output
        names = [event.get("event") for event in execution.events]
        if "loading" not in names and not execution.limit:
            raise MachineError(f"the function runner did not start: {execution.output[-2000:]}")
        reports = [event for event in execution.events if event.get("event") == "result"]
        for number, report in zip(range(len(fates), len(ids)), reports, strict=False):
            fates.append(_judge(candidate, number, report.get("result")))
        if len(fates) < len(ids):
            death = outcomes.of_death(execution.exit_code, execution.limit, limits)
            if "loaded" in names:
                fates.append(_with_input(candidate, len(fates), death))
            else:
                fates += [death._replace(status="error")] * (len(ids) - len(fates))
            limit = "run_seconds" if seconds >= limits.run_seconds else ""
    tests = dict(zip(ids, fates, strict=False))
    incomplete = limit and f"was stopped at {limit}"
    return Run(tests, {}, incomplete, limit, exit_code, seconds, output[-outcomes.MOST_OUTPUT :])


def _judge(candidate: Candidate, number: int, result: object) -> Outcome:
    """A result is the JSON of a returned value, True for a check that held, or a failure."""
    cases = candidate.tests
    if not isinstance(cases, Cases):
        return PASSED if result is True else outcomes.of_failure(result)
    if type(result) is not str:
        return _with_input(candidate, number, outcomes.of_failure(result))
    if result == cases.spelled[number] or _matches(result, cases.expected[number], candidate):
        return PASSED
    actual = Outcome("fail", "assertion", f"actual {values.shown(result)}")
    return _with_input(candidate, number, actual)


def _matches(result: str, expected: object, candidate: Candidate) -> bool:
    if result == "null":  # What most starters return.
        return False
    try:
        actual = values.decode(result, strictly="{" in result)
    except (ValueError, RecursionError):
        return False
    return equal(actual, expected, candidate.exact_integers)


def _with_input(candidate: Candidate, number: int, outcome: Outcome) -> Outcome:
    if not isinstance(cases := candidate.tests, Cases):
        return outcome
    given, wanted = values.shown(cases.inputs[number]), values.shown(cases.spelled[number])
    status, cause, message, limit = outcome
    return Outcome(status, cause, f"input {given}, {message}, expected {wanted}", limit)
