"""The Docker sandbox. Files and results travel over the attached streams, never a bind mount."""

import contextlib
import os
import socket
import struct
import time
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.types import Healthcheck, LogConfig
from urllib3.exceptions import HTTPError

from canonset import process_tag
from canonset.errors import EngineAbsentError, MachineError
from canonset.guest import layout, wire
from canonset.guest.protocol import WorkerSettings
from canonset.sandbox.base import Channel, Request, variables, worker_command

LABEL = "canonset.worker"

# Only the worker has these. It needs them to change user, end a run's processes and wipe its files.
_CAPABILITIES = ["SETUID", "SETGID", "KILL", "CHOWN", "DAC_OVERRIDE", "FOWNER"]
_MOUNTS = ("/tmp", layout.SHARED_MEMORY)  # The other writable folders are links into /tmp.
_SUPERVISOR_MB, _SUPERVISOR_PROCESSES = 256, 2
_FRAME = struct.Struct(">BxxxI")  # The engine puts a stream number and a length before each chunk.
_STANDARD_ERROR = 2


@contextlib.contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """Turn the client's errors into ours. `doing` completes the sentence "Docker could not"."""
    try:
        yield
    except APIError as error:
        raise MachineError(f"Docker could not {doing}: {error.explanation}") from None
    except (DockerException, OSError, HTTPError) as error:  # The last is from a broken stream.
        raise EngineAbsentError(
            f"Docker could not {doing}: no engine answers ({type(error).__name__}). "
            "Start Docker, or set DOCKER_HOST"
        ) from None


def build_network() -> str:
    return os.environ.get("CANONSET_BUILD_NETWORK") or "default"


def connect() -> docker.APIClient:
    with engine_errors("be reached"):
        try:
            engine = docker.from_env(max_pool_size=64).api
        except ValueError as error:
            raise MachineError(f"cannot use DOCKER_HOST: {error}. Correct it") from None
        _remove_orphans(engine)
        return engine


def labels() -> dict[str, str]:
    return {LABEL: process_tag.this_process()}


def _remove_orphans(engine: docker.APIClient) -> None:
    """Remove the containers that a killed canonset had created but not yet started.

    A started container needs no such help, since it exits when its input closes.
    """
    for container in engine.containers(all=True, filters={"label": LABEL}):
        is_forgotten = container["State"] != "running" and container["Created"] < time.time() - 3600
        if is_forgotten or process_tag.is_gone(container["Labels"][LABEL]):
            with contextlib.suppress(APIError):  # The engine is already removing it.
                engine.remove_container(container["Id"], v=True, force=True)


@dataclass(frozen=True, eq=False)
class DockerSandbox:
    """An image, from which each worker gets a container of its own."""

    engine: docker.APIClient
    image_id: str
    python: tuple[str, ...]  # The command that starts the worker's Python.
    always_cold: bool = False
    inherited: Mapping[str, str] = field(default_factory=dict)  # A task's own image sets these.
    online: bool = False
    renews_itself = False

    def with_network(self) -> "DockerSandbox":
        return replace(self, online=True)

    def shape(self, request: Request) -> Hashable:
        limits = request.limits
        sizes = limits.memory_mb, limits.processes, limits.disk_mb
        return request.owner, request.driver, request.seed, sizes

    def launch(self, request: Request, warm: bool) -> Channel:
        settings: WorkerSettings = {
            "isolation": "container",
            "warm": request.driver if warm and not self.always_cold else "",
            "variables": self._variables(request.seed),
        }
        config = self.engine.create_container_config(
            self.image_id,
            command=[],
            entrypoint=worker_command(list(self.python), settings),
            user="0",
            hostname=layout.USER,
            working_dir=layout.GUEST,
            environment=self._variables(request.seed),
            labels=labels(),
            stop_timeout=0,  # Process 1 ignores SIGTERM, so there is no point in waiting.
            healthcheck=Healthcheck(test=["NONE"]),
            # The engine closes an attached container's input when canonset exits or is killed.
            stdin_open=True,
            detach=False,
            host_config=self._host_config(request),
        )
        with engine_errors("start a container"):
            return _Container(self.engine, self.engine.create_container_from_config(config)["Id"])

    def shows(self, path: str) -> bool:
        return False

    def hide_host(self, text: str) -> str:
        return text

    def _variables(self, seed: int) -> dict[str, str]:
        folders = filter(None, self.inherited.get("PATH", "").split(":"))
        return {**self.inherited, **variables(seed, *folders)}

    def _host_config(self, request: Request) -> Any:
        limits = request.limits
        folder = f"rw,exec,nosuid,nodev,size={limits.disk_mb}m,mode=1777"
        folder += f",nr_inodes={limits.disk_mb * layout.FILES_PER_MB}"
        # The cgroup also counts files in tmpfs, so this cap is loose. The guest enforces the limit.
        memory = limits.memory_mb + len(_MOUNTS) * limits.disk_mb + _SUPERVISOR_MB
        return self.engine.create_host_config(
            network_mode=build_network() if self.online else "none",
            extra_hosts={layout.USER: "127.0.0.1"},
            ipc_mode="private",
            read_only=True,
            tmpfs={**dict.fromkeys(_MOUNTS, folder), layout.RUN: "size=4k,mode=755"},
            cap_drop=["ALL"],
            cap_add=_CAPABILITIES,
            security_opt=["no-new-privileges"],
            mem_limit=f"{memory}m",
            memswap_limit=f"{memory}m",
            pids_limit=limits.processes + _SUPERVISOR_PROCESSES,
            init=False,
            auto_remove=True,
            log_config=LogConfig(type="none"),
            runtime=os.environ.get("CANONSET_DOCKER_RUNTIME") or None,
        )


class _Container:
    """The channel to a worker in a container."""

    def __init__(self, engine: docker.APIClient, name: str) -> None:
        self._engine, self._name = engine, name
        self._errors = b""
        self._left = 0  # The unread bytes of the current chunk of standard output.
        try:
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            self._stream: Any = engine.attach_socket(name, params=streams)
            self._socket: Any = getattr(self._stream, "_sock", self._stream)
            self._socket.settimeout(None)
            engine.start(name)
        except BaseException:
            self._remove()
            raise

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def read(self, size: int) -> bytes:
        while not self._left:
            stream, length = _FRAME.unpack(wire.read_exactly(self._socket.recv, _FRAME.size))
            if stream == _STANDARD_ERROR:
                self._errors = (self._errors + wire.read_exactly(self._socket.recv, length))[-4096:]
            else:
                self._left = length
        data: bytes = self._socket.recv(min(size, self._left))
        self._left -= len(data)
        return data

    def kill(self) -> None:
        self._hang_up()
        self._remove()

    def close(self) -> str:
        # The worker exits when its input closes, and the engine then removes the container.
        self._hang_up()
        self._stream.close()
        self._socket.close()
        return self._errors.decode(errors="replace")

    def _hang_up(self) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _remove(self) -> None:
        with contextlib.suppress(DockerException, OSError):
            self._engine.remove_container(self._name, force=True)
