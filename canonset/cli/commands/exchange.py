"""`export`, `import` and `merge`."""

import contextlib
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from canonset.cli import options as shared
from canonset.cli import terminal
from canonset.errors import InputError


class ExportFormat(StrEnum):
    jsonl = "jsonl"
    agent = "agent"
    swebench = "swebench"
    harbor = "harbor"


class ImportFormat(StrEnum):
    jsonl = "jsonl"
    deepforge = "deepforge"
    kattis = "kattis"
    swebench = "swebench"


def export(
    paths: shared.Paths,
    output: shared.Output,
    name: Annotated[
        ExportFormat,
        Option(
            "--format",
            help="jsonl: rows with all files. agent: statement and starting code. "
            "swebench, harbor: for those harnesses.",
        ),
    ] = ExportFormat.jsonl,
    build: Annotated[bool, Option("--build", help="swebench, harbor: build the images.")] = False,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
) -> None:
    """Write the tasks that are valid and current as a data set."""
    from canonset.cli import listing
    from canonset.operations.exchange.export import Export
    from canonset.record import Records
    from canonset.sources import Selection

    selection = Selection(paths, one_record=bool(record))
    with Records(record) as records, contextlib.ExitStack() as stack:
        builder = stack.enter_context(shared.runtime(1, shared.Sandbox.docker)) if build else None
        results = Export(name, output, builder).run(selection, records, strict)
        raise typer.Exit(listing.exports(results, output, as_json))


def import_(
    name: Annotated[ImportFormat, Argument(metavar="FORMAT", help=", ".join(ImportFormat))],
    source: Annotated[Path, Argument(metavar="SOURCE", help="A file or folder in that format.")],
    output: shared.Output,
    repos: Annotated[
        list[str] | None,
        Option(
            "--repo",
            metavar="PATH_OR_URL",
            help="swebench: a clone, a folder of clones or a URL. Repeatable. "
            "Default: the row's image, or else GitHub.",
        ),
    ] = None,
    from_image: Annotated[
        bool, Option("--from-image", help="swebench: take source and environment from the image.")
    ] = False,
    environment: shared.Environment = None,
    only: Annotated[
        list[str] | None, Option(metavar="ID", help="swebench: just this row. Repeatable.")
    ] = None,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    as_json: shared.Json = False,
) -> None:
    """Turn a data set into task folders and banks."""
    from canonset.cli import listing
    from canonset.operations.exchange import importing, instances
    from canonset.projects.overrides import Overrides

    if name is not ImportFormat.swebench and (repos or from_image or environment or only):
        raise InputError("--repo, --from-image, --environment and --only are for swebench")
    with shared.runtime(jobs, sandbox) as runtime:
        if name is ImportFormat.swebench:
            choices = instances.Choices(repos or [], from_image, Overrides(environment), only or [])
            results = instances.import_all(source, output, runtime, choices)
        else:
            results = importing.FORMATS[name](source, output, runtime)
        raise typer.Exit(listing.imports(results, output, as_json))


def merge(
    sources: Annotated[list[Path], Argument(metavar="RECORD...", help="The shards' records.")],
    output: shared.Output,
) -> None:
    """Join records. Of two rows for one task, the more recently verified wins."""
    from canonset.model.text import count
    from canonset.operations.exchange.merge import merge

    terminal.note(f"{output} has {count(merge(sources, output), 'row')}")
