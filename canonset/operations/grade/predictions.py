"""Reading answers, grading them against a selection of tasks, and resuming that."""

from collections import defaultdict, deque
from collections.abc import Collection, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from canonset import disk, executors, jsonl
from canonset.errors import InputError, MachineError, MalformedError
from canonset.executors import Executor
from canonset.formats.predictions import read as read_predictions
from canonset.kinds import Task, folder
from canonset.model import tree
from canonset.model.answer import Answer, Grade, Prediction
from canonset.model.findings import verdict_of
from canonset.model.row import Row
from canonset.operations.current import current_row
from canonset.operations.grade.judge import AnswerJudge, Graded
from canonset.operations.verify import batches
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import Selection

_INSTALLED = ("node_modules", ".tox", ".nox")
_DIFFS = ("", ".patch", ".diff", ".txt", ".md")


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


class Grading:
    """One run of `grade`. Its `tasks` and `unknown` are complete once `grades` has ended."""

    def __init__(
        self, selection: Selection, records: Records, executor: Executor, write: bool
    ) -> None:
        self.tasks: list[str] = []  # the ids of the tasks that are not known to be invalid
        self.unknown: list[str] = []  # the ids in the predictions that match no task
        self._selection, self._records, self._executor = selection, records, executor
        self._write = write

    def grades(
        self, predictions: Sequence[Prediction], output: Path | None
    ) -> Generator[Grade, None, None]:
        """Yield the grades in the order of the predictions, and add them to `output`."""
        for home in self._selection.homes:
            self._records.of(home)
        waiting = defaultdict(list)
        for number, prediction in enumerate(predictions):
            if self._selection.is_ours(prediction.task):
                waiting[prediction.task].append(number)
        numbers = deque(sorted(number for some in waiting.values() for number in some))
        written = GradeFile(output)

        def work(item: tuple[Task, Row | None, int]) -> tuple[int, Grade]:
            task, row, number = item
            _, model, answer = predictions[number]
            earlier = written.earlier(task.id)
            judged = self._executor.call(
                partial(_judge, task, row, answer, set(earlier)), task.affinity
            )
            if isinstance(judged, str):
                return number, earlier[judged].model_copy(update={"model": model})
            grade = judged.grade.model_copy(update={"model": model})
            self._record(task, judged.row)
            written.append(grade)
            return number, grade

        done: dict[int, Grade] = {}
        try:
            for number, grade in executors.in_order(
                work, self._items(waiting), self._executor.width
            ):
                done[number] = grade
                while numbers and numbers[0] in done:
                    yield done[numbers.popleft()]
            self.unknown = list(waiting)
            if not done and self.unknown:
                raise InputError(
                    f'no answer is for any of these tasks; one is for "{self.unknown[0]}"'
                )
            yield from (done[number] for number in numbers if number in done)
            written.settle([done[number] for number in sorted(done)])
        finally:
            for record in self._records if self._write else ():
                record.save()

    def _items(self, waiting: dict[str, list[int]]) -> Iterator[tuple[Task, Row | None, int]]:
        for group in batches(self._selection):
            rows = {task: current_row(task, self._records) for task in group}
            answered = [(task, row) for task, row in rows.items() if task.id in waiting]
            if len(answered) > 1:
                fresh = self._executor.call(partial(_prepare, answered), group[0].affinity)
                for (task, row), new in zip(answered, fresh, strict=False):
                    self._record(task, new)
                    rows[task] = new or row
            for task, row in rows.items():
                if (row.verdict if row else verdict_of(task.lint())) == "valid":
                    self.tasks.append(task.id)
                yield from ((task, row, number) for number in waiting.pop(task.id, ()))

    def _record(self, task: Task, row: Row | None) -> None:
        if row and self._write and task.recordable:
            self._records.of(task.home).add([row])


def _answer_judge(runtime: Runtime) -> AnswerJudge:
    return runtime.once(AnswerJudge, lambda: AnswerJudge(runtime))


def _prepare(tasks: Sequence[tuple[Task, Row | None]], runtime: Runtime) -> list[Row | None]:
    try:
        return _answer_judge(runtime).prepare(tasks)
    except MachineError:
        return []  # The grade of each answer reports the fault.


def _judge(
    task: Task, row: Row | None, answer: Answer, known: Collection[str], runtime: Runtime
) -> Graded | str:
    """Grade one answer. If it was graded before, return only its cache key."""
    if known and (key := _answer_judge(runtime).key(task, answer)) in known:
        return key
    return _answer_judge(runtime).grade(task, answer, row)


def read_answers(
    selection: Selection, patch: Path | None, copy: Path | None, many: Path | None, model: str
) -> list[Prediction]:
    given = [path for path in (patch, copy, many) if path]
    if len(given) != 1:
        raise InputError("give one of --patch, --dir and --predictions")
    if many:
        return read_predictions(many, model)
    if len(selection) != 1:
        raise InputError(f"one answer is for one task, not {len(selection):,}. Use --predictions")
    [task] = selection
    return [
        Prediction(task.id, model, _from_file(patch) if patch else _from_folder(given[0], task))
    ]


def _from_file(path: Path) -> Answer:
    """Read a patch, or a whole source if the file has the extension of a language."""
    data = disk.whole(path)
    is_patch = path.suffix in _DIFFS or data.startswith((b"diff --git ", b"--- "))
    return Answer("patch", data) if is_patch else Answer("source", data, path.suffix)


def _from_folder(path: Path, task: Task) -> Answer:
    def is_part(name: str) -> bool:
        is_installed = name in _INSTALLED or (path / name / "pyvenv.cfg").exists()
        return not is_installed or tree.holds(task.starting_files, name)

    if not path.is_dir():
        raise InputError(f"{path} is not a folder")
    try:
        return Answer("tree", files=folder.read(path, is_part))
    except MalformedError as error:
        raise InputError(f"{path}: {error}") from None
