"""What a task needs, and what it gets."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from canonset.errors import MachineError
from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Job, Sandbox
from canonset.sandbox.pool import Pool

Say = Callable[[str], None]  # tells the user about slow work

FACTS = "environment.json"


class Needs(NamedTuple):
    runtime: Literal["python", "node"]
    python: str = ""
    packages: tuple[str, ...] = ()
    typescript: bool = False


def describe(sandbox: Sandbox, pool: Pool, needs: Needs) -> Environment:
    """Ask a new environment what it holds. This also shows that its test runner starts."""
    execution = pool.run(sandbox, Job("describe", {"runtime": needs.runtime}, Limits()))
    for event in execution.events:
        if event.get("event") == "environment":
            return Environment(runtime=event["runtime"], packages=event["packages"])
    raise MachineError(f"the test runner does not start: {last_lines(execution.output)}")


def remembered(facts: Path) -> Environment | None:
    try:
        return Environment.model_validate_json(facts.read_bytes())
    except (OSError, ValueError):
        return None


def last_lines(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-12:])
