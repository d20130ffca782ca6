"""The file that `grade -o` writes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from canonset import disk, jsonl
from canonset.errors import InputError
from canonset.model.answer import Grade


class GradeFile:
    """Takes each grade as soon as it is known, so that a stopped run can resume.

    Several runs may share one file. Without a path, nothing is written.
    """

    def __init__(self, path: Path | None) -> None:
        if path and path.suffix == ".gz":
            raise InputError(f"{path}: rows are added one by one, so it cannot be gzipped")
        self._path = path
        self._by_task: defaultdict[str, dict[str, Grade]] = defaultdict(dict)
        for row in self.settle([]):  # This drops any line that a kill cut in two.
            if row.key and row.outcome != "error":
                self._by_task[row.id][row.key] = row

    def earlier(self, task: str) -> dict[str, Grade]:
        """The grades that the file already had for this task, by their cache key."""
        return self._by_task.get(task, {})

    def append(self, grade: Grade) -> None:
        if self._path and self._path.is_file():
            with disk.locked(self._path):
                jsonl.append(self._path, grade)

    def settle(self, grades: Sequence[Grade]) -> list[Grade]:
        """Write these in place of the rows for their tasks and models. Returns the other rows."""
        if not (path := self._path):
            return []
        judged = {(grade.id, grade.model) for grade in grades}
        with disk.locked(path):
            rows = _read(path) if path.is_file() else ()
            others = [row for row in rows if (row.id, row.model) not in judged]
            with disk.replacing(path) as file:
                jsonl.write(file, [*others, *grades])
        return others


def _read(path: Path) -> Iterator[Grade]:
    for line in jsonl.read(path, Grade.model_validate_json):
        if not line.error:
            yield line.value
        elif not _is_cut_short(line):
            raise InputError(f"{path}:{line.number} is not a grade. Choose another name for -o")


def _is_cut_short(line: jsonl.JsonLine) -> bool:
    """Whether the line is the beginning of a grade. The cut may fall inside a character."""
    start = line.text if isinstance(line.text, str) else line.text.decode(errors="ignore")
    try:
        Grade.model_validate_json(start)
    except ValidationError as error:
        ends_early = "EOF while parsing" in error.errors()[0]["msg"]
        return ends_early and start.startswith('{"id":"'[: len(start)])
    return False
