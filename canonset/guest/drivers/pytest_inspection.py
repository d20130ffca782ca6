"""The pytest plugin of a run that `guest.inspection` traces."""

from __future__ import annotations

from ..events import Events
from ..inspection.tracer import Tracer
from ..protocol import JsonObject


class InspectionPlugin:
    """Tells the tracer where tests begin, and when they are over."""

    def __init__(self, events: Events, arguments: JsonObject) -> None:
        self._tracer = Tracer(events, arguments)

    def pytest_collectstart(self) -> None:
        self._tracer.check()

    def pytest_runtest_logstart(self) -> None:
        self._tracer.check()

    def pytest_sessionfinish(self) -> None:
        self._tracer.finish()
