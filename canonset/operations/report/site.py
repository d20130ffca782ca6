"""Writing the site: each task as it is now, with only as much proof as is really about it."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from canonset import disk
from canonset.errors import InputError
from canonset.formats import agent, jsonl
from canonset.kinds import Task
from canonset.kinds.views import view
from canonset.model.findings import Code, Finding, verdict_of
from canonset.model.row import Row
from canonset.operations.check import Checked, current_row, standing
from canonset.operations.grade.scores import scores
from canonset.operations.report.results import Results
from canonset.operations.report.summaries import inputs_of
from canonset.record import Records
from canonset.report.folder import drafting
from canonset.report.page import Score, State, TaskPage
from canonset.report.site import DOWNLOAD, Site
from canonset.sources import SETTINGS, Selection


class Style(NamedTuple):
    title: str
    public: bool = False
    practice: bool = False


class Reported(NamedTuple):
    standings: list[Checked]
    exercises: int
    stale_audits: list[str]
    stale_grades: list[str]
    unknown: list[str]  # ids that have results, but no task


def report(
    selection: Selection,
    records: Records,
    results: Results,
    output: Path,
    style: Style,
    strict: bool,
) -> Reported:
    _keep_apart(output, [*inputs_of(selection, records.chosen), *results.paths], style.public)
    standings, proven, stale_audits, rows = [], set(), [], 0
    stale_grades: list[str] = []
    with drafting(output, style.public) as draft, draft.open(DOWNLOAD) as download:
        site = Site(draft, style.title, style.public, style.practice)
        for task in selection:
            checked = standing(task, records)
            stale_grades += [task.id] * results.drop_stale_grades(task)
            dossier = _dossier(task, checked, current_row(task, records), results)
            site.add(dossier)
            standings.append(_as_shown(checked, dossier, strict))
            if dossier.is_proven:
                proven.add(task.id)
            if dossier.has_stale_audit:
                stale_audits.append(task.id)
            if row := _to_download(task, dossier, style.public):
                download.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")
                rows += 1
        download.flush()
        shown = {checked.id for checked in standings}
        miscounts = selection.miscounts()
        site.finish(_scores(results, proven, shown), rows, miscounts)
    unknown = sorted({*results.audits, *results.grades} - shown)
    for found in miscounts:
        why = f"{found.code}: {found.message}"
        standings.append(Checked(id=SETTINGS, state="invalid", message=why))
    return Reported(standings, site.exercises, stale_audits, stale_grades, unknown)


def _keep_apart(output: Path, inputs: list[Path], is_public: bool) -> None:
    disk.refuse_an_input(output, inputs)
    folder = os.path.realpath(output)
    for path in inputs if is_public else ():
        if path.exists() and Path(os.path.realpath(path)).is_relative_to(folder):
            raise InputError(
                f"{output} holds {path}, which would be published with the site. Choose another"
            )


def _dossier(task: Task, checked: Checked, row: Row | None, results: Results) -> TaskPage:
    audit = results.audit_of(task) if task.recordable else None
    row = row if task.recordable else None  # That row is about the first task with this id.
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
    """Valid takes more than a verdict that says so: nothing that is known may speak against it."""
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
    return ", ".join(dict.fromkeys(found.code for found in findings if found.level == "error"))


def _to_download(task: Task, dossier: TaskPage, is_public: bool) -> dict[str, Any] | None:
    if not dossier.is_proven or not dossier.proof or (is_public and dossier.gives_itself_away):
        return None
    return (agent.export if is_public else jsonl.export)(task, dossier.proof)


def _as_shown(checked: Checked, dossier: TaskPage, strict: bool) -> Checked:
    """The site may know of more than the record does."""
    if checked.state == "current" and not dossier.is_proven:
        return Checked(id=checked.id, state="invalid", message=dossier.reason)
    if checked.state == "current" and strict and dossier.findings:
        first = dossier.findings[0]
        return Checked(id=checked.id, state="warned", message=f"{first.code}: {first.message}")
    return checked


def _scores(results: Results, proven: set[str], shown: set[str]) -> list[Score]:
    """Best first. A task that is not proven counts for nobody."""
    models = {grade.model for name in shown for grade in results.grades.get(name, ())}
    counted = (grade for name in sorted(proven) for grade in results.grades.get(name, ()))
    found = {model: Score(model, 0, 0, (0, 1)) for model in models}
    for one in scores(counted, proven):
        found[one.model] = Score(one.model, one.resolved, one.tasks, one.interval)
    return sorted(found.values(), key=lambda one: (-one.resolved / (one.tasks or 1), one.model))
