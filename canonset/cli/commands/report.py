"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from canonset.cli import options as shared
from canonset.cli.terminal import note, one_line
from canonset.errors import InputError
from canonset.model.text import count


def report(
    paths: shared.Paths,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The site's folder.")],
    public: Annotated[bool, Option("--public", help="Leave out whatever shows an answer.")] = False,
    practice: Annotated[
        bool, Option("--practice", help="Let readers solve function problems in the page.")
    ] = False,
    audits: Annotated[
        list[Path] | None,
        Option("--audit", metavar="FILE", help="Rows from `audit --json`. Repeatable."),
    ] = None,
    grades: Annotated[
        list[Path] | None,
        Option("--grades", metavar="FILE", help="Rows from `grade --json`. Repeatable."),
    ] = None,
    title: Annotated[str, Option(metavar="TEXT", help="The name of the set.")] = "Coding tasks",
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
) -> int:
    """Write a static site that shows each task and its proof. Runs nothing."""
    from canonset.cli import listing
    from canonset.operations.report.site import ResultFiles, SiteOptions, report

    if public and practice:
        why = "--practice puts each problem's cases and expected values in its page"
        raise InputError(f"{why}, which --public must leave out. Drop one of them")
    selection = shared.selection(paths, record)
    results = ResultFiles(audits or [], grades or [])
    options = SiteOptions(title, public, practice, strict)
    with shared.records(record) as records:
        done = report(selection, records, results, output, options)

    status = listing.checks(done.states, as_json)
    _note_left_out("audit", "of an earlier version of the task", done.stale_audits)
    _note_left_out("grade", "of an earlier version of the task", done.stale_grades)
    _note_left_out("result", "for no task of the site", done.unknown)
    if practice and not done.exercises:
        note("No valid function problem is among the tasks, so there is nothing to practise")
    note(f"Wrote {output / 'index.html'}", "" if public else ", which shows the answers")
    return status


def _note_left_out(noun: str, why: str, ids: list[str]) -> None:
    if ids:
        some = one_line(", ".join(ids[:5])) + (", ..." if len(ids) > 5 else "")
        note(f"Left out {count(len(ids), noun)} {why}: {some}")
