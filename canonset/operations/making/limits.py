"""Choosing a new task's limits from a run of its reference."""

from collections.abc import Mapping

from canonset.model.config import Limits
from canonset.model.run import FAILING, Run

GENEROUS = {"test_seconds": 120, "run_seconds": 1200}  # for the first run; real suites are slow

_STEPS = (5, 10, 20, 30, 60, 120, 300, 600, 1200, 3600)  # Round figures vary less between runs.
_ROOM = 10  # A right answer may be much slower than the reference, and so may another machine.
_LEAST_ROOM = 3  # for what is slow already
_GROWTH = 4


def fitted(limits: Mapping[str, float], reference: Run) -> dict[str, float]:
    """Time limits that leave the reference ample room, and that soon stop a test which hangs."""
    steps = reference.elapsed.items()
    slowest = max(
        (s for name, s in steps if reference.outcome(name).status not in FAILING), default=0
    )
    for_a_test = max(min(_ROOM * slowest, GENEROUS["test_seconds"]), _LEAST_ROOM * slowest)
    for_a_run = max(limits["run_seconds"], _LEAST_ROOM * reference.seconds)
    return {**limits, "test_seconds": _rounded(for_a_test), "run_seconds": _rounded(for_a_run)}


def raised(used: Limits, reference: Run) -> dict[str, float]:
    """Higher values for the limits that the reference ran into, apart from a test's time."""
    outcomes = (*reference.tests.values(), *reference.scopes.values())
    reached = {reference.limit, *(outcome.limit for outcome in outcomes)} - {"", "test_seconds"}
    return {name: _GROWTH * getattr(used, name) for name in sorted(reached)}


def _rounded(seconds: float) -> int:
    return next((step for step in _STEPS if step >= seconds), round(seconds))
