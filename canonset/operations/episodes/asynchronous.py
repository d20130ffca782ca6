"""An episode for asyncio."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Self, TypeVar

from canonset.model.answer import Grade
from canonset.operations.episodes.episode import KEPT_OUTPUT, CommandResult, Episode, Text

_T = TypeVar("_T")


class AsyncEpisode:
    """An `Episode` whose methods are awaited. To cancel `exec` kills its command."""

    def __init__(self, episode: Episode) -> None:
        self.task = episode.task
        self._episode = episode

    async def exec(
        self,
        command: str | Sequence[Text],
        *,
        cwd: Text | None = None,
        env: Mapping[str, str] | None = None,
        input: str | bytes | None = None,
        timeout: float | None = None,
        max_output: int = KEPT_OUTPUT,
    ) -> CommandResult:
        running = await _in_a_thread(
            lambda: self._episode._start(command, cwd, env, input, timeout, max_output),
            undo=lambda running: running.job.kill(),
        )
        try:
            await asyncio.wrap_future(running.job.ending)
        finally:
            running.job.kill()
        return running.result()

    async def read(self, path: Text) -> bytes:
        return await _in_a_thread(lambda: self._episode.read(path))

    async def write(self, path: Text, content: str | bytes) -> None:
        await _in_a_thread(lambda: self._episode.write(path, content))

    async def diff(self) -> str:
        return await _in_a_thread(self._episode.diff)

    async def grade(self) -> Grade:
        return await _in_a_thread(self._episode.grade)

    async def fork(self) -> "AsyncEpisode":
        return AsyncEpisode(await _in_a_thread(self._episode.fork, undo=Episode.close))

    async def close(self) -> None:
        await _in_a_thread(self._episode.close)

    async def __aenter__(self) -> Self:
        await _in_a_thread(self._episode.__enter__, undo=Episode.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _in_a_thread(work: Callable[[], _T], undo: Callable[[_T], None] | None = None) -> _T:
    """Give the work a thread of its own. In the loop's small pool, episodes would have to queue.

    The work cannot be interrupted. If the caller is cancelled, its result goes to `undo`.
    """
    outcome: Future[_T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    def abandon(done: Future[_T]) -> None:
        with contextlib.suppress(Exception):
            if undo:
                undo(done.result())

    threading.Thread(target=run, name="canonset-call", daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        outcome.add_done_callback(abandon)
        raise
