"""`export` and `import`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from canonset.cli import options as shared


class ExportFormat(StrEnum):
    jsonl = "jsonl"
    agent = "agent"


class ImportFormat(StrEnum):
    jsonl = "jsonl"
    deepforge = "deepforge"
    kattis = "kattis"


def export(
    paths: shared.Paths,
    output: shared.Output,
    name: Annotated[
        ExportFormat,
        Option("--format", help="jsonl: rows with all files. agent: statement and starting code."),
    ] = ExportFormat.jsonl,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
) -> None:
    """Write the tasks that are valid and current as a data set."""
    from canonset.cli import listing
    from canonset.jobs.export import export
    from canonset.record import Records
    from canonset.sources import Selection

    selection = Selection(paths, one_record=bool(record))
    with Records(record) as records:
        results = export(selection, records, name, output, strict)
        raise typer.Exit(listing.exports(results, output, as_json))


def import_(
    name: Annotated[ImportFormat, Argument(metavar="FORMAT", help=", ".join(ImportFormat))],
    source: Annotated[Path, Argument(metavar="SOURCE", help="A file or folder in that format.")],
    output: shared.Output,
    sandbox: shared.SandboxOption = None,
    as_json: shared.Json = False,
) -> None:
    """Turn a data set into task folders and banks."""
    from canonset.cli import listing
    from canonset.jobs.importing import FORMATS

    with shared.lab(1, sandbox, cold=False) as lab:
        raise typer.Exit(listing.imports(FORMATS[name](source, output, lab), output, as_json))
