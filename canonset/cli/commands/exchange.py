"""The `export`, `import` and `merge` commands."""

import contextlib
from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Argument, Option

from canonset.cli import options as shared
from canonset.cli import terminal
from canonset.cli.commands.make import Command, Reports, Tests
from canonset.errors import InputError
from canonset.model.text import count

ExportFormat = Literal["jsonl", "agent", "swebench", "harbor"]
ImportFormat = Literal["jsonl", "deepforge", "kattis", "swebench"]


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
    ] = "jsonl",
    build: Annotated[bool, Option("--build", help="swebench, harbor: build the images.")] = False,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
) -> int:
    """Write the tasks that are valid and current as a data set."""
    from canonset.cli import listing
    from canonset.operations.exchange.export import Export

    selection = shared.selection(paths, record)
    docker = shared.runtime(1, "docker") if build else contextlib.nullcontext()
    with shared.records(record) as records, docker as builder:
        results = Export(name, output, builder).run(selection, records, strict)
        return listing.exports(results, output, as_json)


def import_(
    name: Annotated[
        ImportFormat, Argument(metavar="FORMAT", help=", ".join(get_args(ImportFormat)))
    ],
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
    tests: Tests = None,
    command: Command = "",
    reports: Reports = None,
    by_reference: shared.ByReference = False,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    as_json: shared.Json = False,
    record: shared.RecordOption = None,
    no_record: shared.NoRecord = False,
) -> int:
    """Turn a data set into task folders and banks.

    Rows of swebench are also verified and recorded. Run it again to resume.
    """
    from canonset.cli import listing, rows_output
    from canonset.operations.exchange import importers
    from canonset.operations.exchange.instances.run import RowImporter, RowOptions
    from canonset.operations.making.commits import TaskOptions

    if name != "swebench":
        flags: dict[str, object] = {"repo": repos, "from-image": from_image, "only": only}
        flags |= {"environment": environment, "tests": tests, "by-reference": by_reference}
        flags |= {"command": command, "reports": reports, "record": record, "no-record": no_record}
        if given := [flag for flag, value in flags.items() if value]:
            raise InputError(f"--{given[0]} is only for swebench")
        with shared.runtime(jobs, sandbox) as runtime:
            imported = importers.import_tasks(name, source, output, runtime)
            return listing.imports(imported, output, as_json)
    chosen = TaskOptions.checked(
        tests or [], False, environment, command, reports or [], by_reference=by_reference
    )
    options = RowOptions(repos or [], from_image, only or [], chosen)
    with shared.records(record) as records, shared.runtime(jobs, sandbox) as runtime:
        importer = RowImporter(source, output, options, runtime, None if no_record else records)
        with contextlib.closing(importer.run()) as results:
            return rows_output.show(results, importer.total(), output, as_json)


def merge(
    sources: Annotated[list[Path], Argument(metavar="RECORD...", help="The shards' records.")],
    output: shared.Output,
) -> int:
    """Join records. If a task has several rows, the most recently verified one is kept."""
    from canonset.operations.exchange.merge import merge

    terminal.note(f"{output} has {count(merge(sources, output), 'row')}")
    return 0
