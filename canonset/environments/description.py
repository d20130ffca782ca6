"""Asking an environment which versions it holds, and caching the answer."""

from pathlib import Path

from canonset.environments import cache
from canonset.environments.base import Requirements, last_lines
from canonset.errors import MachineError
from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Request, Sandbox
from canonset.sandbox.pool import Pool

_NAME = "description"


def save(folder: Path, environment: Environment) -> None:
    cache.write_checked(folder / _NAME, environment.model_dump_json().encode())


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
    try:
        return Environment.model_validate_json(cache.read_checked(folder / _NAME) or b"")
    except ValueError:
        pass
    environment = ask(sandbox, pool, requirements)
    save(folder, environment)
    return environment
