import platform
from dataclasses import dataclass

from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Execution, Job, Sandbox
from canonset.sandbox.pool import Pool


@dataclass(frozen=True)
class Bench:
    """A sandbox that meets a task's needs, ready for its jobs."""

    sandbox: Sandbox
    pool: Pool
    environment: Environment
    cold: bool = False  # Each run needs a Python interpreter of its own.

    def run(self, job: Job) -> Execution:
        return self.pool.run(self.sandbox, job)

    def toolchain_of(self, program: str) -> str:
        """Changes when the program does."""
        own = [name for name in self.environment.packages if name.partition(" ")[0] == program]
        return f"{self.environment.sandbox} {own} {platform.machine()}"

    def as_used(self, limits: Limits) -> Environment:
        """For a row. A worker refuses any run that finds more than loopback."""
        return self.environment.model_copy(update={"network": "loopback", "limits": limits})
