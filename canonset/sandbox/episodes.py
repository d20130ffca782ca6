"""The host's end of an episode: one worker that stays open, and runs many jobs in one sandbox."""

import contextlib
import itertools
import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import NamedTuple, cast

from canonset.errors import CanonsetError, InputError, MachineError, SandboxLostError
from canonset.guest import wire
from canonset.guest.protocol import EpisodeNews, EpisodeOrder, JobSpec
from canonset.sandbox.base import Channel, Request, Sandbox
from canonset.sandbox.worker import key_of, send

Sink = Callable[[int, bytes], None]  # It takes a stream's number, 1 or 2, and more of its output.

CLOSED = "the episode is closed. Open another with `grader.episode(task)`"

_GRACE_SECONDS = 120  # for a silent worker on a busy machine
_LARGEST_FRAME = 2 << 20


class Ending(NamedTuple):
    """How a job ended."""

    exit_code: int
    limit: str


class Job:
    """A process in an episode. Its output goes to `sink`, on the connection's thread."""

    def __init__(self, connection: "Connection", number: int, sink: Sink) -> None:
        self.sink = sink
        self.ending: Future[Ending] = Future()
        self.fed = threading.Semaphore(0)
        self._connection, self._number = connection, number
        self.ending.set_running_or_notify_cancel()
        self.ending.add_done_callback(lambda _: self.fed.release())

    def wait(self) -> Ending:
        """If the wait is interrupted, the job is killed."""
        try:
            return self.ending.result()
        finally:
            self.kill()

    def feed(self, data: bytes) -> None:
        """Give more input, and wait until it is taken. No data ends the input."""
        if self._order({"order": "feed"}, data):
            self.fed.acquire()

    def resize(self, rows: int, columns: int) -> None:
        self._order({"order": "resize", "size": (rows, columns)})

    def kill(self) -> None:
        self._order({"order": "kill"})

    def _order(self, order: EpisodeOrder, body: bytes = b"") -> bool:
        if is_running := not self.ending.done():
            with contextlib.suppress(CanonsetError):  # Whoever waits for the job is told.
                self._connection.send({**order, "job": self._number}, body)
        return is_running


class Connection:
    """Starts jobs in one open sandbox, from any thread."""

    def __init__(
        self, channel: Channel, sandbox: Sandbox, request: Request, release: "Release"
    ) -> None:
        self._channel, self._sandbox, self._release = channel, sandbox, release
        self._process = os.getpid()
        self._numbers = itertools.count()
        self._jobs: dict[int, Job] = {}
        self._sending = threading.Lock()
        self._closing = threading.Lock()
        self._is_closed = self._is_clean = self._is_released = False
        self._failure = ""

        opened = self._open(request)
        self.modified_at, self.needs_furnishing = opened["modified_at"], opened["needs_furnishing"]
        self._reader = threading.Thread(target=self._read, name="canonset-episode", daemon=True)
        self._reader.start()

    def start(self, spec: JobSpec, given: bytes, sink: Sink) -> Job:
        job = Job(self, number := next(self._numbers), sink)
        self._jobs[number] = job
        try:
            self.send({"order": "start", "job": number, "spec": spec}, given)
        except BaseException:
            self._jobs.pop(number, None)
            raise
        if spec["seconds"]:
            backstop = self._backstop(spec["seconds"])
            job.ending.add_done_callback(lambda _: backstop.cancel())
        return job

    def send(self, order: EpisodeOrder, body: bytes = b"") -> None:
        if os.getpid() != self._process:
            raise InputError("an episode works only in the process that opened it. Open one here")
        with self._sending:
            if self._is_closed or self._failure:
                raise self._error()
            self._is_closed = order["order"] == "close"
            try:
                self._channel.write(wire.frame(order, len(body)) + body)
            except OSError:
                raise self._error() from None
            except BaseException:  # After half a frame, the worker would understand nothing more.
                self._channel.kill()
                raise

    def close(self) -> None:
        """Return once every process of the episode is gone. In a fork, this does nothing."""
        if os.getpid() != self._process:
            return
        with self._closing:
            if self._is_released:
                return
            backstop = self._backstop(0)
            try:
                with contextlib.suppress(CanonsetError):
                    self.send({"order": "close"})
                self._reader.join()
            finally:
                backstop.cancel()
                self._is_closed = self._is_released = True
                self._release(self, self._channel, self._is_clean)

    def _open(self, request: Request) -> EpisodeNews:
        backstop = self._backstop(0)
        try:
            send(request, self._channel, self._sandbox)
            opened = self._next_news()[0]
        except (OSError, EOFError, ValueError):
            reason = self._sandbox.hide_host(self._channel.close().strip()[-2000:])
            raise SandboxLostError(
                f"the sandbox stopped: {reason or 'it gave no reason'}"
            ) from None
        finally:
            backstop.cancel()
        if not opened["fits"]:
            raise InputError("the starting code does not fit in the task's disk_mb. Raise that")
        return opened

    def _next_news(self) -> tuple[EpisodeNews, bytes]:
        header, size = wire.read_header(self._channel.read, _LARGEST_FRAME)
        return cast(EpisodeNews, header), wire.read_exactly(self._channel.read, size)

    def _read(self) -> None:
        try:
            while (frame := self._next_news())[0]["news"] != "closed":
                self._deliver(*frame)
            self._is_clean = True
        except (OSError, EOFError, ValueError, KeyError):
            self._channel.kill()  # This also frees a thread that is stuck in `send`.
        finally:
            with self._sending:
                self._failure = "the episode's sandbox has stopped, and its files are lost"
                unfinished = list(self._jobs.values())
            for job in unfinished:
                job.ending.set_exception(self._error())

    def _deliver(self, news: EpisodeNews, body: bytes) -> None:
        job = self._jobs[news["job"]]
        if news["news"] == "output":
            job.sink(news["stream"], body)
        elif news["news"] == "fed":
            job.fed.release()
        else:
            del self._jobs[news["job"]]
            job.ending.set_result(Ending(int(news["exit_code"]), str(news["limit"])))

    def _error(self) -> CanonsetError:
        if self._is_closed:
            return InputError(CLOSED)
        return MachineError(self._failure or "the episode's sandbox has stopped")

    def _backstop(self, seconds: float) -> threading.Timer:
        """Start a timer that ends a worker that has gone silent. The guest enforces the limits."""
        timer = threading.Timer(seconds + _GRACE_SECONDS, self._channel.kill)
        timer.daemon = True
        timer.start()
        return timer


Release = Callable[[Connection, Channel, bool], None]


class Connections:
    """The open episodes of one runtime. They take none of the slots that runs of tests share.

    A native worker makes new namespaces for each request, so it is kept for a later episode.
    """

    def __init__(self, most_spares: int) -> None:
        self._most_spares = most_spares
        self._lock = threading.Lock()
        self._open: dict[Connection, Hashable] = {}  # each with the key of its worker
        self._spares: list[tuple[Hashable, Channel]] = []  # The least recently used comes first.
        self._is_closed = False

    def open(self, sandbox: Sandbox, request: Request) -> Connection:
        key = key_of(sandbox, request) if sandbox.renews_itself else None
        while spare := self._take(key):
            with contextlib.suppress(SandboxLostError):  # Something has ended it meanwhile.
                return self._connect(spare, key, sandbox, request)
        return self._connect(sandbox.launch(request, True), key, sandbox, request)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            connections, spares, self._spares = list(self._open), self._spares, []
        for connection in connections:
            connection.close()
        for _, channel in spares:
            channel.close()

    def _take(self, key: Hashable) -> Channel | None:
        with self._lock:
            self._check_open()
            spare = next((one for one in reversed(self._spares) if one[0] == key), None)
            if spare:
                self._spares.remove(spare)
            return spare[1] if spare else None

    def _connect(
        self, channel: Channel, key: Hashable, sandbox: Sandbox, request: Request
    ) -> Connection:
        try:
            connection = Connection(channel, sandbox, request, self._release)
            with self._lock:
                self._check_open()
                self._open[connection] = key
        except BaseException:
            _end(channel)
            raise
        return connection

    def _release(self, connection: Connection, channel: Channel, is_clean: bool) -> None:
        unwanted = [channel]
        with self._lock:
            if (key := self._open.pop(connection)) and is_clean and not self._is_closed:
                self._spares.append((key, channel))
                unwanted = [self._spares.pop(0)[1] for _ in self._spares[self._most_spares :]]
        for one in unwanted:
            _end(one)

    def _check_open(self) -> None:
        if self._is_closed:
            raise InputError("the grader is closed. Make another with `canonset.Grader()`")


def _end(channel: Channel) -> None:
    channel.kill()  # Closing alone would leave a container for the engine to remove in its time.
    channel.close()
