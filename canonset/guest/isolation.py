"""What keeps one run apart from the next."""

from __future__ import annotations

from typing import ContextManager, Protocol

from .wire import Header

# The worker's own processes that count against a limit meant for the task's.
OWN_PROCESSES = 2


class Isolation(Protocol):
    def enter(self) -> None:
        """Called in a fresh fork. Returns in the process that will watch the run."""

    def prepare(self, request: Header) -> None:
        """Provide the empty writable folders."""

    def as_task(self) -> ContextManager[None]:
        """Act on files with the rights of the task's user."""

    def confine(self, limits: Header) -> None:
        """Called in the task's process: give up every privilege."""

    def clean(self) -> bool:
        """Undo what a run did. False if something remains, and the worker must go."""
