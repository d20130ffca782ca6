"""Running Python with its clock ahead. This folder goes on the path of the tests' children."""

from __future__ import annotations

import importlib
import os

VARIABLE = "CANONSET_SECONDS_AHEAD"


def shift() -> list[str]:
    """Put the clock ahead, if this run asks for that. Returns what PYTHONPATH must then hold."""
    if VARIABLE not in os.environ:
        return []
    importlib.import_module(f"{__name__}.sitecustomize")
    return [os.path.dirname(__file__)]
