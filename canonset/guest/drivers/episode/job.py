"""One process that the host has asked for, and the server's ends of its streams."""

from __future__ import annotations

import fcntl
import math
import os
import struct
import termios
import time
from typing import Sequence

from ...protocol import JobSpec


class Job:
    """Make it with the rights of the task's user, who may then open its own /dev/stdout."""

    def __init__(self, number: int, spec: JobSpec, given: bytes) -> None:
        self.number, self.spec = number, spec
        self.pid = 0
        self.exit_code: int | None = None
        self.limit = ""
        self.deadline = time.monotonic() + (spec["seconds"] or math.inf)
        self.output_bytes = 0
        self.unfed = bytearray(given)
        self.expects_input = spec["keeps_input_open"]

        self.input: int | None
        if spec["terminal"]:
            ours, theirs = os.openpty()
            self.input, self.outputs = os.dup(ours), {ours: 1}
            self.streams = [theirs] * 3
            self.resize(spec["terminal"])
        else:
            (given_end, self.input), first, second = os.pipe(), os.pipe(), os.pipe()
            self.outputs = {first[0]: 1, second[0]: 2}  # the number of the stream at each handle
            self.streams = [given_end, first[1], second[1]]
        for handle in (self.input, *self.outputs):
            os.set_blocking(handle, False)

    def resize(self, size: Sequence[int]) -> None:
        for terminal in self.outputs:
            fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))

    def feed(self) -> None:
        """Write as much input as the process takes now, and close the input after the last."""
        if self.input is None:
            self.unfed.clear()
            return
        try:
            if self.unfed:
                del self.unfed[: os.write(self.input, self.unfed)]
        except BlockingIOError:
            return
        except OSError:  # It reads no more.
            self.close_input()
        if not self.unfed and not self.expects_input:
            self.close_input()

    def close_input(self) -> None:
        if self.input is not None:
            os.close(self.input)
        self.input = None
        self.unfed.clear()
