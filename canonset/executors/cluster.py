"""The executor for a Dask cluster. A task travels with its files, so no disk need be shared."""

import contextlib
import logging
import os
import pickle
import re
import threading
import warnings
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from canonset.environments.base import Say
from canonset.errors import InputError, MachineError, StoppedError
from canonset.executors import remote
from canonset.runtime import Runtime, providers

try:
    from distributed import Client, KilledWorker, Security
except ImportError:
    raise InputError(
        '--scheduler needs Dask. In canonset\'s clone, run: pip install ".[cluster]"'
    ) from None

_log = logging.getLogger(__name__)

_R = TypeVar("_R")

_CONNECT_SECONDS = 15
_POLL_SECONDS = 2.0
_KILLED = "several workers were lost while they ran this. Give them more memory"


@dataclass
class _DaskWorker:
    """What we know of one worker. `warm` holds the `near` values of the calls it has had."""

    threads: int
    calls: int = 0
    warm: set[Hashable] = field(default_factory=set)

    @property
    def load(self) -> float:
        """A load of 1 means that each thread has a call, and that one more call is waiting."""
        return self.calls / (self.threads + 1)


class Cluster(contextlib.AbstractContextManager["Cluster"]):
    """Sends each call to one of a Dask scheduler's workers. Use it in a `with` statement."""

    def __init__(self, address: str, sandbox: str | None, cold: bool, say: Say) -> None:
        self.say = say
        self._session = remote.Session(os.urandom(8).hex(), providers.requested(sandbox), cold)
        self._workers: dict[str, _DaskWorker] = {}
        self._refused: set[str] = set()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._client = _connect(address)
        try:
            self._refresh_workers()
            if self._refused and not self._workers:
                raise MachineError(f"no worker has canonset {remote.version()}. Install it there")
        except BaseException:
            self._client.close()
            raise
        if not self._workers:
            say("Waiting for a worker")
        threading.Thread(target=self._watch_workers, daemon=True).start()

    def width(self) -> int:
        with self._changed:
            return sum(worker.threads + 1 for worker in self._workers.values()) or 1

    def call(self, work: Callable[[Runtime], _R], near: Hashable = None) -> _R:
        packed = pickle.dumps(work)
        try:
            while (reply := self._send(packed, near)) is None:
                _log.debug("retrying a call that Dask moved to a worker of another version")
        except KilledWorker:
            # Each operation has its own result for a task that could not be judged. To get that
            # result, the work is done here, on a runtime that refuses it a sandbox.
            with Runtime(1) as runtime:
                runtime.sandboxes.refusal = _KILLED
                return work(runtime)
        result, error = pickle.loads(reply)
        if error:
            raise error
        return cast(_R, result)

    def __exit__(self, *_: object) -> None:
        self._close()
        with contextlib.suppress(Exception):  # Workers also end an idle session by themselves.
            options = {"workers": list(self._workers), "on_error": "ignore", "callback_timeout": 5}
            self._client.run(remote.finish, self._session, **options)
        self._client.close(timeout=5)

    def _close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()

    def _send(self, work: bytes, near: Hashable) -> bytes | None:
        address, worker = self._choose(near)
        try:
            # If that worker is lost, Dask gives the call to another.
            place = {"workers": [address], "allow_other_workers": True}
            arguments = remote.version(), self._session, work
            future = self._client.submit(remote.attend, *arguments, pure=False, **place)
            return cast(bytes | None, future.result())
        except KilledWorker:
            raise
        except (Exception, CancelledError) as error:
            if self._client.status != "running" or isinstance(error, CancelledError | OSError):
                raise _lost() from None
            if isinstance(error, ImportError) and (error.name or "").startswith("canonset"):
                return None
            raise
        finally:
            with self._changed:
                worker.calls -= 1

    def _choose(self, near: Hashable) -> tuple[str, _DaskWorker]:
        """Pick the least busy worker, preferring one that is warm for `near` and not overloaded."""
        with self._changed:
            self._changed.wait_for(lambda: self._workers or self._closed.is_set())
            if self._closed.is_set():
                raise _lost()

            def cost(address: str) -> tuple[bool, float]:
                worker = self._workers[address]
                return not (near in worker.warm and worker.load < 1.5), worker.load

            address = min(self._workers, key=cost)
            worker = self._workers[address]
            worker.calls += 1
            worker.warm.add(near)
            return address, worker

    def _watch_workers(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            try:
                self._refresh_workers()
            except Exception:
                if self._client.status != "running":
                    self._close()

    def _refresh_workers(self) -> None:
        threads: dict[str, int] = self._client.nthreads()
        new = list(threads.keys() - self._workers.keys() - self._refused)
        ours, ask = remote.version(), _version_query()
        versions = self._client.run(ask, workers=new, on_error="ignore") if new else {}
        with self._changed:
            for address in self._workers.keys() - threads.keys():
                del self._workers[address]
                self.say(f"Lost the worker {address}; {len(self._workers)} left")
            for address, theirs in versions.items():
                if theirs == ours:
                    self._workers[address] = _DaskWorker(threads[address])
                else:
                    self._refused.add(address)
                    self.say(f"Refused the worker {address}: it has {theirs}, not {ours}")
            self._changed.notify_all()


def _version_query() -> Callable[[], str]:
    """Dask sends a nested function's code, so this one also runs where canonset is missing."""

    def their_version() -> str:
        try:
            from canonset.executors.remote import version
        except ImportError:
            return "no canonset that can join"
        return version()

    return their_version


def _connect(address: str) -> Any:
    # These libraries log a traceback for each failure that canonset already reports in one line.
    for logger in map(logging.getLogger, ("distributed", "dask", "tornado", "asyncio")):
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    warnings.filterwarnings("ignore", module="distributed")
    security = _security(address)
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, security=security)
    except OSError as error:
        cause = str(error.__cause__ or error).rpartition(">: ")[2]
        raise MachineError(f"cannot reach a scheduler at {address}: {cause}") from None


def _security(address: str) -> Any:
    """Check the address and the TLS settings first: a client that fails on them hangs at exit."""
    settings = "DASK_DISTRIBUTED__COMM__TLS__CA_FILE and DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT"
    match = re.fullmatch(r"(?:(tcp|tls)://)?(?:[\w.-]+|\[[\w:]+\]):([0-9]{1,5})", address)
    if not match or int(match[2]) > 65535:  # A higher port would wrap around to another.
        raise InputError(f'--scheduler must be tcp://HOST:PORT or tls://HOST:PORT, not "{address}"')
    try:
        security = Security()
        has_keys = security.get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use the files that {settings} name: {error}") from None
    if match[1] == "tls" and not has_keys:
        raise InputError(f"for {address}, set {settings}")
    if match[1] != "tls" and security.require_encryption:
        raise InputError(
            "Dask's settings require encryption, so the address must begin with tls://"
        )
    return security


def _lost() -> StoppedError:
    return StoppedError("the scheduler is gone. What was finished is saved")
