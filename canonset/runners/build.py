"""Reads how a candidate's `build` commands ended. `guest.drivers.build` runs them."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from canonset.model.run import Outcome, Run
from canonset.runners import outcomes
from canonset.sandbox.base import Execution

if TYPE_CHECKING:
    from canonset.model.config import Limits


def failure(execution: Execution, limits: Limits) -> Run | None:
    """Return the run of a candidate whose build did not succeed. All of its tests are errors."""
    reports = [event for event in execution.events if event.get("event") == "build"]
    if not reports or reports[-1].get("status") == "pass":
        return None
    death = outcomes.of_death(execution.exit_code, execution.limit, limits)
    message = outcomes.text(reports[-1].get("message")) or death.message
    program = outcomes.text(reports[-1].get("absent"))
    # A build that the kernel starved of memory or disk says nothing about the candidate's code.
    limit = execution.limit or outcomes.refused_limit(message)
    summary = " ".join(message.splitlines()[1:2]) or message
    return Run(
        tests={},
        scopes={"": Outcome("error", "import", f"the build failed: {summary}")},
        incomplete=f"was stopped at {limit} during its build" if limit else "",
        limit=limit,
        exit_code=execution.exit_code,
        seconds=execution.seconds,
        output=execution.output[-outcomes.MOST_OUTPUT :],
        alarms=frozenset(f"{path} was changed during the run" for path in execution.touched),
        absent=[program] if program else [],
        build_error=message,
    )


def without_reports(execution: Execution) -> Execution:
    """Return the execution as the test runner alone would have given it."""
    events = [event for event in execution.events if event.get("event") != "build"]
    return dataclasses.replace(execution, events=events)
