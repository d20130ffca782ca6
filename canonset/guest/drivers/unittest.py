"""Runs a command that runs unittest's tests. The package `listener` reports them from inside it."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys

from .. import absent, clock, layout, listener
from ..events import Events
from ..protocol import DriverRequest


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    os.mkdir(listener.FOLDER)
    path = os.environ[listener.VARIABLE] = f"{listener.FOLDER}/request.json"
    if "attachment" in arguments:  # A command may close the descriptors that it inherits.
        arguments["bytecode"] = f"/proc/{os.getpid()}/fd/{arguments['attachment']}"
    with open(path, "w") as file:
        json.dump(request, file)
    _wrap_pythons()
    roots = [os.path.normpath(f"{layout.TREE}/{root}") for root in arguments["roots"]]
    os.environ["PYTHONPATH"] = os.pathsep.join([listener.SITE, *roots, *clock.shift()])

    # The listener closes this group as the first test is about to run.
    events.send("open", id="", group=True)
    events.send("hint", cause="exception", message="the command ended before unittest ran a test")
    status = subprocess.call(["sh", "-c", arguments["command"]])
    events.die_if_over_memory()
    if status == absent.NOT_FOUND:
        events.send("absent", absent=absent.of_command(arguments["command"], status, "", False))
    _die_of_the_same_signal(status)
    events.send("end")
    return status


def _wrap_pythons() -> None:
    """Put a script in front of each `python`, so that a command may set its own PYTHONPATH."""
    for name in ("python", "python3", f"python3.{sys.version_info[1]}"):
        program = shutil.which(name) or (name == "python" and shutil.which("python3"))
        if program:
            with open(f"{listener.FOLDER}/{name}", "w") as file:
                file.write(f'#!/bin/sh\nexport PYTHONPATH="{listener.SITE}')
                file.write(f'${{PYTHONPATH:+:$PYTHONPATH}}"\nexec {shlex.quote(program)} "$@"\n')
                os.fchmod(file.fileno(), 0o755)
    os.environ["PATH"] = os.pathsep.join([listener.FOLDER, os.environ["PATH"]])


def _die_of_the_same_signal(status: int) -> None:
    """Let the host name the signal, which a shell reports as 128 plus its number."""
    number = -status if status < 0 else status - 128
    if number in (signal.SIGABRT, signal.SIGBUS, signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM):
        os.kill(os.getpid(), number)
