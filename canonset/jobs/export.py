"""Writing proven tasks out as a data set."""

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

    for path in (*(records.of(home).path for home in selection.homes), *selection.paths):
        if os.path.realpath(path) == os.path.realpath(output):
            raise InputError(f"{output} is an input of this export. Choose another name for -o")
    # ASCII only, so that no reader can take a character inside a row for the end of a line.
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with disk.replacing(output) as file, jsonlines.Writer(file, dumps=encode) as writer:
        for task in selection:
            checked = standing(task, records, strict)
            if checked.state == "current" and (row := current_row(task, records)):
                writer.write(FORMATS[name](task, row))
            yield checked
