"""Writing proven tasks out as a data set."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from canonset import disk
from canonset.errors import InputError
from canonset.formats import agent, jsonl
from canonset.jobs.check import Checked, current_row, standing
from canonset.kinds import Task
from canonset.model.row import Row
from canonset.record import Records
from canonset.sources import Selection

FORMATS: dict[str, Callable[[Task, Row], dict[str, Any]]] = {
    "jsonl": jsonl.export,
    "agent": agent.export,
}


def export(
    selection: Selection, records: Records, name: str, output: Path, strict: bool
) -> Iterator[Checked]:
    """Yields each task's standing. Only those that are current are written."""
    import jsonlines

    target = Path(os.path.realpath(output))
    for path in (*(records.of(home).path for home in selection.homes), *selection.paths):
        if target.is_relative_to(os.path.realpath(path)):
            raise InputError(f"{output} is an input of this export, or lies in one. Choose another")
    # ASCII only, so that no reader can take a character inside a row for the end of a line.
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with contextlib.ExitStack() as stack:
        writer = None  # With nothing to write, an earlier export is left as it is.
        for task in selection:
            checked = standing(task, records, strict)
            if checked.state == "current" and (row := current_row(task, records)):
                if not writer:
                    writer = jsonlines.Writer(
                        stack.enter_context(disk.replacing(output)), dumps=encode
                    )
                writer.write(FORMATS[name](task, row))
            yield checked
