"""Inspect's sandbox interface, with one episode for each sample."""

import asyncio
import errno
import os
from typing import Any, Literal, NamedTuple, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUserUnsupportedError,
    sandboxenv,
)
from pydantic import BaseModel

import canonset

NAME = "canonset"
TASK_KEY, DIGEST_KEY = "canonset_task", "canonset_digest"  # in a sample's metadata

_CANNOT_RUN = 126


class SandboxConfig(BaseModel, frozen=True):
    """Where the tasks are, and the arguments of their `Grader`. Inspect writes it in its log."""

    path: str
    sandbox: str | None = None
    record: str | None = None
    jobs: int | None = None


class _OpenSet(NamedTuple):
    """What the samples of one data set share."""

    tasks: "dict[str, canonset.Task]"
    grader: "canonset.Grader"


_open_sets: dict[SandboxConfig, _OpenSet] = {}


@sandboxenv(name=NAME)
class CanonsetSandbox(SandboxEnvironment):
    """The sandbox of one sample. A fault of the machine is raised, and so fails the sample."""

    def __init__(self, episode: "canonset.AsyncEpisode") -> None:
        super().__init__()
        self.episode = episode

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return SandboxConfig(**config)

    @classmethod
    async def task_init(cls, task_name: str, config: SandboxEnvironmentConfigType | None) -> None:
        if (own := _checked(config)) not in _open_sets:
            tasks = await asyncio.to_thread(_tasks_at, own.path)
            grader = canonset.Grader(sandbox=own.sandbox, jobs=own.jobs, record=own.record)
            _open_sets[own] = _OpenSet(tasks, grader)

    @classmethod
    async def task_cleanup(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, cleanup: bool
    ) -> None:
        """No episode can outlive this process, so they are closed whatever `cleanup` says."""
        if opened := _open_sets.pop(_checked(config), None):
            await asyncio.to_thread(opened.grader.close)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        own = _checked(config)
        tasks, grader = _open_sets[own]
        name = metadata.get(TASK_KEY, "")
        if name not in tasks or tasks[name].digest != metadata.get(DIGEST_KEY):
            raise canonset.CanonsetError(
                f'{own.path}: the task "{name}" is gone or has changed since its sample was made. '
                "Make the data set again, and keep each sample's metadata"
            )
        return {"default": cls(await grader.episode(tasks[name]).__aenter__())}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await environment.as_type(CanonsetSandbox).episode.close()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        """With no timeout, a command gets the task's `run_seconds`. It is never run twice."""
        _refuse_other(user)
        most = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        done = await self.episode.exec(
            cmd, cwd=cwd, env=env, input=input, timeout=timeout, max_output=most
        )
        if done.timed_out:
            output = done.stdout + done.stderr
            raise SandboxTimeoutError("the command timed out", output, reason="command")
        denied = os.strerror(errno.EACCES)
        if (done.exit_code, done.stderr) == (_CANNOT_RUN, f"{cmd[0]}: {denied}\n"):
            raise PermissionError(errno.EACCES, denied, cmd[0])
        note = f"\n[a process was killed for exceeding {done.limit}]\n" if done.limit else ""
        return ExecResult(done.exit_code == 0, done.exit_code, done.stdout, done.stderr + note)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        _refuse_other(user)
        await self.episode.write(file, contents)

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        _refuse_other(user)
        data = await self.episode.read(file)
        if len(data) > SandboxEnvironmentLimits.MAX_READ_FILE_SIZE:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        return data.decode() if text else data


def _tasks_at(path: str) -> "dict[str, canonset.Task]":
    return {task.id: task for task in canonset.load_tasks(path)}


def _checked(config: SandboxEnvironmentConfigType | None) -> SandboxConfig:
    if not isinstance(config, SandboxConfig):
        raise canonset.CanonsetError(
            f'the sandbox "{NAME}" works only for its own samples. '
            "Make them with canonset.adapters.inspect.dataset(PATH)"
        )
    return config


def _refuse_other(user: str | None) -> None:
    if user is not None:
        raise SandboxUserUnsupportedError(f'an episode has one user, and cannot act as "{user}"')
