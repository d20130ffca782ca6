"""Asking an environment which versions it holds, and caching the answer."""

from collections.abc import Mapping
from pathlib import Path

from canonset.environments import cache
from canonset.environments.base import Requirements, last_lines
from canonset.errors import InstallError
from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Request, Sandbox
from canonset.sandbox.pool import Pool, Provision

_NAME = "description"


def forget(folder: Path) -> None:
    (folder / _NAME).unlink(missing_ok=True)


def ask(sandbox: Sandbox, pool: Pool, requirements: Requirements) -> Environment:
    """Ask the sandbox what it holds. This also proves that its test runner starts."""
    arguments = {"describer": requirements.toolchain.describer, "programs": requirements.programs}
    return _described(sandbox, pool, arguments)


def with_tools(provision: Provision, pool: Pool, requirements: Requirements) -> Environment:
    """Name the task's `tools` as its runtime. They may be the host's, so nothing is cached."""
    arguments = {"describer": "programs", "programs": requirements.tools, "optional": True}
    found = _described(provision.sandbox, pool, arguments)
    # Unless the task installs some, the only packages are canonset's own, which it does not use.
    own = provision.environment.packages if requirements.packages or requirements.setup else []
    names = {"runtime": found.runtime, "packages": [*found.packages, *own]}
    return provision.environment.model_copy(update=names)


def _described(sandbox: Sandbox, pool: Pool, arguments: Mapping[str, object]) -> Environment:
    execution = pool.run(sandbox, Request("describe", arguments, Limits()))
    for event in execution.events:
        if event.get("event") == "environment":
            return Environment(runtime=event["runtime"], packages=event["packages"])
    raise InstallError(
        f"the environment does not work: {last_lines(execution.output)}", execution.output
    )


def ask_once(sandbox: Sandbox, pool: Pool, requirements: Requirements, folder: Path) -> Environment:
    """Like `ask`, with the answer cached in `folder` if that can be written."""
    try:
        return Environment.model_validate_json(cache.read_checked(folder / _NAME) or b"")
    except ValueError:
        pass
    environment = ask(sandbox, pool, requirements)
    cache.write_checked(folder / _NAME, environment.model_dump_json().encode())
    return environment
