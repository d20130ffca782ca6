"""Bounded reads and atomic writes of files on the host."""

from canonset.disk.failures import errors
from canonset.disk.reads import MOST_AT_ONCE, lines, reading, version_of, whole
from canonset.disk.writes import (
    appending,
    draft_of,
    locked,
    refuse_an_input,
    replacing,
    sweep,
    write_together,
)

__all__ = [
    "MOST_AT_ONCE",
    "appending",
    "draft_of",
    "errors",
    "lines",
    "locked",
    "reading",
    "refuse_an_input",
    "replacing",
    "sweep",
    "version_of",
    "whole",
    "write_together",
]
