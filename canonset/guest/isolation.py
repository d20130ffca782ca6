"""The interface that keeps one run from affecting the next."""

from __future__ import annotations

import os
import signal
from typing import ContextManager, Protocol

from .protocol import RunLimits, WorkerRequest


class Isolation(Protocol):
    """The steps of a run that differ between sandboxes."""

    def fork(self) -> int:
        """Make the process that will watch the next run."""

    def enter(self) -> None:
        """Set up that process, before it reads the request."""

    def prepare(self, request: WorkerRequest) -> None:
        """Provide the empty writable folders, and the pipe for events."""

    def as_task(self) -> ContextManager[None]:
        """Act on files with the rights of the task's user."""

    def restrict(self) -> None:
        """Take now, for all later forks, those steps of `confine` that a monitor can live with."""

    def confine(self, limits: RunLimits) -> None:
        """Give up every privilege. This is called in the task's process."""

    def clean(self) -> bool:
        """Undo what a run did. Return False if anything remains, so that the worker exits."""

    def processes(self) -> list[str]:
        """List the ids of the run's processes."""
        ours = {"1", str(os.getpid())}
        return [name for name in os.listdir("/proc") if name.isdigit() and name not in ours]

    def kill_processes(self) -> None:
        """Kill the run's processes. In the worker's own pid namespace, this reaches no others."""
        os.kill(-1, signal.SIGKILL)
