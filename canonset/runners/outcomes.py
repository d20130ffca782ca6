"""Makes an Outcome from a guest's report, or from the way that its process ended."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, get_args

from canonset.guest.failures import ending
from canonset.model.run import FAILING, Cause, Outcome, Reach, Status

if TYPE_CHECKING:
    from canonset.model.config import Limits

MOST_OUTPUT = 64 * 1024

_STATUSES, _CAUSES = get_args(Status), get_args(Cause)
# The kernel enforces some limits by failing a call, so they show only in a test's error message.
_REFUSALS = re.compile(
    r"(?P<memory_mb>^MemoryError|Cannot allocate memory|allocation failed)"
    r"|(?P<disk_mb>No space left on device|ENOSPC)"
    r"|(?P<processes>^BlockingIOError: \[Errno 11\]|can't start new thread|spawn.* EAGAIN)"
)


def text(value: object) -> str:
    """Return a guest's string with lone surrogates escaped, or "" if it sent anything else."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else ""


def elapsed(event: Mapping[str, Any]) -> float:
    """Return the seconds that the step before this event took. A very short one counts as 0."""
    seconds = event.get("elapsed")
    return seconds if isinstance(seconds, float) else 0.0


def reach(event: Mapping[str, Any], earlier: Reach | None) -> Reach:
    """Add what an event says was reached to what was known. A damaged one shows nothing."""
    lines, is_blind, seconds = earlier or (0, False, 0.0)
    try:
        lines |= int(event["lines"], 16)
        return Reach(lines, is_blind or bool(event["blind"]), seconds + max(0, event["seconds"]))
    except (KeyError, TypeError, ValueError, OverflowError):
        return Reach(lines, True, seconds)


def of_event(event: Mapping[str, Any]) -> Outcome:
    status: Status = event["status"] if event.get("status") in _STATUSES else "error"
    if status not in FAILING:
        return Outcome(status)
    cause: Cause = event["cause"] if event.get("cause") in _CAUSES else "exception"
    message = text(event.get("message"))[:1000]
    return Outcome(status, cause, message, refused_limit(message) if cause == "exception" else "")


def refused_limit(message: str) -> str:
    """Return the key under [limits] that this error message shows was reached, if any."""
    refusal = _REFUSALS.search(message)
    return (refusal and refusal.lastgroup) or ""


def of_failure(report: object) -> Outcome:
    """Read the report of a failure. The result is never a pass, whatever the report says."""
    outcome = of_event(report if isinstance(report, dict) else {})
    return outcome if outcome.status in FAILING else Outcome("error", "exception")


def of_death(exit_code: int, limit: str, limits: Limits) -> Outcome:
    if limit in ("test_seconds", "run_seconds"):
        message = f"still running at {limit} = {getattr(limits, limit):g}"
        return Outcome("timeout", "timeout", message, limit)
    if limit:
        return Outcome("error", "limit", f"went over {limit} = {getattr(limits, limit, '')}", limit)
    return Outcome("error", "exit", ending(exit_code))
