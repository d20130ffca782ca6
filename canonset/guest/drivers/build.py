"""Runs a task's `build` commands in the candidate's tree, before its tests.

It sends the event `build` with the status "running", and then again with "pass" or "fail".
No deadline is set until a test runner sets one, so a build does not count against a test's limit.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import os
import re
import shutil
import signal
import subprocess

from .. import absent, layout
from ..events import Events
from .relay import Relay

_SHOWN_LINES = 12
_ERROR = re.compile(r"(?i)\berror\b[:\[ ](?!\d)|undefined reference")


def run(commands: list[str], sealed: list[str], events: Events) -> int:
    """Run the commands until one fails, and return 0 if none does."""
    events.send("build", status="running")
    before = {path: _digest(path) for path in sealed}
    for command in commands:
        status, output = _run(command)
        if status:
            message = f"`{command}` exited with status {status}\n{_first_errors(output)}".strip()
            program = absent.of_command(command, status, output, has_results=False)
            events.send("build", status="fail", message=message, absent=program)
            return 1
    for path in sealed:
        # An alarm that the reference raises too is excused, so this one names the new content.
        digest = _digest(path)
        if digest != before[path]:
            events.send("alarm", id=f"the build rewrote {path} ({digest})")
    # Python would load a test's cached bytecode in place of its text.
    for folder in {os.path.dirname(path) for path in sealed}:
        _remove(os.path.join(layout.TREE, folder, "__pycache__"), events)
    importlib.invalidate_caches()
    events.send("build", status="pass")
    return 0


def _run(command: str) -> tuple[int, str]:
    """Run the command, and pass its output on. Return its exit status and that output's ends."""
    relay = Relay()
    shell = subprocess.Popen(
        ["sh", "-c", command], stdout=relay.end, stderr=relay.end, start_new_session=True
    )
    status = shell.wait()
    with contextlib.suppress(ProcessLookupError):
        os.killpg(shell.pid, signal.SIGKILL)  # A background job must not work on during the tests.
    return status, relay.finish(seconds=5)


def _first_errors(output: str) -> str:
    """Return the lines from the first error on, or the last lines if none names an error."""
    lines = [line[:200] for line in output.strip().splitlines()]
    first = next((n for n, line in enumerate(lines) if _ERROR.search(line)), -_SHOWN_LINES)
    return "\n".join(lines[first:][:_SHOWN_LINES])


def _digest(path: str) -> str:
    whole = f"{layout.TREE}/{path}"
    if not os.path.isfile(whole) or not os.access(whole, os.R_OK):
        return "no file"
    with open(whole, "rb") as file:
        return "sha256 " + hashlib.sha256(file.read()).hexdigest()[:32]


def _remove(cache: str, events: Events) -> None:
    shutil.rmtree(cache, ignore_errors=True)
    if os.path.lexists(cache):
        events.send("alarm", id=f"the build left {os.path.relpath(cache, layout.TREE)} locked")
