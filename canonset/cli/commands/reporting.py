"""`report`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from canonset.cli import options as shared
from canonset.cli.terminal import note, one_line
from canonset.errors import InputError
from canonset.model.text import count


def report(
    paths: shared.Paths,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The site's folder.")],
    public: Annotated[
        bool, Option("--public", help="Leave out references, hidden tests and outputs.")
    ] = False,
    practice: Annotated[
        bool, Option("--practice", help="Let readers solve function problems in the page.")
    ] = False,
    audits: Annotated[
        list[Path] | None,
        Option("--audit", metavar="FILE", help="Rows from `audit --json`. May be repeated."),
    ] = None,
    grades: Annotated[
        list[Path] | None,
        Option("--grades", metavar="FILE", help="Rows from `grade --json`. May be repeated."),
    ] = None,
    title: Annotated[
        str, Option("--title", metavar="TEXT", help="The name of the set.")
    ] = "Coding tasks",
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
) -> None:
    """Write a static site that shows each task and its proof. Runs nothing."""
    from canonset.cli import listing
    from canonset.operations.report.results import Results
    from canonset.operations.report.site import Style, report
    from canonset.record import Records
    from canonset.sources import Selection

    if public and practice:
        raise InputError(
            "--practice puts each problem's cases and expected values in its page, "
            "which --public must leave out. Drop one of them"
        )
    selection = Selection(paths, one_record=bool(record))
    results = Results(audits or [], grades or [])
    with Records(record) as records:
        done = report(selection, records, results, output, Style(title, public, practice), strict)

    status = listing.checks(done.standings, as_json)
    _left_out("audit", "of an earlier version of the task", done.stale_audits)
    _left_out("grade", "of an earlier version of the task", done.stale_grades)
    _left_out("result", "for no task of the site", done.unknown)
    if practice and not done.exercises:
        note("No valid function problem is among the tasks, so there is nothing to practise")
    note(f"Wrote {output / 'index.html'}", "" if public else ", which shows the answers")
    raise typer.Exit(status)


def _left_out(noun: str, why: str, ids: list[str]) -> None:
    if ids:
        some = one_line(", ".join(ids[:5])) + (", ..." if len(ids) > 5 else "")
        note(f"Left out {count(len(ids), noun)} {why}: {some}")
