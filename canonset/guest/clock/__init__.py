"""Runs Python with its clock set ahead. Child processes get this folder on their PYTHONPATH."""

from __future__ import annotations

import importlib
import os

VARIABLE = "CANONSET_SECONDS_AHEAD"


def shift() -> list[str]:
    """Set the clock ahead if the run asks for that, and return the folders for PYTHONPATH."""
    if VARIABLE not in os.environ:
        return []
    importlib.import_module(f"{__name__}.sitecustomize")
    return [os.path.dirname(__file__)]
