"""Runs a Python generator script many times in one process, to save a fork for each call.

It stops at the first call that fails or is slow, and the caller then repeats that call in a
process of its own. The host has checked that both ways agree.
"""

from __future__ import annotations

import mmap
import os
import random
import signal
import sys
from binascii import b2a_base64
from time import process_time
from types import ModuleType
from typing import NoReturn, Sequence

from ..events import Events
from ..protocol import JsonObject
from .python_forks import Script

_CALL_SECONDS = 1.0


def repeat(script: Script, calls: Sequence[JsonObject], most_output: int, events: Events) -> int:
    """Make the calls in one fork, and return how many of them were reported."""
    done = memoryview(mmap.mmap(-1, 4)).cast("I")
    child = os.fork()
    if not child:
        _repeat(script, calls, most_output, events.in_this_fork(), done)
    os.waitpid(child, 0)
    return done[0]


def _repeat(
    script: Script, calls: Sequence[JsonObject], most_output: int, events: Events, done: memoryview
) -> NoReturn:
    try:
        # Nobody reads while the script runs, so a full pipe must be an error and not a wait.
        output, output_end = os.pipe2(os.O_NONBLOCK)
        os.dup2(output_end, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        for call in calls:
            signal.setitimer(signal.ITIMER_REAL, _CALL_SECONDS)
            random.seed()
            started, main = process_time(), ModuleType("__main__")
            status = script.run(call["words"], main)
            sys.stdout.flush()
            data = os.read(output, most_output + 1)
            if status or len(data) > most_output:
                break
            signal.setitimer(signal.ITIMER_REAL, 0)
            encoded = b2a_base64(data, newline=False).decode()
            events.send(
                "call", exit_code=0, limit="", seconds=process_time() - started, output=encoded
            )
            done[0] += 1
    finally:
        os._exit(0)
