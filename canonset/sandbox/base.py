"""The interface of a sandbox: it launches workers, and a worker turns jobs into executions."""

from __future__ import annotations

import json
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from canonset.guest import layout
from canonset.guest.protocol import WorkerSettings
from canonset.model.tree import Tree

if TYPE_CHECKING:
    from canonset.model.config import Limits

# Forks share a hash seed. The start and the first reference run use one, the second the other.
SEEDS = (1, 2)


class Layer(NamedTuple):
    """Files that several jobs have in common, so a worker may keep them."""

    key: str
    files: Tree


@dataclass(frozen=True)
class Request:
    driver: str  # a module of guest.drivers
    arguments: Mapping[str, Any]
    limits: Limits
    files: Tree = field(default_factory=dict)
    layer: Layer | None = None
    seed: int = SEEDS[0]
    variables: Mapping[str, str] = field(default_factory=dict)
    # Run in a new Python interpreter: always, or if the worker has imported one of `modules`.
    cold: bool = False
    modules: Collection[str] = ()
    sealed: Collection[str] = ()  # files whose change during the run is reported
    owner: str = ""  # Jobs of different owners never share a container.


@dataclass(frozen=True)
class Execution:
    """The facts of one job. All of it comes from the guest, and none of it is a verdict."""

    exit_code: int  # negative for a signal
    limit: str  # the key under [limits] for which it was ended, if any
    seconds: float
    events: list[dict[str, Any]]
    output: str
    touched: Collection[str] = ()  # of the sealed files


class Channel(Protocol):
    """A worker's standard input and output."""

    def write(self, data: bytes) -> None: ...

    def read(self, size: int) -> bytes:
        """Up to `size` bytes; none once the worker is gone."""

    def kill(self) -> None:
        """End the worker and all that it started. Any thread may call this."""

    def close(self) -> str:
        """End it, free what it held, and return what it wrote to standard error."""


class Sandbox(Protocol):
    """One environment, in one kind of isolation."""

    @property
    def online(self) -> bool:
        """True only while an environment is being built."""

    @property
    def keeps_layers(self) -> bool: ...

    @property
    def always_cold(self) -> bool: ...

    def with_network(self) -> Sandbox:
        """The same environment, for asking package indexes. No test ever runs in it."""

    def shape(self, request: Request) -> Hashable:
        """Jobs of the same shape can use the same worker, one after another."""

    def launch(self, request: Request, warm: bool) -> Channel: ...

    def hide_host(self, text: str) -> str:
        """`text` without the paths of this machine."""


def worker_command(python: list[str], settings: WorkerSettings) -> list[str]:
    return [*python, "-m", f"{layout.PACKAGE}.worker", json.dumps(settings)]


def variables(seed: int, *folders: str) -> dict[str, str]:
    """A run's whole environment, with `folders` on its PATH."""
    path = dict.fromkeys((*layout.PROGRAMS, *folders, "/usr/local/bin", "/usr/bin", "/bin"))
    return {**layout.VARIABLES, "PATH": ":".join(path), "PYTHONHASHSEED": str(seed)}
