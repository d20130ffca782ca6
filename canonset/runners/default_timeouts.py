"""Keeps the default timeouts of vitest, jest and mocha, which go by the clock, from judging load.

If one strikes before a test has really had its time, the run is repeated with the defaults lifted,
and the test is held to the same limit by the sandbox's stopwatch.
"""

from __future__ import annotations

import re

from canonset.model.run import Run

_STRUCK = re.compile(
    r"(?:Exceeded timeout of (5000) |Test timed out in (5000)|Hook timed out in (10000)"
    r"|not invoked within the (5000) ?|Timeout of (2000))ms"
)
_ENOUGH = 0.95  # The stopwatch may miss a little of each end of a test.


def struck_early(run: Run) -> dict[str, float]:
    """Return the tests and groups that were stopped too soon, each with the seconds it is due."""
    due = {
        name: int(match[match.lastindex or 0]) / 1000
        for name, outcome in (*run.tests.items(), *run.scopes.items())
        if (match := _STRUCK.search(outcome.message))
    }
    return {name: due[name] for name in due if run.elapsed.get(name, 0) < _ENOUGH * due[name]}


def combine(first: Run, patient: Run) -> Run:
    """Take the patient run's outcomes, except where a test that timed out really is too slow."""
    early = struck_early(first)
    too_slow = {
        test: outcome
        for test, outcome in first.tests.items()
        if _STRUCK.search(outcome.message)
        and (test not in early or patient.elapsed.get(test, 0) > early[test])
    }
    return patient._replace(
        tests={**patient.tests, **too_slow}, alarms=first.alarms | patient.alarms
    )
