"""Compiles each Go package's tests into a program, and runs that until all have had their turn."""

from __future__ import annotations

import contextlib
import json
import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from typing import IO

from ..events import Events
from ..ordering import arranged
from ..protocol import DriverRequest, JsonObject
from .go_hooks import overlay_flag
from .go_reporter import PackageReporter

# A task's own image has no launcher to set these.
_OFFLINE = {"GOPROXY": "off", "GOTOOLCHAIN": "local"}
_CRASHES = (b"panic: ", b"fatal error: ")
_ONLY_CONTEXT = re.compile(r"#|FAIL\b|go: downloading|\s*$")


def drive(request: DriverRequest, events: Events) -> int:
    arguments, has_failed = request["arguments"], False
    os.environ.update(_OFFLINE)
    scratch = tempfile.mkdtemp(prefix="go-")
    program = f"{scratch}/package.test"
    build = ["go", "test", "-c", "-vet=off", "-ldflags=-s -w", overlay_flag(scratch), "-o", program]
    settled = set(arguments["settled"])
    packages = [package for package in arguments["packages"] if package["id"] not in settled]
    for package in arranged(packages, arguments["order"], lambda package: str(package["id"])):
        name = package["id"]
        events.send("open", allow=request["limits"]["run_seconds"], id=name, group=True)
        reporter = PackageReporter(package, request, events)
        if error := _compile(build, package):
            reporter.close_package("error", "import", error)
        elif os.path.exists(program):
            while _run(program, package["folder"], reporter):
                pass
            os.unlink(program)
        else:  # Build constraints leave it without tests.
            reporter.close_package("pass")
        has_failed |= reporter.has_failed
        events.send("exit", id=name, exit_code=0)
        if has_failed and arguments["fail_fast"]:
            break
    events.send("end")
    return int(has_failed)


def _compile(command: list[str], package: JsonObject) -> str:
    """Build the package's test program, and return the first error if that fails."""
    variables = {**os.environ, "GOWORK": "" if package["in_workspace"] else "off"}

    def run(words: list[str]) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(words, cwd=package["folder"], env=variables, capture_output=True)

    built = run(command)
    if not built.returncode:
        return ""
    listed = run(["go", "list", "-e", "-json"])
    if not listed.returncode and _is_excluded(json.loads(listed.stdout or "{}")):
        return ""
    output = (built.stderr + built.stdout).decode(errors="replace")
    print(output, end="", flush=True)
    errors = (line for line in output.splitlines() if not _ONLY_CONTEXT.match(line))
    return next(errors, f"go exited with status {built.returncode}")


def _is_excluded(listing: JsonObject) -> bool:
    """Whether build constraints leave out the whole package, which `go test ./...` passes over."""
    kinds = {"GoFiles", "CgoFiles", "TestGoFiles", "XTestGoFiles", "InvalidGoFiles"}
    return "IgnoredGoFiles" in listing and kinds.isdisjoint(listing)


def _run(program: str, folder: str, reporter: PackageReporter) -> bool:
    """Run the program once, and return whether it must run again for the remaining tests."""
    ours, theirs = socket.socketpair()
    token, folder = secrets.token_hex(16), os.path.abspath(folder)
    reporter.process_begins()
    with theirs:
        process = subprocess.Popen(
            [program, "-test.v", *(["-test.parallel=1"] if reporter.is_serial else [])],
            cwd=folder,
            env={**os.environ, "PWD": folder, "CANONSET_GO_CHANNEL": f"{theirs.fileno()} {token}"},
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
    crashes: list[str] = []
    relay = threading.Thread(target=_relay, args=(process.stderr, crashes), daemon=True)
    relay.start()
    # The connection breaks if one goroutine ends the process while another waits for a reply.
    with ours, ours.makefile("rb") as lines, contextlib.suppress(ConnectionResetError):
        for line in lines:
            first, *words = line.decode(errors="replace").rstrip("\n").split(" ")
            if first == token and line.endswith(b"\n"):
                reply = reporter.read(*(bytes.fromhex(w).decode(errors="replace") for w in words))
                if reply is not None:
                    with contextlib.suppress(ConnectionError):
                        ours.sendall(f"{reply}\n".encode())
    status = process.wait()
    relay.join(timeout=0.5)  # A process that a test has left behind may keep the pipe open.
    return reporter.process_ended(status, crashes[-1] if crashes else "")


def _relay(errors: IO[bytes], crashes: list[str]) -> None:
    """Pass standard error on, and keep the lines that may explain a crash."""
    for line in iter(lambda: errors.readline(1 << 16), b""):
        os.write(sys.stderr.fileno(), line)
        if line.startswith(_CRASHES):
            crashes[:] = [line.decode(errors="replace").strip()]
