"""What a task needs, and what it gets."""

import contextlib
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
    runtime: Literal["python", "node", "stdio"]
    python: str = ""
    packages: tuple[str, ...] = ()
    typescript: bool = False
    programs: tuple[str, ...] = ()  # compilers and interpreters, for stdio


def describe(sandbox: Sandbox, pool: Pool, needs: Needs) -> Environment:
    """Ask a new environment what it holds. This also shows that its test runner starts."""
    execution = pool.run(sandbox, Job("describe", needs._asdict(), Limits()))
    for event in execution.events:
        if event.get("event") == "environment":
            return Environment(runtime=event["runtime"], packages=event["packages"])
    raise MachineError(f"the environment does not work: {last_lines(execution.output)}")


def described(sandbox: Sandbox, pool: Pool, needs: Needs, facts: Path) -> Environment:
    """As `describe`, but asking only once."""
    if not (environment := remembered(facts)):
        environment = describe(sandbox, pool, needs)
        with contextlib.suppress(OSError):  # It only saves time.
            facts.parent.mkdir(parents=True, exist_ok=True)
            facts.write_text(environment.model_dump_json(), encoding="utf-8")
    return environment


def remembered(facts: Path) -> Environment | None:
    try:
        return Environment.model_validate_json(facts.read_bytes())
    except (OSError, ValueError):
        return None


def last_lines(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-12:])
