"""Imports test modules ahead of unittest's loader, which would hide why one of them fails."""

import importlib.util
import os
import sys
import traceback
import unittest
from typing import Set

from ..events import Events
from ..protocol import DriverRequest, EventFields
from . import UNTIMED, names
from .reporter import reason


class Unloaded(unittest.TestCase):
    """Stands for a module that was not loaded. If Django got no test, it would import it again."""

    def runTest(self) -> None:
        """This is taken out of the suite before it runs."""


class Importer:
    """Reports each test module as it loads, under a time limit, and leaves out unwanted ones."""

    def __init__(self, events: Events, request: DriverRequest, choice: names.Choice) -> None:
        self._events, self._choice = events, choice
        self._load_seconds = request["arguments"]["load_seconds"]
        self._unloaded: Set[str] = set()

    def load(self, module: str, file: str) -> bool:
        """Import a module, and return whether unittest may look for tests in it."""
        path = names.in_tree(file)
        if module in self._unloaded or not self._choice.loads(module, path):
            return False
        if module in sys.modules:
            return True
        scope = names.scope(module)
        self._events.send("open", allow=self._load_seconds, id=scope, group=True)
        outcome: EventFields = {"status": "pass"}
        try:
            __import__(module)
        except unittest.SkipTest:
            outcome = {"status": "skip"}
        except BaseException as error:
            if self._choice.reports(module, path):
                traceback.print_exc()
                outcome = {"status": "error", **reason(error)}
        self._events.die_if_over_memory()
        self._events.send("close", allow=UNTIMED, id=scope, group=True, **outcome)
        if module not in sys.modules:
            self._unloaded.add(module)
        return module in sys.modules

    def load_along(self, name: str) -> bool:
        """Import each package and module that a dotted name passes through."""
        module = ""
        for part in name.split("."):
            if not part or (module and not hasattr(sys.modules[module], "__path__")):
                break
            module = f"{module}.{part}" if module else part
            if module in sys.modules:
                continue
            spec = importlib.util.find_spec(module)
            if not spec:
                break
            file = spec.origin or module
            is_package = os.path.basename(file) == "__init__.py"
            if not self.load(module, os.path.dirname(file) if is_package else file):
                return False
        return True
