"""Runs a runner's driver on instrumented tests, and then sends what `recorder` has noted."""

from __future__ import annotations

import contextlib
import importlib
import json

from .. import recorder
from ..events import Events
from ..protocol import DriverRequest


def drive(request: DriverRequest, events: Events) -> int:
    runner = importlib.import_module(f"{__package__}.{request['arguments']['runner']}")
    runner.drive(request, events)
    events.send("sending", allow=request["limits"]["run_seconds"])
    with contextlib.suppress(OSError, ValueError), open(recorder.FILE, "rb") as file:
        for line in file:
            events.send("noted", **json.loads(line))
    return 0
