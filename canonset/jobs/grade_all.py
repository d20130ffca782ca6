"""Grading a file of answers against a selection of tasks, and resuming that."""

import contextlib
import os
import threading
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from canonset import batch, disk
from canonset.environments.lab import Lab
from canonset.errors import InputError, MachineError
from canonset.jobs.check import current_row
from canonset.jobs.grade import Examiner
from canonset.jobs.verify import batches
from canonset.kinds import Task
from canonset.model.answer import Grade, Prediction
from canonset.model.row import Row, verdict_of
from canonset.record import Records
from canonset.sources import Selection


class Grading:
    """Once `grades` has ended, `tasks` and `unknown` tell what there was to answer."""

    def __init__(self, selection: Selection, records: Records, lab: Lab, write: bool) -> None:
        self.tasks: list[str] = []  # without those known to be invalid
        self.unknown: list[str] = []
        self._selection, self._records, self._lab, self._write = selection, records, lab, write
        self._lock = threading.Lock()  # A record is for one thread at a time.
        self._examiner = Examiner(lab, self._recorded, self._verified)

    def grades(
        self, predictions: Sequence[Prediction], output: Path | None
    ) -> Generator[Grade, None, None]:
        """In the order of the predictions."""
        for home in self._selection.homes:
            self._records.of(home)
        waiting = defaultdict(list)
        for number, prediction in enumerate(predictions):
            waiting[prediction.task].append(number)
        journal = Journal(output)

        def work(item: tuple[Task, int]) -> tuple[int, Grade]:
            task, (_, model, answer) = item[0], predictions[item[1]]
            if earlier := journal.rows and journal.earlier(self._examiner.key(task, answer)):
                return item[1], earlier.model_copy(update={"id": task.id, "model": model})
            grade = self._examiner.grade(task, answer, model)
            journal.append(grade)
            return item[1], grade

        done: dict[int, Grade] = {}
        shown = 0
        try:
            for number, grade in batch.in_order(work, self._items(waiting), self._lab.jobs):
                done[number] = grade
                while shown in done:
                    yield done[shown]
                    shown += 1
            self.unknown = list(waiting)
            if not done:
                raise InputError(
                    f'no answer is for any of these tasks; one is for "{self.unknown[0]}"'
                )
            yield from (done[number] for number in sorted(done) if number > shown)
            journal.finish([done[number] for number in sorted(done)])
        finally:
            journal.close()
            with self._lock:
                for record in self._records:
                    record.save()

    def _items(self, waiting: dict[str, list[int]]) -> Iterator[tuple[Task, int]]:
        for group in batches(self._selection):
            answered = [task for task in group if task.id in waiting]
            if len(answered) > 1:
                with contextlib.suppress(MachineError):  # Each of their grades will tell.
                    self._examiner.prepare(answered)
            for task in group:
                row = self._recorded(task)
                if (row.verdict if row else verdict_of(task.lint())) == "valid":
                    self.tasks.append(task.id)
                yield from ((task, number) for number in waiting.pop(task.id, ()))

    def _recorded(self, task: Task) -> Row | None:
        with self._lock:
            return current_row(task, self._records)

    def _verified(self, task: Task, row: Row) -> None:
        if self._write and task.recordable:
            with self._lock:
                self._records.of(task.home).add(row)


class Journal:
    """The file of `-o`. A row is added once it is known, and the file is tidied at the end."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self.rows = list(self._read(path)) if path and path.is_file() else []
        self._by_key = {row.key: row for row in self.rows if row.key and row.outcome != "error"}
        if path:
            self._replace(path, self.rows)  # Without any line that a kill cut in two.
            with disk.errors("write", path):
                self._file = open(path, "ab", buffering=0)  # noqa: SIM115

    def earlier(self, key: str) -> Grade | None:
        return self._by_key.get(key)

    def append(self, grade: Grade) -> None:
        with self._lock:
            if self._path and self._file:
                with disk.errors("write", self._path):
                    self._file.write(grade.to_json().encode() + b"\n")

    def finish(self, grades: list[Grade]) -> None:
        """Rows of other tasks and other models stay."""
        self.close()
        if self._path and self._path.is_file():
            judged = {(grade.id, grade.model) for grade in grades}
            others = [row for row in self.rows if (row.id, row.model) not in judged]
            self._replace(self._path, others + grades)

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
            self._file = None

    @staticmethod
    def _replace(path: Path, grades: list[Grade]) -> None:
        if path.suffix == ".gz":
            raise InputError(f"{path}: rows are added one by one, so it cannot be gzipped")
        with disk.replacing(path) as file:
            file.writelines(grade.to_json().encode() + b"\n" for grade in grades)

    @staticmethod
    def _read(path: Path) -> Iterator[Grade]:
        size = os.path.getsize(path)
        with disk.reading(path) as file:
            for line in disk.lines(file, path):
                try:
                    yield Grade.model_validate_json(line.data)
                except ValidationError:
                    is_cut = line.offset + len(line.data) == size and not line.data.endswith(b"]}")
                    if not (is_cut and line.data.startswith(b'{"id":"'[: len(line.data)])):
                        cure = "Choose another name for -o"
                        raise InputError(f"{path}:{line.number} is not a grade. {cure}") from None
