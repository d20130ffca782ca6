"""What the rest of canonset holds in order to run a task's code."""

import logging
import os
import platform
from dataclasses import dataclass, replace

from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Execution, Request, Sandbox
from canonset.sandbox.pool import Pool

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PreparedSandbox:
    """A sandbox that meets a task's requirements, with the pool of workers that serves it."""

    sandbox: Sandbox
    pool: Pool
    environment: Environment
    cold: bool = False  # Whether each run must start a new Python interpreter.
    owner: str = ""

    def run(self, request: Request) -> Execution:
        execution = self.pool.run(self.sandbox, replace(request, owner=self.owner))
        if reason := self._why_cold(request, execution):
            _log.debug("a %s run was cold: %s", request.driver, reason)
        return execution

    def for_one_answer(self) -> "PreparedSandbox":
        """A copy whose runs never share a container with those of another answer."""
        return replace(self, owner=os.urandom(8).hex())

    def toolchain_of(self, program: str) -> str:
        """A cache key that changes with the program's version, the sandbox and the processor."""
        own = [name for name in self.environment.packages if name.partition(" ")[0] == program]
        return f"{self.environment.sandbox} {own} {platform.machine()}"

    def as_used(self, limits: Limits) -> Environment:
        """The environment as a row records it. Any run that sees more than loopback is refused."""
        return self.environment.model_copy(update={"network": "loopback", "limits": limits})

    def _why_cold(self, request: Request, execution: Execution) -> str:
        if request.cold:
            return "--cold was given"
        if self.sandbox.always_cold:
            return "the task has packages, setup commands or an image of its own"
        shadowed = execution.events and execution.events[0].get("shadowed")
        return f"the worker has imported {shadowed}, and the task has its own" if shadowed else ""
