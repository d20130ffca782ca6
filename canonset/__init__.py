"""Proves, test by test and in a sandbox, that a coding task is sound.

What this module exports is the whole public interface.
"""

from canonset.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from canonset.api import Grader, check, load_task, load_tasks, read_record, verify
    from canonset.errors import CanonsetError
    from canonset.kinds import Task
    from canonset.model.answer import Grade
    from canonset.model.findings import Finding
    from canonset.model.row import Row
    from canonset.operations.episodes.asynchronous import AsyncEpisode
    from canonset.operations.episodes.episode import CommandResult, Episode

__all__ = [
    "AsyncEpisode",
    "CanonsetError",
    "CommandResult",
    "Episode",
    "Finding",
    "Grade",
    "Grader",
    "Row",
    "Task",
    "check",
    "load_task",
    "load_tasks",
    "read_record",
    "verify",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that a command pays only for what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'canonset' has no attribute {name!r}")
    if name == "AsyncEpisode":  # asyncio loads slowly.
        from canonset.operations.episodes.asynchronous import AsyncEpisode

        return AsyncEpisode
    from canonset import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
