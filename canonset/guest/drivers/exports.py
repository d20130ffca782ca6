"""Evaluates TypeScript modules, and reports the problems that they export."""

from __future__ import annotations

import os

from .. import events as channel
from ..events import Events
from ..protocol import DriverRequest
from .node import SCRIPTS


def drive(request: DriverRequest, events: Events) -> int:
    os.set_inheritable(channel.FD, True)
    script = ["--import", f"{SCRIPTS}/register.mjs", f"{SCRIPTS}/exports.mjs"]
    words = [request["token"], str(channel.FD), *request["arguments"]["paths"]]
    os.execvp("node", ["node", *script, *words])
