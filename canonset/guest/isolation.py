"""What keeps one run apart from the next."""

from __future__ import annotations

from typing import ContextManager, Protocol

from .wire import Header


class Isolation(Protocol):
    def fork(self) -> int:
        """Make the process that will watch the next run."""

    def enter(self) -> None:
        """Called in that process, ahead of the request."""

    def prepare(self, request: Header) -> None:
        """Provide the empty writable folders."""

    def as_task(self) -> ContextManager[None]:
        """Act on files with the rights of the task's user."""

    def confine(self, limits: Header) -> None:
        """Called in the task's process: give up every privilege."""

    def clean(self) -> bool:
        """Undo what a run did. False if something remains, and the worker must go."""
