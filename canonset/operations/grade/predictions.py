"""Grading many answers against a selection of tasks, and resuming that."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path

from canonset import executors
from canonset.errors import InputError, MachineError
from canonset.executors import Executor
from canonset.kinds import Task
from canonset.model.answer import Answer, Grade, Prediction
from canonset.model.findings import verdict_of
from canonset.model.row import Row
from canonset.operations.current import current_row
from canonset.operations.grade.judge import AnswerJudge, Graded
from canonset.operations.grade.output import GradeFile
from canonset.operations.verify import batches
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import Selection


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
            # All grades are kept anyway, so the others need never wait for an answer that hangs.
            items, width = self._items(waiting), self._executor.width
            for number, grade in executors.in_order(work, items, width, window=math.inf):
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
                if (row.verdict if row else verdict_of(task.lint_offline())) == "valid":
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
