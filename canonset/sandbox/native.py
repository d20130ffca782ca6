"""The native sandbox: Linux namespaces, made directly by `guest.jail`."""

import contextlib
import os
import subprocess
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from canonset.errors import MachineError
from canonset.guest import layout
from canonset.guest.protocol import WorkerSettings
from canonset.sandbox.base import Channel, Request, variables, worker_command


class Share(NamedTuple):
    """A path of the host (`source`) that is mounted in the sandbox (at `target`)."""

    source: str
    target: str
    writable: bool = False


@dataclass(frozen=True, eq=False)
class NativeSandbox:
    """A set of mounts, with which each worker gets namespaces of its own."""

    launcher: str  # The host's Python that creates the namespaces.
    guest: Path  # The folder that holds the guest package.
    python: tuple[str, ...]  # The command that starts the worker's Python in the sandbox.
    shares: tuple[Share, ...]
    path: tuple[str, ...] = ()  # More folders for PATH.
    library_path: str = ""
    aliases: tuple[tuple[str, str], ...] = ()  # Host paths, each with its stand-in for messages.
    online: bool = False
    always_cold: bool = False
    renews_itself = True

    def with_network(self) -> "NativeSandbox":
        return replace(self, online=True)

    def sharing(self, *shares: Share) -> "NativeSandbox":
        return replace(self, shares=(*self.shares, *shares))

    def shape(self, request: Request) -> Hashable:
        return request.driver, request.seed

    def launch(self, request: Request, warm: bool) -> Channel:
        settings: WorkerSettings = {
            "isolation": "namespaces",
            "online": self.online,
            "toolchain": [share.target for share in self.shares],
            "warm": request.driver if warm and not self.always_cold else "",
            "variables": self._variables(request.seed),
        }
        return _Process(self._jail(worker_command(list(self.python), settings), request.seed))

    def shows(self, path: str) -> bool:
        real = f"{os.path.realpath(path)}/"
        shared = [os.path.realpath(share.source) for share in self.shares]
        shared += [] if real.startswith(_within(layout.MASKED)) else layout.SYSTEM
        return real.startswith(_within(shared))

    def hide_host(self, text: str) -> str:
        for path, alias in self.aliases:
            text = text.replace(path, alias)
        return text

    def probe(self) -> None:
        """Raise MachineError unless the kernel allows this sandbox."""
        process = self._jail(["/bin/sh", "-c", ":"], seed=0)
        reason = self.hide_host(process.communicate()[1].decode(errors="replace").strip())
        if process.returncode:
            raise MachineError(
                f"the kernel refuses the native sandbox ({reason}). It needs user namespaces: see "
                "the sysctls user.max_user_namespaces, kernel.unprivileged_userns_clone and "
                "kernel.apparmor_restrict_unprivileged_userns. A container usually forbids them"
            )

    def _variables(self, seed: int) -> dict[str, str]:
        extra = {"LD_LIBRARY_PATH": self.library_path} if self.library_path else {}
        return variables(seed, *self.path) | extra

    def _jail(self, program: list[str], seed: int) -> "subprocess.Popen[bytes]":
        command = [self.launcher, "-S", "-E", "-s", "-B", "-m", f"{layout.PACKAGE}.jail"]
        command += ["--network"] if self.online else []
        for share in (Share(str(self.guest), layout.GUEST), *self.shares):
            command += ["--write" if share.writable else "--read", share.source, share.target]
        try:
            return subprocess.Popen(
                [*command, "--", *program],
                cwd=self.guest,
                env=self._variables(seed),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,  # This keeps Ctrl-C and the terminal away from the sandbox.
            )
        except OSError as error:
            raise MachineError(f"cannot start the native sandbox: {error.strerror}") from None


def _within(folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{folder}/" for folder in folders)


class _Process:
    """The channel to a worker that is a child process."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._process = process
        self._input, self._output, self._errors = process.stdin, process.stdout, process.stderr
        with contextlib.suppress(OSError):  # A wider pipe carries a large tree with fewer waits.
            import fcntl  # Windows lacks it, and imports this module too.

            fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, 1 << 18)

    def write(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            view = view[self._input.write(view) :]

    def read(self, size: int) -> bytes:
        return self._output.read(min(size, 1 << 20))

    def kill(self) -> None:
        self._process.kill()  # Its child, process 1, then dies of the parent-death signal.

    def close(self) -> str:
        if self._errors.closed:
            return ""
        self._input.close()
        self.kill()
        self._process.wait()
        os.set_blocking(self._errors.fileno(), False)
        errors = self._errors.read(1 << 16) or b""  # With nothing to read, this gives None.
        self._output.close()
        self._errors.close()
        return errors.decode(errors="replace")
