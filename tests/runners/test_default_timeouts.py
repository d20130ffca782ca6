"""A default timeout of vitest or jest stands only if the test really had its time."""

import pytest

from canonset.model.run import PASSED, Outcome, Run
from canonset.runners.default_timeouts import combine, struck_early

JEST = Outcome("timeout", "timeout", 'thrown: "Exceeded timeout of 5000 ms for a test.')
VITEST = Outcome("timeout", "timeout", "Error: Test timed out in 5000ms.")
HOOK = Outcome("error", "exception", "Error: Hook timed out in 10000ms.")
CHOSEN = Outcome("timeout", "timeout", "Error: Test timed out in 50000ms.")


@pytest.mark.parametrize(
    ("outcome", "elapsed", "expected"),
    [
        (JEST, 0.7, {"t": 5}),
        (VITEST, 0.7, {"t": 5}),
        (HOOK, 6.0, {"t": 10}),
        (JEST, 4.95, {}),
        (CHOSEN, 0.7, {}),
        (PASSED, 0.7, {}),
    ],
)
def test_only_a_default_that_strikes_early_calls_for_another_run(outcome, elapsed, expected):
    assert struck_early(Run({"t": outcome}, elapsed={"t": elapsed})) == expected


def test_the_patient_run_excuses_no_test_that_is_too_slow_on_an_idle_machine():
    names = ("starved", "starved and slow", "asleep")
    first = Run(dict.fromkeys(names, JEST), elapsed=dict(zip(names, (1, 1, 5), strict=True)))
    patient = Run(dict.fromkeys(names, PASSED), elapsed=dict(zip(names, (2, 8, 8), strict=True)))
    assert list(combine(first, patient).tests.values()) == [PASSED, JEST, JEST]


def test_the_patient_run_excuses_no_tampering():
    first = Run({"t": JEST}, alarms=frozenset({"assert.ok was replaced"}))
    assert combine(first, Run({"t": PASSED})).alarms == first.alarms
