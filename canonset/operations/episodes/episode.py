"""The interface through which a program lets an agent work on a task."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from canonset import patches
from canonset.errors import InputError, MachineError
from canonset.guest.output import Output
from canonset.kinds import Task
from canonset.model.answer import Answer, Grade
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import encodable
from canonset.operations.grade.judge import unrun
from canonset.patches import PatchError
from canonset.runtime import Runtime
from canonset.sandbox.episodes import CLOSED, Job

if TYPE_CHECKING:
    from canonset.operations.episodes.asynchronous import AsyncEpisode
    from canonset.operations.episodes.box import Box

Text = str | os.PathLike[str]

KEPT_OUTPUT = 1 << 20
_MOST_NAMED = 5
_LONGEST_TIMEOUT = 365 * 24 * 3600


@dataclass(frozen=True)
class CommandResult:
    """What a command did."""

    exit_code: int  # As in a shell, it is 128 plus the number of a signal that ended the command.
    stdout: str
    stderr: str
    timed_out: bool = False
    truncated: bool = False  # The middle of a stream is missing, and a line there says how much.
    limit: str = ""  # the key under [limits] for which one of its processes was killed


class RunningCommand:
    """A command that has been started, and the output that it has given so far."""

    job: Job

    def __init__(self, max_output: int) -> None:
        head = max_output // 2
        self._streams = {number: Output(head, max_output - head) for number in (1, 2)}

    def add(self, stream: int, data: bytes) -> None:
        self._streams[stream].add(data)

    def result(self) -> CommandResult:
        exit_code, limit = self.job.wait()
        stdout, stderr = (bytes(one).decode(errors="replace") for one in self._streams.values())
        is_cut = limit == "output_mb" or any(one.dropped for one in self._streams.values())
        timed_out = limit == "timeout"
        return CommandResult(
            exit_code, stdout, stderr, timed_out, is_cut, "" if timed_out else limit
        )


class Episode:
    """A sandbox in which an agent works on one task. `Grader.episode` makes it.

    It holds the starting code and the task's environment, and neither the hidden tests nor the
    reference. Any number of threads may share it. It opens at its first use, and must be closed.
    `async with` gives an `AsyncEpisode`.
    """

    def __init__(
        self,
        task: Task,
        runtime: Runtime,
        judge: Callable[[Task, Answer], Grade],
        box: "Box | None" = None,
    ) -> None:
        self.task = task
        self._runtime, self._judge, self._opened = runtime, judge, box
        self._lock = threading.Lock()
        self._is_closed = False

    def __repr__(self) -> str:
        return f"<{'closed ' if self._is_closed else ''}episode of {self.task.id}>"

    def exec(
        self,
        command: str | Sequence[Text],
        *,
        cwd: Text | None = None,
        env: Mapping[str, str] | None = None,
        input: str | bytes | None = None,
        timeout: float | None = None,
        max_output: int = KEPT_OUTPUT,
    ) -> CommandResult:
        """Run a line of shell, or a program with its arguments, and wait until it exits.

        `cwd` is relative to the tree, and `env` adds to the task's variables. After `timeout`
        seconds, by default the task's `run_seconds`, the command is killed with all that it
        started. Of each stream, `max_output` bytes are kept.
        """
        return self._start(command, cwd, env, input, timeout, max_output).result()

    def read(self, path: Text) -> bytes:
        """Read a file in the sandbox. Raises OSError, such as FileNotFoundError."""
        return self._box.read(_word(path, "the path"))

    def write(self, path: Text, content: str | bytes) -> None:
        """Write a file in the sandbox, and make its folder if need be. Raises OSError."""
        self._box.write(_word(path, "the path"), _bytes(content, "the content"))

    def diff(self) -> str:
        """What has changed since the starting code, without caches and build output."""
        box = self._box
        return patches.between(box.start, box.answer().files)

    def grade(self) -> Grade:
        """Judge `diff()` in a fresh sandbox, like any other answer. The episode stays open."""
        try:
            files, left_out = self._box.answer()
            patch = patches.between(self._box.start, files)
        except PatchError as error:
            return unrun(self.task, "patch-error", finding(Code.PATCH_FAILED, str(error)))
        except MachineError as error:
            return unrun(self.task, "error", finding(Code.MACHINE_FAULT, str(error)))
        grade = self._judge(self.task, Answer("patch", patch.encode()))
        if left_out and not grade.resolved:
            grade = grade.model_copy(update={"findings": [*grade.findings, _warning(left_out)]})
        return grade

    def fork(self) -> "Episode":
        """Open another episode with a copy of this one's files. No process is copied."""
        return Episode(self.task, self._runtime, self._judge, self._new_box(self._box))

    def close(self) -> None:
        """End every process of the episode, and discard its files."""
        with self._lock:
            self._is_closed = True
            if self._opened:
                self._opened.close()

    def __enter__(self) -> Self:
        _ = self._box
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> "AsyncEpisode":
        from canonset.operations.episodes.asynchronous import AsyncEpisode  # asyncio loads slowly.

        return await AsyncEpisode(self).__aenter__()

    async def __aexit__(self, *_: object) -> None:
        from canonset.operations.episodes.asynchronous import AsyncEpisode

        await AsyncEpisode(self).close()

    @property
    def _box(self) -> "Box":
        with self._lock:
            if self._is_closed:
                raise InputError(CLOSED)
            self._opened = self._opened or self._new_box()
            return self._opened

    def _new_box(self, original: "Box | None" = None) -> "Box":
        from canonset.operations.episodes.box import Box, Layers  # Grading alone needs none of it.

        return Box(self.task, self._runtime, Layers(), original)

    def _start(
        self,
        command: str | Sequence[Text],
        cwd: Text | None,
        env: Mapping[str, str] | None,
        given: str | bytes | None,
        timeout: float | None,
        max_output: int,
    ) -> RunningCommand:
        if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
            raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        if not isinstance(max_output, int) or max_output < 1:
            raise InputError(f"max_output must be a number of bytes above 0, not {max_output!r}")
        box, running = self._box, RunningCommand(max_output)
        running.job = box.start_command(
            _command(command),
            running.add,
            cwd=_word(cwd or "", "cwd"),
            env={
                _word(k, "a name in env"): _word(v, f"{k} in env") for k, v in (env or {}).items()
            },
            given=_bytes(b"" if given is None else given, "input"),
            seconds=min(timeout or box.limits.run_seconds, _LONGEST_TIMEOUT),
            most_bytes=max(box.limits.output_mb << 20, 2 * max_output),
        )
        return running


def _warning(left_out: Sequence[str]) -> Finding:
    more = f" and {len(left_out) - _MOST_NAMED:,} more" if left_out[_MOST_NAMED:] else ""
    names = encodable(", ".join(left_out[:_MOST_NAMED]))
    why = "A new file is left out if it is ignored, very large, or a link that leaves the tree"
    return finding(Code.FILES_LEFT_OUT, f"the diff lacks {names}{more}. {why}")


def _command(command: object) -> str | list[str]:
    if isinstance(command, str):
        return command
    if not isinstance(command, list | tuple) or not command:
        raise InputError(f"a command is a line of shell or a list of words, not {command!r:.80}")
    return [_word(word, "each word of a command") for word in command]


def _word(value: object, what: str) -> str:
    word = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(word, str):
        raise InputError(f"{what} must be text, not {value!r:.80}")
    return word


def _bytes(value: object, what: str) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="replace")
    if not isinstance(value, bytes | bytearray | memoryview):
        raise InputError(f"{what} must be text or bytes, not {value!r:.80}")
    return bytes(value)
