"""A pool of workers, which stay warm from one request to the next."""

import logging
import os
import platform
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from canonset.errors import EngineAbsentError, MachineError, SandboxLostError
from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.sandbox.base import Execution, Request, Sandbox
from canonset.sandbox.worker import Worker, key_of

_log = logging.getLogger(__name__)

_LAUNCH_SECONDS = 0.25  # This is roughly how long a new worker takes to start.
_MOST_LOSSES = _MOST_REPAIRS = 2
_ENGINE_SECONDS = 30  # A Docker engine gets this long to restart.


class Pool:
    """Runs requests from any thread, at most `slots` of them at a time."""

    def __init__(self, slots: int, warm: bool = True) -> None:
        self._warm = warm
        self._slots = threading.Semaphore(slots)
        self._most_idle = 4 * slots  # That is enough for two hash seeds in two environments.
        self._changed = threading.Condition()
        self._idle: list[Worker] = []  # The least recently used comes first.
        self._busy: set[Worker] = set()
        self._claimed: Counter[Hashable] = Counter()  # Workers busy or launching, by key.
        self._waited: dict[Hashable, float] = {}
        self._absent_since = 0.0
        self._closed = False

    def run(self, sandbox: Sandbox, request: Request) -> Execution:
        with self._slots:
            return self._run_with_retries(sandbox, request)

    def close(self) -> None:
        """End every worker. Requests that are under way raise MachineError."""
        with self._changed:
            self._closed = True
            idle, self._idle = self._idle, []
            busy = list(self._busy)
            self._changed.notify_all()
        for worker in busy:
            worker.kill()
        for worker in idle:
            worker.close()

    def _run_with_retries(self, sandbox: Sandbox, request: Request) -> Execution:
        """Retry only a run that gave no result. A lost build is final, since it has effects."""
        losses = 0
        while True:
            try:
                execution = self._run(sandbox, request)
            except SandboxLostError as error:
                losses += 1
                if losses > _MOST_LOSSES or sandbox.online:
                    raise
                _log.debug("retry %d of %d: %s", losses, _MOST_LOSSES, error)
                self._drop_idle(sandbox)  # Whatever ended this worker has probably ended them too.
            except EngineAbsentError as error:
                # All requests share one deadline, so thousands of them do not each wait in turn.
                self._absent_since = self._absent_since or time.monotonic()
                if time.monotonic() - self._absent_since > _ENGINE_SECONDS:
                    raise
                _log.debug("retrying shortly: %s", error)
                with self._changed:
                    self._changed.wait_for(lambda: self._closed, timeout=0.5)
            else:
                self._absent_since = 0.0
                return execution

    def _drop_idle(self, sandbox: Sandbox) -> None:
        with self._changed:
            dropped = [worker for worker in self._idle if worker.sandbox is sandbox]
            self._idle = [worker for worker in self._idle if worker not in dropped]
        for worker in dropped:
            worker.close()

    def _run(self, sandbox: Sandbox, request: Request) -> Execution:
        key = key_of(sandbox, request)
        worker = self._claim(key)
        try:
            if not worker:
                _log.debug("launching a worker for %s, hash seed %d", request.driver, request.seed)
                worker = Worker(sandbox, request, self._warm)
            with self._changed:
                self._check_open()
                self._busy.add(worker)
            return worker.run(request)
        finally:
            self._release(key, worker, keep=self._warm and not sandbox.online)

    def _claim(self, key: Hashable) -> Worker | None:
        """Return an idle worker, or None if the caller should launch one.

        A busy worker may be free long before a new one is warm, so callers first wait for it.
        They stop waiting once their waits add up to the time that a launch takes.
        """
        with self._changed:
            while True:
                self._check_open()
                idle = [worker for worker in self._idle if worker.key == key]
                patience = _LAUNCH_SECONDS - self._waited.get(key, 0)
                if idle or not self._claimed[key] or patience <= 0 or not self._warm:
                    break
                since = time.monotonic()
                self._changed.wait(patience)
                self._waited[key] = self._waited.get(key, 0) + time.monotonic() - since
            self._claimed[key] += 1
            if not idle:
                return None
            worker = idle[-1]
            self._idle.remove(worker)
            return worker

    def _release(self, key: Hashable, worker: Worker | None, keep: bool) -> None:
        with self._changed:
            self._claimed -= Counter([key])
            if worker:
                self._busy.discard(worker)
                if keep and worker.reusable and not self._closed:
                    self._idle.append(worker)
                    worker = self._idle.pop(0) if len(self._idle) > self._most_idle else None
            self._changed.notify_all()
        if worker:
            if not self._claimed[worker.key]:
                self._waited.pop(worker.key, None)
            worker.close()

    def _check_open(self) -> None:
        if self._closed:
            raise MachineError("the run was stopped")


class Provision(NamedTuple):
    """A sandbox as its provider made it."""

    sandbox: Sandbox
    environment: Environment
    # Whether what it was made from is unchanged. The argument asks for a slower, surer check.
    is_intact: Callable[[bool], bool]


class Supply:
    """Holds the provision for one environment, for as long as the command runs.

    It does not keep the means to make another, since those may include a task's whole tree.
    """

    def __init__(self, first: Provision) -> None:
        self.current, self._lock = first, threading.Lock()

    def renew(self, damaged: Provision, provide: Callable[[], Provision]) -> None:
        with self._lock:
            if self.current is damaged:
                _log.debug("the environment has changed in the cache, so it is prepared again")
                self.current = provide()


@dataclass(frozen=True)
class PreparedSandbox:
    """A sandbox that meets a task's requirements, with the pool of workers that serves it."""

    supply: Supply
    provide: Callable[[], Provision]  # It makes the environment again, if that is damaged.
    pool: Pool
    cold: bool = False  # Whether each run must start a new Python interpreter.
    owner: str = ""

    @property
    def sandbox(self) -> Sandbox:
        return self.supply.current.sandbox

    @property
    def environment(self) -> Environment:
        return self.supply.current.environment

    def run(self, request: Request) -> Execution:
        execution = self._run_intact(replace(request, owner=self.owner))
        if reason := self._why_cold(request, execution):
            _log.debug("a %s run was cold: %s", request.driver, reason)
        return execution

    def intact(self) -> Sandbox:
        """The sandbox, made again first if its environment has changed in the cache."""
        if not (provision := self.supply.current).is_intact(False):
            self.supply.renew(provision, self.provide)
        return self.sandbox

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

    def _run_intact(self, request: Request) -> Execution:
        """A run counts only if its environment is still whole when it ends."""
        for _ in range(1 + _MOST_REPAIRS):
            provision = self.supply.current
            try:
                execution = self.pool.run(provision.sandbox, request)
                if provision.is_intact(False):
                    return execution
            except MachineError:
                if provision.is_intact(True):
                    raise
            self.supply.renew(provision, self.provide)
        raise MachineError(
            "another program keeps changing canonset's cache. Set CANONSET_CACHE to another folder"
        )

    def _why_cold(self, request: Request, execution: Execution) -> str:
        if request.cold:
            return "--cold was given"
        if self.sandbox.always_cold:
            return "the task has packages, setup commands or an image of its own"
        shadowed = execution.events and execution.events[0].get("shadowed")
        return f"the worker has imported {shadowed}, and the task has its own" if shadowed else ""
