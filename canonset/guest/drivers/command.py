"""Runs commands until one fails. If none does, it reports the file that `read` names."""

from __future__ import annotations

import subprocess

from ..events import Events
from ..protocol import DriverRequest


def drive(request: DriverRequest, events: Events) -> int:
    for command in request["arguments"]["commands"]:
        status = subprocess.call(command)
        if status:
            return status if status > 0 else 128 - status
    if "read" in request["arguments"]:
        with open(request["arguments"]["read"], encoding="utf-8") as file:
            events.send("file", text=file.read())
    return 0
