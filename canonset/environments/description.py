"""Asking an environment which versions it holds, and caching the answer."""

import contextlib
from pathlib import Path

from canonset.environments.base import Requirements, last_lines
from canonset.errors import MachineError
from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Request, Sandbox
from canonset.sandbox.pool import Pool

_NAME = "environment.json"


def cached(folder: Path) -> Environment | None:
    try:
        return Environment.model_validate_json((folder / _NAME).read_bytes())
    except (OSError, ValueError):
        return None


def save(folder: Path, environment: Environment) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _NAME).write_text(environment.model_dump_json(), encoding="utf-8")


def ask(sandbox: Sandbox, pool: Pool, requirements: Requirements) -> Environment:
    """Ask the sandbox what it holds. This also proves that its test runner starts."""
    arguments = {"describer": requirements.toolchain.describer, "programs": requirements.programs}
    execution = pool.run(sandbox, Request("describe", arguments, Limits()))
    for event in execution.events:
        if event.get("event") == "environment":
            return Environment(runtime=event["runtime"], packages=event["packages"])
    raise MachineError(f"the environment does not work: {last_lines(execution.output)}")


def ask_once(sandbox: Sandbox, pool: Pool, requirements: Requirements, folder: Path) -> Environment:
    """Like `ask`, with the answer cached in `folder` if that can be written."""
    if not (environment := cached(folder)):
        environment = ask(sandbox, pool, requirements)
        with contextlib.suppress(OSError):
            save(folder, environment)
    return environment
