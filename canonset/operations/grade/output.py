"""The file of `grade -o`. A row is added once it is known, and several runs may share it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from canonset import disk
from canonset.errors import InputError
from canonset.model.answer import Grade


class GradeFile:
    def __init__(self, path: Path | None) -> None:
        if path and path.suffix == ".gz":
            raise InputError(f"{path}: rows are added one by one, so it cannot be gzipped")
        self._path = path
        self._by_task: defaultdict[str, dict[str, Grade]] = defaultdict(dict)
        for row in self.settle([]):  # This drops any line that a kill cut in two.
            if row.key and row.outcome != "error":
                self._by_task[row.id][row.key] = row

    def earlier(self, task: str) -> dict[str, Grade]:
        """By key."""
        return self._by_task.get(task, {})

    def append(self, grade: Grade) -> None:
        if self._path and self._path.is_file():
            with disk.locked(self._path):
                disk.append(self._path, grade.to_json().encode())

    def settle(self, grades: Sequence[Grade]) -> list[Grade]:
        """Write these in place of the rows for their tasks and models. Returns the other rows."""
        if not (path := self._path):
            return []
        judged = {(grade.id, grade.model) for grade in grades}
        with disk.locked(path):
            rows = _read(path) if path.is_file() else ()
            others = [row for row in rows if (row.id, row.model) not in judged]
            with disk.replacing(path) as file:
                file.writelines(row.to_json().encode() + b"\n" for row in (*others, *grades))
        return others


def _read(path: Path) -> Iterator[Grade]:
    with disk.reading(path) as file:
        for line in disk.lines(file, path):
            try:
                yield Grade.model_validate_json(line.data)
            except ValidationError as error:
                is_cut = "EOF while parsing" in error.errors()[0]["msg"]
                if not (is_cut and line.data.startswith(b'{"id":"'[: len(line.data)])):
                    cure = "Choose another name for -o"
                    raise InputError(f"{path}:{line.number} is not a grade. {cure}") from None
