"""A stdio task, laid out for a reader."""

from collections.abc import Iterable
from posixpath import splitext

from canonset.kinds.stdio.languages import Source
from canonset.kinds.stdio.task import StdioTask
from canonset.kinds.view import CaseView, Secrets, TaskView, text_of
from canonset.model.tree import Tree


def view(task: StdioTask) -> TaskView:
    notes = text_of(task.files, "notes.md")
    if not (parsed := task.examined[0]):
        return TaskView(task.statement, secrets=Secrets(notes))

    def files(sources: Iterable[Source]) -> Tree:
        return {source.path: source.files[source.file_name] for source in sources}

    def cases(visible: bool) -> list[CaseView]:
        return [
            CaseView(name, given.decode(errors="replace"), expected.decode(errors="replace"))
            for name, given, expected in (c for c in parsed.cases if c.is_visible == visible)
        ]

    examples = cases(visible=True)
    return TaskView(
        task.statement,
        frozenset(splitext(source.path)[1] for source in (parsed.primary, *parsed.accepted)),
        examples=examples,
        open_tests=frozenset(case.name for case in examples),
        secrets=Secrets(
            notes,
            reference=files([parsed.primary]),
            cases=cases(visible=False),
            solutions=files([*parsed.accepted, *parsed.rejected]),
            tools=files(parsed.tools.values()),
        ),
    )
