"""`grade`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from canonset.cli import options as shared


def grade(
    paths: shared.Paths,
    patch: Annotated[Path | None, Option(metavar="FILE", help="One answer, as a diff.")] = None,
    tree: Annotated[
        Path | None, Option("--dir", metavar="TREE", help="One answer, as a working copy.")
    ] = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="SWE-bench predictions, or completions.")
    ] = None,
    model: Annotated[str, Option(metavar="NAME", help="For answers that name no model.")] = "",
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Add rows here, and resume from it."),
    ] = None,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    scheduler: shared.Scheduler = "",
    shard: shared.ShardOption = "",
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
    no_record: shared.NoRecord = False,
) -> None:
    """Judge answers: do they pass every test that the task's proof lists?"""
    from canonset.cli import grading
    from canonset.operations.grade import answers
    from canonset.operations.grade.predictions import Grading
    from canonset.record import Records

    selection = shared.selection(paths, record, shard)
    given = answers.read(selection, patch, tree, predictions, model)
    with Records(record) as records, shared.executor(scheduler, jobs, sandbox, cold) as executor:
        job = Grading(selection, records, executor, write=not no_record)
        with contextlib.closing(job.grades(given, output)) as grades:
            status = grading.show(grades, job, len(given), as_json, strict)
    raise typer.Exit(status)
