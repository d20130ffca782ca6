"""Files on this machine."""

from canonset.disk.reads import (
    MOST_AT_ONCE,
    Line,
    errors,
    lines,
    reading,
    version_of,
    whole,
    whole_text,
)
from canonset.disk.writes import (
    append,
    draft_of,
    locked,
    refuse_an_input,
    replacing,
    scratch,
    sweep,
    write_together,
)

__all__ = [
    "MOST_AT_ONCE",
    "Line",
    "append",
    "draft_of",
    "errors",
    "lines",
    "locked",
    "reading",
    "refuse_an_input",
    "replacing",
    "scratch",
    "sweep",
    "version_of",
    "whole",
    "whole_text",
    "write_together",
]
