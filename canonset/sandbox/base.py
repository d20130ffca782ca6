"""The interface of a sandbox: it launches workers, which turn requests into executions."""

from __future__ import annotations

import json
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from canonset.guest import layout
from canonset.guest.protocol import WorkerSettings
from canonset.model.tree import Tree

if TYPE_CHECKING:
    from canonset.model.config import Limits

# Forks share a hash seed. The start and the first reference run use one, the second the other.
SEEDS = (1, 2)


@dataclass(frozen=True)
class Request:
    """One run for a worker to do: a driver, its arguments, and the files of the tree."""

    driver: str  # The name of a module in guest.drivers.
    arguments: Mapping[str, Any]
    limits: Limits
    files: Tree = field(default_factory=dict)
    seed: int = SEEDS[0]
    variables: Mapping[str, str] = field(default_factory=dict)
    # A run gets a new Python interpreter if it is `cold`, or if the worker has already imported
    # one of `modules`, which are the names that the task's own files define.
    cold: bool = False
    modules: Collection[str] = ()
    sealed: Collection[str] = ()  # The guest reports any change to these files during the run.
    attachment: bytes = b""  # The driver gets this in a file that is outside the sandbox's disk.
    owner: str = ""  # Requests of different owners never share a container.


@dataclass(frozen=True)
class Execution:
    """What happened in one run, as the guest reports it. The host draws the verdict from it."""

    exit_code: int  # Negative if a signal ended the run.
    limit: str  # The key under [limits] that the run exceeded, if any.
    seconds: float
    events: list[dict[str, Any]]
    output: str
    touched: Collection[str] = ()  # The sealed files that changed.


class Channel(Protocol):
    """A worker's standard input and output."""

    def write(self, data: bytes) -> None: ...

    def read(self, size: int) -> bytes:
        """Read up to `size` bytes. The result is empty once the worker is gone."""

    def kill(self) -> None:
        """End the worker and all that it started. Any thread may call this."""

    def close(self) -> str:
        """End the worker, free its resources, and return what it wrote to standard error."""


class Sandbox(Protocol):
    """One environment, in one kind of isolation."""

    @property
    def online(self) -> bool:
        """True only while an environment is being built."""

    @property
    def always_cold(self) -> bool: ...

    @property
    def renews_itself(self) -> bool:
        """Whether a worker gives every request a new sandbox, and need not clean up an old one."""

    def with_network(self) -> Sandbox:
        """The same environment, for asking package indexes. No test ever runs in it."""

    def shape(self, request: Request) -> Hashable:
        """Requests of the same shape can use the same worker, one after another."""

    def launch(self, request: Request, warm: bool) -> Channel: ...

    def shows(self, path: str) -> bool:
        """Whether this path of the host can be read inside."""

    def hide_host(self, text: str) -> str:
        """Replace this machine's paths in `text` with neutral ones."""


def worker_command(python: list[str], settings: WorkerSettings) -> list[str]:
    return [*python, "-m", f"{layout.PACKAGE}.worker", json.dumps(settings)]


def variables(seed: int, *folders: str) -> dict[str, str]:
    """A run's whole environment, with `folders` on its PATH."""
    path = dict.fromkeys((*layout.PROGRAMS, *folders, "/usr/local/bin", "/usr/bin", "/bin"))
    return {**layout.VARIABLES, "PATH": ":".join(path), "PYTHONHASHSEED": str(seed)}
