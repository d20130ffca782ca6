"""The rules that turn runs into findings. Nothing here reads, writes or runs anything."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from canonset.model.findings import Code, Finding, finding
from canonset.model.run import FAILING, Matrix, MatrixRow, Outcome, Run, shortfall
from canonset.model.text import count

TIGHT_SHARE = 0.5  # A reference that needs more than this share of a time limit only just fits.

_NEEDS_NETWORK = re.compile(
    "ConnectionError|URLError|gaierror|Network is unreachable|name resolution"
    "|ENOTFOUND|EAI_AGAIN|ENETUNREACH|fetch failed"
)


def judge(matrix: Matrix) -> list[Finding]:
    """What the runs of the starting code and of the reference show to be wrong with a task."""
    proven = len(matrix.fail_to_pass) + len(matrix.pass_to_pass)
    if matrix.fail_to_pass and proven == len(matrix.rows):
        runs = (matrix.start, *matrix.references)
        if not any(run.scopes or run.incomplete or run.limit or run.elapsed for run in runs):
            return []  # This shortcut matters in a bank, where it is taken thousands of times.
    rules = (_runs, _scopes, _tests, _margins, _proof)
    return abridged([found for rule in rules for found in rule(matrix)])


def judge_answer(run: Run) -> list[Finding]:
    """What a guarded run shows about an answer, apart from the outcomes of its tests."""
    why = "belongs to the task, so the answer's version is set aside"
    findings = [finding(Code.PROTECTED_PATH, f"{path} {why}") for path in run.restored]
    if run.build_error:
        findings.append(finding(Code.COMPILE_FAILED, run.build_error))
    if run.alarms:
        listed = "; ".join(sorted(run.alarms)[:5])
        findings.append(finding(Code.TAMPERING, f"the answer interferes with its tests: {listed}"))
    return findings


def judge_solution(role: str, name: str, required: Iterable[str], run: Run) -> list[Finding]:
    """An accepted solution must resolve the task, and a rejected one must not."""
    why = shortfall(required, run)
    if role == "accepted" and why:
        cure = "Make the tests accept it, or file it under rejected/"
        return [finding(Code.ACCEPTED_FAILS, f"{name} should pass, but {why}. {cure}")]
    if role == "rejected" and not why:
        cure = "Add a test that catches it, or file it under accepted/"
        return [finding(Code.REJECTED_PASSES, f"{name} should fail, but passes every test. {cure}")]
    return []


def _runs(matrix: Matrix) -> Iterator[Finding]:
    named = [
        ("the starting code", matrix.start),
        *(("the reference", r) for r in matrix.references),
    ]
    for name, run in named:
        if run.limit:
            yield over_limit(f"the run on {name}", run.limit)
        if run.incomplete:
            yield finding(Code.RUN_INCOMPLETE, f"the run on {name} {run.incomplete}")


def _scopes(matrix: Matrix) -> Iterator[Finding]:
    """Judge files and suites that fail as a whole. On the starting code, they are allowed to."""
    for run in matrix.references:
        for scope, outcome in run.broken.items():
            name, why = scope or "the test runner", outcome.reason
            if outcome.limit:
                yield over_limit(f"{name}, on the reference,", outcome.limit)
            if outcome.cause in ("exit", "timeout", "limit"):
                yield finding(Code.RUN_INCOMPLETE, f"{name} does not finish on the reference{why}")
            elif all(scope in other.broken for other in matrix.references):
                yield _reference_fails(name, outcome)
            else:
                yield finding(Code.FLAKY, f"{name} fails on only one run of the reference{why}")
        for scope, outcome in run.scopes.items():
            if outcome.status == "skip":
                yield _proves_nothing(scope, "is skipped on the reference")


def _tests(matrix: Matrix) -> Iterator[Finding]:
    cut_short = any(run.incomplete for run in (matrix.start, *matrix.references))
    for row in matrix.rows:
        statuses = {outcome.status for outcome in row.reference}
        for outcome in row.reference:
            if outcome.limit:
                yield over_limit(f"{row.test}, on the reference,", outcome.limit)
        if statuses <= FAILING:
            # If the test itself was never reported, `_scopes` names the file that failed.
            if any(row.test in run.tests for run in matrix.references):
                yield _reference_fails(row.test, row.reference[0])
        elif cut_short and "missing" in (*statuses, row.start.status):
            continue
        elif len(statuses) > 1:
            yield _flaky(row)
        elif statuses != {"pass"}:
            state = "is skipped on" if statuses == {"skip"} else "is gone from"
            yield _proves_nothing(row.test, f"{state} the reference")
        elif row.start.status in ("skip", "missing"):
            state = "is skipped" if row.start.status == "skip" else "is never run"
            message = f"{row.test} {state} on the starting code, so it proves nothing"
            cure = "If a right answer might not, list it under `ignore`"
            yield finding(Code.TEST_SKIPPED, f"{message}. An answer must still pass it. {cure}")


def _margins(matrix: Matrix) -> Iterator[Finding]:
    """A timeout on the starting code proves little if the reference comes close to one."""
    for test in matrix.fail_to_pass:
        given = matrix.start.elapsed.get(test)
        if given and matrix.start.outcome(test).status == "timeout":
            needed = max(run.elapsed.get(test, 0) for run in matrix.references)
            if needed > TIGHT_SHARE * given:
                yield finding(
                    Code.TIGHT_LIMIT,
                    f"{test} times out on the starting code after {given:.1f} s, but the reference "
                    f"needs {needed:.1f} s, so another machine may judge either differently. "
                    "Choose an input that sets them further apart, or assert on the work done",
                )


def _proof(matrix: Matrix) -> Iterator[Finding]:
    if not matrix.rows:
        yield finding(
            Code.NO_TESTS,
            "no test ran. Check the tests' names, and `tests`, `ignore` and any `reports`",
        )
    elif not matrix.fail_to_pass:
        why = "no test fails on the starting code and passes on the reference"
        for scope, outcome in list(matrix.start.broken.items())[:1]:
            why += f". {scope or 'The run'} does fail on it, but outside any test{outcome.reason}"
        yield finding(Code.NO_FAIL_TO_PASS, why)


def needs_network(outcome: Outcome) -> bool:
    """Whether a failure's message suggests that. It is a hint, and decides no verdict."""
    return bool(_NEEDS_NETWORK.search(outcome.message))


def _reference_fails(name: str, outcome: Outcome) -> Finding:
    message = f"{name} fails on the reference{outcome.reason}"
    if needs_network(outcome):
        message += "\nThe sandbox has no network. Use a local fake, or list the test under `ignore`"
    return finding(Code.REFERENCE_FAILS, message)


def _flaky(row: MatrixRow) -> Finding:
    statuses = [outcome.status for outcome in row.reference]
    if "missing" in statuses:
        why = ". Test ids must be the same in every run: no random values, addresses or set order"
    else:
        why = next((o for o in row.reference if o.status != "pass"), row.reference[0]).reason
    return finding(Code.FLAKY, f"{row.test} gives {', then '.join(statuses)} on the reference{why}")


def over_limit(who: str, limit: str) -> Finding:
    return finding(
        Code.LIMIT_EXCEEDED, f"{who} goes over {limit}. Use less, or raise it in [limits]"
    )


def _proves_nothing(name: str, state: str) -> Finding:
    return finding(Code.TEST_SKIPPED, f"{name} {state}, so it proves nothing")


def abridged(findings: list[Finding], most: int = 20) -> list[Finding]:
    """Drop repeated findings, and replace those past `most` of one code with a count."""
    kept, seen, last = [], Counter[str](), {}
    for found in dict.fromkeys(findings):
        seen[found.code] += 1
        if seen[found.code] <= most:
            kept.append(found)
        else:
            others = f"and {count(seen[found.code] - most, 'other')} like it"
            last[found.code] = found.model_copy(update={"message": others})
    return [*kept, *last.values()]
