"""`report`: writing the site. A task's page shows only results about its current version."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from canonset import disk, jsonl
from canonset.errors import InputError
from canonset.formats import agent, dataset
from canonset.kinds import Task
from canonset.kinds.views import view
from canonset.model.answer import Grade
from canonset.model.audit import Audit
from canonset.model.config import explain
from canonset.model.findings import Code, Finding, errors_in, verdict_of
from canonset.model.row import Row
from canonset.operations.check import Checked, standing
from canonset.operations.current import current_row
from canonset.operations.grade.scores import scores
from canonset.operations.report.summaries import inputs_of
from canonset.record import Records
from canonset.report.folder import replacing_site
from canonset.report.page import ModelScore, State, TaskPage
from canonset.report.site import DOWNLOAD, Site
from canonset.sources import SETTINGS, Selection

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


class SiteOptions(NamedTuple):
    """The options of `report`."""

    title: str
    public: bool = False
    practice: bool = False
    strict: bool = False


class Reported(NamedTuple):
    """What the site shows for each task, and which results it left out."""

    states: list[Checked]
    exercises: int
    stale_audits: list[str]
    stale_grades: list[str]
    unknown: list[str]  # Ids that have results but no task.


def report(
    selection: Selection, records: Records, results: ResultFiles, output: Path, options: SiteOptions
) -> Reported:
    _check_output(output, [*inputs_of(selection, records.chosen), *results.paths], options.public)
    states, proven, stale_audits, stale_grades, rows = [], set(), [], list[str](), 0
    with replacing_site(output, options.public) as draft, draft.open(DOWNLOAD) as download:
        site = Site(draft, options.title, options.public, options.practice)
        for task in selection:
            checked = standing(task, records)
            stale_grades += [task.id] * results.drop_stale_grades(task)
            page = _page(task, checked, current_row(task, records), results)
            site.add(page)
            states.append(_state_on_site(checked, page, options.strict))
            if page.is_proven:
                proven.add(task.id)
            if page.has_stale_audit:
                stale_audits.append(task.id)
            if row := _to_download(task, page, options.public):
                jsonl.write(download, [row])
                rows += 1
        download.flush()
        shown = {checked.id for checked in states}
        miscounts = selection.miscounts()
        site.finish(_scores(results, proven, shown), rows, miscounts)
    unknown = sorted({*results.audits, *results.grades} - shown)
    for found in miscounts:
        why = f"{found.code}: {found.message}"
        states.append(Checked(id=SETTINGS, state="invalid", message=why))
    return Reported(states, site.exercises, stale_audits, stale_grades, unknown)


def _check_output(output: Path, inputs: list[Path], is_public: bool) -> None:
    """Refuse a folder that is an input, or that would publish one."""
    disk.refuse_an_input(output, inputs)
    folder = os.path.realpath(output)
    for path in inputs if is_public else ():
        if path.exists() and Path(os.path.realpath(path)).is_relative_to(folder):
            raise InputError(
                f"{output} holds {path}, which would be published with the site. Choose another"
            )


def _page(task: Task, checked: Checked, row: Row | None, results: ResultFiles) -> TaskPage:
    audit = results.audit_of(task) if task.recordable else None
    row = row if task.recordable else None  # A duplicate id's row belongs to the first task.
    own = [*(row.findings if row else ()), *task.lint()]
    audited = audit.findings if audit else []
    state, reason = _state(checked, row, own, audited)
    return TaskPage(
        id=task.id,
        kind=task.kind,
        title=task.title,
        metadata=task.metadata,
        state=state,
        reason=reason,
        findings=list(dict.fromkeys([*own, *audited])),
        proof=row,
        view=view(task),
        audit=audit,
        has_stale_audit=task.recordable and task.id in results.audits and not audit,
        grades=results.grades.get(task.id, ()) if task.recordable else (),
    )


def _state(
    checked: Checked, row: Row | None, own: list[Finding], audited: list[Finding]
) -> tuple[State, str]:
    """The state to show, and why. A task is valid only if its row, lint and audit all agree."""
    if checked.state == "stale":
        return "stale", "The task or its row has changed since it was last verified"
    if verdict_of(own) == "error":
        return "unverified", "It could not be judged"
    if verdict_of(own) == "invalid":
        return "invalid", f"Its check found {_errors(own)}"
    if not row:
        return "unverified", "The record has no row for this task"
    if row.verdict != "valid":
        return "invalid", "Its row in the record says so"
    if errors := _errors(found for found in audited if found.code != Code.MACHINE_FAULT):
        return "invalid", f"It passed its check, but its audit found {errors}"
    return "valid", ""


def _errors(findings: Iterable[Finding]) -> str:
    return ", ".join(dict.fromkeys(found.code for found in errors_in(findings)))


def _to_download(task: Task, page: TaskPage, is_public: bool) -> dict[str, Any] | None:
    """The task's row in the site's data set, or None if it must be left out."""
    if not page.is_proven or not page.proof or (is_public and page.gives_itself_away):
        return None
    return (agent.export if is_public else dataset.export)(task, page.proof)


def _state_on_site(checked: Checked, page: TaskPage, strict: bool) -> Checked:
    """The task's state for the exit status. Lint or an audit may overrule a valid row."""
    if checked.state == "current" and page.state == "unverified":
        return Checked(id=checked.id, state="error", message=errors_in(page.findings)[0].message)
    if checked.state == "current" and not page.is_proven:
        return Checked(id=checked.id, state="invalid", message=page.reason)
    if checked.state == "current" and strict and page.findings:
        first = page.findings[0]
        return Checked(id=checked.id, state="warned", message=f"{first.code}: {first.message}")
    return checked


def _scores(results: ResultFiles, proven: set[str], shown: set[str]) -> list[ModelScore]:
    """Each model's score, best first. Only proven tasks count."""
    models = {grade.model for name in shown for grade in results.grades.get(name, ())}
    counted = (grade for name in sorted(proven) for grade in results.grades.get(name, ()))
    found = {model: ModelScore(model, 0, 0, (0, 1)) for model in models}
    for one in scores(counted, proven):
        found[one.model] = ModelScore(one.model, one.resolved, one.tasks, one.interval)
    return sorted(found.values(), key=lambda one: (-one.resolved / (one.tasks or 1), one.model))
