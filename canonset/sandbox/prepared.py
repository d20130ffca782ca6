import os
import platform
from dataclasses import dataclass, replace

from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Execution, Request, Sandbox
from canonset.sandbox.pool import Pool


@dataclass(frozen=True)
class PreparedSandbox:
    """A sandbox that meets a task's needs, ready for its jobs."""

    sandbox: Sandbox
    pool: Pool
    environment: Environment
    cold: bool = False  # Each run needs a Python interpreter of its own.
    owner: str = ""

    def run(self, request: Request) -> Execution:
        return self.pool.run(
            self.sandbox, replace(request, owner=self.owner) if self.owner else request
        )

    def for_one_answer(self) -> "PreparedSandbox":
        return replace(self, owner=os.urandom(8).hex())

    def toolchain_of(self, program: str) -> str:
        """Changes when the program does."""
        own = [name for name in self.environment.packages if name.partition(" ")[0] == program]
        return f"{self.environment.sandbox} {own} {platform.machine()}"

    def as_used(self, limits: Limits) -> Environment:
        """For a row. A worker refuses any run that finds more than loopback."""
        return self.environment.model_copy(update={"network": "loopback", "limits": limits})
