"""The `grade` command."""

import contextlib
from pathlib import Path
from typing import Annotated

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
        Option("--output", "-o", metavar="FILE", help="Append rows here, and resume from it."),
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
) -> int:
    """Judge answers: do they pass every test that the task's proof lists?"""
    from canonset.cli import grade_output
    from canonset.operations.grade.answers import read_answers
    from canonset.operations.grade.predictions import Grading

    selection = shared.selection(paths, record, shard)
    given = read_answers(selection, patch, tree, predictions, model)
    with (
        shared.records(record) as records,
        shared.executor(scheduler, jobs, sandbox, cold) as executor,
    ):
        grading = Grading(selection, records, executor, write=not no_record)
        with contextlib.closing(grading.grades(given, output)) as grades:
            return grade_output.show(grades, grading, len(given), as_json, strict)
