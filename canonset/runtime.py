"""Everything that tasks share while they run: sandboxes, environments, workers and threads."""

import math
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast, get_args

from canonset.environments import native
from canonset.environments.base import Requirements, Say
from canonset.errors import InputError, MachineError
from canonset.model.config import SandboxName
from canonset.sandbox.base import Sandbox
from canonset.sandbox.pool import Pool
from canonset.sandbox.prepared import PreparedSandbox

if TYPE_CHECKING:
    import docker

_T = TypeVar("_T")
_R = TypeVar("_R")

_RETRY_SECONDS = 30
_THREAD_NAME = "canonset-run"


class Runtime:
    """Safe to use from many threads. Close it, or use it in a `with` statement."""

    def __init__(
        self,
        jobs: int,
        sandbox: str | None = None,
        cold: bool = False,
        say: Say = lambda _: None,
    ) -> None:
        self.jobs = jobs
        self.chosen = sandbox or os.environ.get("CANONSET_SANDBOX") or None
        if self.chosen not in (None, *get_args(SandboxName)):
            origin = "the sandbox" if sandbox else "CANONSET_SANDBOX"
            raise InputError(f'{origin} must be auto, native or docker, not "{self.chosen}"')
        self._cold = cold
        self.say = say
        self._pool = Pool(jobs, warm=not cold)
        self._threads = ThreadPoolExecutor(jobs, _THREAD_NAME)
        self._lock = threading.Lock()
        self._known: dict[Hashable, Future[Any]] = {}
        self._retry_at: dict[Hashable, float] = {}

    def prepare(
        self, requirements: Requirements, preferred: SandboxName = "auto"
    ) -> PreparedSandbox:
        """A sandbox that meets these needs. The caller's choice of sandbox beats the set's."""
        name = self._for_own_image() if requirements.has_own_image else self.sandbox(preferred)
        return self.once((name, requirements.key), lambda: self._prepare(name, requirements))

    def width(self) -> int:
        return self.jobs + 1  # While one task is read or written up, the others have the cores.

    def call(self, work: Callable[["Runtime"], _R], near: Hashable = None) -> _R:
        return work(self)

    def map(self, work: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
        """Spread one task's runs over the cores. `work` may call this method too."""
        try:
            pending = [(self._threads.submit(work, item), item) for item in items]
        except RuntimeError:
            raise MachineError("the run was stopped") from None
        # If every thread of the pool waited here, none would be left to do the work.
        helps = threading.current_thread().name.startswith(_THREAD_NAME)
        try:
            done = {future: work(item) for future, item in pending if helps and future.cancel()}
            return [done[future] if future in done else future.result() for future, _ in pending]
        finally:
            for future, _ in pending:
                future.cancel()

    def sandbox(self, preferred: SandboxName = "auto") -> str:
        """The sandbox to use, once it is known to work."""
        name = self.chosen or preferred
        if name != "docker":
            try:
                self.once("native", native.probe)
                return "native"
            except MachineError as refusal:
                if name == "native":
                    raise
                try:
                    self.engine()
                except MachineError as absence:
                    raise MachineError(f"no sandbox works here: {refusal}. {absence}") from None
        self.engine()
        return "docker"

    def engine(self) -> "docker.APIClient":
        from canonset.sandbox.docker import connect

        return self.once("docker", connect)

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _for_own_image(self) -> str:
        if self.chosen == "native":
            raise MachineError("the task has an image of its own, so it needs --sandbox docker")
        return "docker"

    def _prepare(self, name: str, requirements: Requirements) -> PreparedSandbox:
        sandbox: Sandbox
        if name == "native":
            sandbox, environment = native.prepare(requirements, self._pool, self.say)
        else:
            from canonset.environments import images

            sandbox, environment = images.prepare(self.engine(), requirements, self._pool, self.say)
        cold = self._cold and requirements.runtime in ("python", "stdio")
        return PreparedSandbox(sandbox, self._pool, environment, cold)

    def once(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """One thread makes it while the others wait. A failure is remembered for a while."""
        mine: Future[_T] = Future()
        with self._lock:
            if self._retry_at.get(key, math.inf) < time.monotonic():
                del self._known[key], self._retry_at[key]
            future = self._known.setdefault(key, mine)
        if future is mine:
            started = time.monotonic()
            try:
                mine.set_result(make())
            except BaseException as error:
                # An index or an engine may come back, but a run must not spend itself on trying.
                now = time.monotonic()
                self._retry_at[key] = now + max(_RETRY_SECONDS, 10 * (now - started))
                mine.set_exception(error)
        if isinstance(failure := future.exception(), MachineError):
            raise MachineError(str(failure))  # A new one, or its traceback would grow each time.
        return cast(_T, future.result())
