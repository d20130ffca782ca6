"""What the tasks of one command share while they run."""

import contextlib
import logging
from typing import TYPE_CHECKING, cast

from canonset.environments import description
from canonset.environments.base import Requirements, Say
from canonset.model.config import SandboxName
from canonset.runtime import providers
from canonset.runtime.threads import NestableThreads, OnceCache
from canonset.sandbox.episodes import Connections
from canonset.sandbox.pool import Pool, PreparedSandbox, Provision, Supply

if TYPE_CHECKING:
    from canonset.environments.images import DockerProvider

_log = logging.getLogger(__name__)

_SPARE_WORKERS = 16  # This is enough for a usual group of rollouts.


class Runtime(contextlib.AbstractContextManager["Runtime"]):
    """The sandboxes, workers and threads that run tasks on this machine.

    It is safe to use from many threads. Close it, or use it in a `with` statement.
    """

    def __init__(
        self, jobs: int, sandbox: str | None = None, cold: bool = False, say: Say = lambda _: None
    ) -> None:
        self.jobs, self.say, self.cold = jobs, say, cold
        self._pool = Pool(jobs, warm=not cold)
        self.episodes = Connections(most_spares=max(_SPARE_WORKERS, 4 * jobs))
        self._threads = NestableThreads(jobs)
        self.map = self._threads.map
        self.once = OnceCache().get
        self.sandboxes = providers.Sandboxes(sandbox, self._pool, say)

    def prepare(
        self, requirements: Requirements, preferred: SandboxName = "auto"
    ) -> PreparedSandbox:
        """Return a sandbox that meets the requirements. `preferred` is the task set's setting."""
        name, reason = self.sandboxes.choose(preferred, requirements.has_own_image)

        def provide() -> Provision:
            _log.debug("chose the %s sandbox: %s", name, reason)
            _log.debug("a task needs %s", requirements)
            provision = self.sandboxes.provider(name).prepare(requirements)
            found = provision.environment
            if requirements.tools:
                found = description.with_tools(provision, self._pool, requirements)
            _log.debug("the environment has %s: %s", found.runtime, " ".join(found.packages))
            return provision._replace(environment=found.model_copy(update={"sandbox": name}))

        supply = self.once((name, requirements.key), lambda: Supply(provide()))
        cold = self.cold and requirements.toolchain.forks_runs
        return PreparedSandbox(supply, provide, self._pool, cold)

    def sandbox(self) -> str:
        """The name of the sandbox that an ordinary task gets. Raises MachineError if none works."""
        return self.sandboxes.choose()[0]

    def docker(self) -> "DockerProvider":
        return cast("DockerProvider", self.sandboxes.provider("docker"))

    def close(self) -> None:
        self.episodes.close()
        self._pool.close()
        self._threads.close()

    def __exit__(self, *_: object) -> None:
        self.close()
