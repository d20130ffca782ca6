"""The summary of each task for the front page and the page of models, and the totals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, get_args

from canonset.model.answer import Grade
from canonset.model.row import has_starting_code
from canonset.report import highlight
from canonset.report.page import State, TaskPage

_OUTCOMES = {
    "resolved": ("pass", "resolved"),
    "unresolved": ("fail", "unresolved"),
    "patch-error": ("fail", "patch error"),
    "error": ("skip", "not judged"),
}


class Mark(NamedTuple):
    """How one model did on one task, as a status and a label."""

    status: str
    label: str

    @classmethod
    def of(cls, grades: Sequence[Grade]) -> Self:
        judged = [grade for grade in grades if grade.outcome != "error"] or grades[:1]
        if len(judged) == 1:
            return cls(*_OUTCOMES[judged[0].outcome])
        resolved = sum(grade.resolved for grade in judged)
        status = "pass" if resolved == len(judged) else "partial" if resolved else "fail"
        return cls(status, f"{resolved} of {len(judged)}")


class TaskSummary(NamedTuple):
    """One line of the table of tasks. It is all that stays in memory of each task."""

    id: str
    page: str
    title: str
    kind: str
    state: State
    category: str
    difficulty: str
    languages: list[str]
    fail_to_pass: int  # It is 0 unless the task is proven and has starting code.
    cases: int  # It is 0 unless the task is proven and has no starting code.
    findings: dict[str, str]  # The level of each code.
    marks: dict[str, Mark]  # Each model's result.

    @classmethod
    def of(cls, task: TaskPage, page: str) -> Self:
        answers = defaultdict(list)
        for grade in task.grades:
            answers[grade.model].append(grade)
        proof = task.proof if task.is_proven else None
        return cls(
            task.id,
            page,
            task.title,
            task.kind,
            task.state,
            task.metadata.category,
            task.metadata.difficulty.capitalize(),
            highlight.languages(task.view.suffixes),
            len(proof.fail_to_pass) if proof and has_starting_code(proof) else 0,
            len(proof.tests) if proof and not has_starting_code(proof) else 0,
            {found.code: found.level for found in task.findings},
            {model: Mark.of(grades) for model, grades in answers.items()},
        )


class Totals(NamedTuple):
    """The counts and filters on the front page."""

    states: dict[State, int]
    findings: list[tuple[tuple[str, str], int]]  # How many tasks have each code and level.
    fail_to_pass: int
    cases: int
    choices: dict[str, list[str]]  # The values that each filter offers.

    @classmethod
    def of(cls, entries: Sequence[TaskSummary]) -> Self:
        states = Counter(entry.state for entry in entries)
        findings = Counter(found for entry in entries for found in entry.findings.items())
        choices = {
            "state": [state for state in get_args(State) if states[state]],
            "kind": _distinct(entry.kind for entry in entries),
            "language": _distinct(name for entry in entries for name in entry.languages),
            "category": _distinct(entry.category for entry in entries),
            "difficulty": _distinct(entry.difficulty for entry in entries),
            "finding": _distinct(code for code, _ in findings),
        }
        return cls(
            {state: states[state] for state in get_args(State)},
            findings.most_common(),
            sum(entry.fail_to_pass for entry in entries),
            sum(entry.cases for entry in entries),
            choices,
        )


def _distinct(values: Iterable[str]) -> list[str]:
    return sorted(set(values) - {""}, key=lambda value: (value.casefold(), value))
