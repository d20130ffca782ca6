"""What a task needs, and what it gets."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from canonset.errors import MachineError
from canonset.model import tree
from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.model.tree import Tree
from canonset.sandbox.base import Request, Sandbox
from canonset.sandbox.pool import Pool

Say = Callable[[str], None]  # tells the user about slow work

FACTS = "environment.json"
BUILD_LIMITS = Limits(run_seconds=3600, memory_mb=1 << 15, processes=4096, disk_mb=1 << 15)
PIP = "pip==25.0.1"  # for `setup` commands; the last release that runs on Python 3.8


@dataclass(frozen=True)
class Context:
    """The files that `setup` commands or a Dockerfile see. Equal content makes equal contexts."""

    digest: str = ""
    files: Tree = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, files: Tree) -> "Context":
        return cls(tree.digest(files), files)


class Requirements(NamedTuple):
    runtime: Literal["python", "node", "stdio", "shell"]
    python: str = ""
    packages: tuple[str, ...] = ()
    typescript: bool = False
    programs: tuple[str, ...] = ()  # compilers and interpreters, for stdio
    setup: tuple[str, ...] = ()
    image: str = ""
    dockerfile: bytes = b""
    context: Context = Context()

    @property
    def has_own_image(self) -> bool:
        return bool(self.image or self.dockerfile)

    @property
    def key(self) -> "Requirements":
        """Equal to these needs, but light enough to keep."""
        return self._replace(context=Context(self.context.digest))

    def before_setup(self) -> "Requirements":
        """The environment that `setup` starts from, which many tasks can share."""
        wants_pip = self.runtime == "python" and not self.has_own_image
        has_pip = any(re.match(r"pip(?![\w.-])", package) for package in self.packages)
        packages = (*self.packages, PIP) if wants_pip and not has_pip else self.packages
        return self._replace(setup=(), packages=packages)


def describe(sandbox: Sandbox, pool: Pool, requirements: Requirements) -> Environment:
    """Ask a new environment what it holds. This also shows that its test runner starts."""
    wanted = {"runtime": requirements.runtime, "programs": requirements.programs}
    execution = pool.run(sandbox, Request("describe", wanted, Limits()))
    for event in execution.events:
        if event.get("event") == "environment":
            return Environment(runtime=event["runtime"], packages=event["packages"])
    raise MachineError(f"the environment does not work: {last_lines(execution.output)}")


def described(sandbox: Sandbox, pool: Pool, requirements: Requirements, facts: Path) -> Environment:
    """As `describe`, but asking only once."""
    if not (environment := remembered(facts)):
        environment = describe(sandbox, pool, requirements)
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
