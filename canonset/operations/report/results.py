"""Reading the files that `audit` and `grade` wrote."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from canonset import jsonl
from canonset.errors import InputError
from canonset.kinds import Task
from canonset.model.answer import Grade
from canonset.model.audit import Audit
from canonset.model.config import explain

_Result = TypeVar("_Result", Audit, Grade)


class ResultFiles:
    """The audits and grades to show on a site, by task id."""

    def __init__(self, audits: Sequence[Path], grades: Sequence[Path]) -> None:
        self.paths = [*audits, *grades]
        self.audits = _by_task(audits, Audit, "audit", "mutants")
        self.grades = _by_task(grades, Grade, "grade", "outcome")

    def audit_of(self, task: Task) -> Audit | None:
        """The last audit of the task as it is now. One with no digest is assumed to be current."""
        own = [audit for audit in self.audits.get(task.id, ()) if audit.digest in ("", task.digest)]
        return own[-1] if own else None

    def drop_stale_grades(self, task: Task) -> int:
        """Forget grades of other versions of the task, and return how many there were."""
        given = self.grades.get(task.id, []) if task.recordable else []
        current = [grade for grade in given if grade.digest in ("", task.digest)]
        if given:
            self.grades[task.id] = current
        return len(given) - len(current)


def _by_task(
    paths: Sequence[Path], model: type[_Result], command: str, key: str
) -> dict[str, list[_Result]]:
    results = defaultdict(list)
    for path in {path.resolve(): path for path in paths}.values():
        if not (found := list(_read(path, model, command, key))):
            raise InputError(f"{path} is empty. Did `canonset {command}` fail? Run it again")
        for result in found:
            results[result.id].append(result)
    return dict(results)


def _read(path: Path, model: type[_Result], command: str, key: str) -> Iterator[_Result]:
    """`key` names a field that only this command's rows have."""
    for line in jsonl.read(path, model.model_validate_json):
        why = "it is not JSON"
        if not line.error:
            why = "" if key in line.value.model_fields_set else f'the key "{key}" is missing'
        elif isinstance(line.error, ValidationError):
            is_json = line.error.errors()[0]["type"] != "json_invalid"
            why = explain(model, line.error) if is_json else why
        if why:
            raise InputError(
                f"{path}:{line.number} is not a row of `{command}`: {why}. "
                f"Write the file with `canonset {command} --json`"
            )
        yield line.value
