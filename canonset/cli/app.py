"""The commands. Each imports what it needs when it runs, to keep the others quick to start."""

import contextlib
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from canonset.cli import options as shared
from canonset.cli import terminal
from canonset.errors import CanonsetError, InputError, MachineError
from canonset.version import __version__

if TYPE_CHECKING:
    from canonset.environments.lab import Lab

app = typer.Typer(
    help="Prove that coding tasks are sound: their tests fail on the starting code, "
    "pass twice on the reference, and never touch the network.",
    epilog="Exit status: 0 all good; 1 a task is invalid or a check failed; "
    "2 wrong usage or an unreadable input; 3 something could not be judged.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class ExportFormat(StrEnum):
    jsonl = "jsonl"
    agent = "agent"


class ImportFormat(StrEnum):
    jsonl = "jsonl"
    deepforge = "deepforge"
    kattis = "kattis"


class Kind(StrEnum):
    repo = "repo"
    stdio = "stdio"


class Runner(StrEnum):
    pytest = "pytest"
    node = "node"


def run() -> None:
    terminal.prepare()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="canonset")
    except CanonsetError as error:
        terminal.complain(str(error))
        sys.exit(3 if isinstance(error, MachineError) else 2)


def _print_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"canonset {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _lab(jobs: int | None, sandbox: shared.Sandbox | None, cold: bool) -> "Lab":
    from canonset import batch
    from canonset.environments.lab import Lab

    return Lab(jobs or batch.cores(), sandbox and sandbox.value, cold, say=terminal.note)


@app.command()
def verify(
    paths: shared.Paths,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show each run's output and exit status.")
    ] = False,
    record: shared.RecordOption = None,
    no_record: shared.NoRecord = False,
    changed: Annotated[
        bool, Option("--changed", help="Skip tasks whose row is not stale.")
    ] = False,
    refresh: Annotated[bool, Option("--refresh", help="Rewrite rows that prove the same.")] = False,
    prune: Annotated[bool, Option("--prune", help="Drop rows whose task is gone.")] = False,
) -> None:
    """Run the starting code once and the reference twice, and record the result."""
    from canonset.cli import verifying
    from canonset.jobs.verify import Recording, verify_and_record
    from canonset.record import Records
    from canonset.sources import Selection

    if no_record and (refresh or prune):
        raise InputError("--refresh and --prune write the record, so drop --no-record")
    selection = Selection(paths, one_record=bool(record))
    if prune and not selection.sets:
        raise InputError("--prune needs a folder of tasks, to tell which of them are gone")
    recording = Recording(not no_record, changed, refresh, prune)
    with Records(record) as records, _lab(jobs, sandbox, cold) as lab:
        results = verify_and_record(selection, records, lab, recording)
        with contextlib.closing(results):
            status = verifying.show(results, selection, as_json, strict, verbose)
    raise typer.Exit(status)


@app.command()
def check(
    paths: shared.Paths,
    rerun: Annotated[bool, Option("--rerun", help="Also compare with a fresh run.")] = False,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
) -> None:
    """Fail unless each task has a valid row that is not stale. Runs nothing."""
    from canonset.cli import listing
    from canonset.jobs.check import check
    from canonset.record import Records
    from canonset.sources import Selection

    selection = Selection(paths, one_record=bool(record))
    with Records(record) as records, contextlib.ExitStack() as stack:
        lab = stack.enter_context(_lab(jobs, sandbox, cold)) if rerun else None
        raise typer.Exit(listing.checks(check(selection, records, strict, lab), as_json))


@app.command()
def lint(paths: shared.Paths, as_json: shared.Json = False, strict: shared.Strict = False) -> None:
    """Check the structure of tasks. Runs nothing."""
    from canonset.cli import listing
    from canonset.sources import Selection

    raise typer.Exit(listing.lints(Selection(paths), as_json, strict))


@app.command()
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


@app.command("import")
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

    with _lab(1, sandbox, cold=False) as lab:
        raise typer.Exit(listing.imports(FORMATS[name](source, output, lab), output, as_json))


@app.command()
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
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
    no_record: shared.NoRecord = False,
) -> None:
    """Judge answers: do they pass every test that the task's proof lists?"""
    from canonset.cli import grading
    from canonset.jobs import answer_files
    from canonset.jobs.grade_all import Grading
    from canonset.record import Records
    from canonset.sources import Selection

    selection = Selection(paths, one_record=bool(record))
    answers = answer_files.read(selection, patch, tree, predictions, model)
    with Records(record) as records, _lab(jobs, sandbox, cold) as lab:
        job = Grading(selection, records, lab, write=not no_record)
        with contextlib.closing(job.grades(answers, output)) as grades:
            status = grading.show(grades, job, len(answers), as_json, strict)
    raise typer.Exit(status)


@app.command()
def fuzz(
    folder: shared.StdioFolder,
    cases: Annotated[int, Option(min=1, metavar="N", help="How many inputs to try.")] = 1000,
    first: Annotated[int, Option(min=0, metavar="IDX", help="The first input's index.")] = 1,
    save: Annotated[bool, Option("--save", help="Keep a counterexample as a hidden case.")] = False,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
) -> None:
    """Compare a stdio task's primary solution with its brute force, on tiny inputs."""
    from canonset.cli import listing
    from canonset.jobs.fuzz import fuzz

    with _lab(jobs, sandbox, cold) as lab, terminal.progress(cases) as advance:
        result = fuzz(folder, range(first, first + cases), lab, save, advance)
    raise typer.Exit(listing.fuzzed(result, as_json, strict))


@app.command()
def generate(
    folder: shared.StdioFolder,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
) -> None:
    """Write a stdio task's hidden cases, from its generator and its primary solution.

    The generator is called as `0 NAME` for each of edge_cases in task.toml, and as `IDX` for
    1 to random_cases.
    """
    from canonset.cli import listing
    from canonset.jobs.generate import generate

    with _lab(jobs, sandbox, cold=False) as lab:
        raise typer.Exit(listing.generated(generate(folder, lab), as_json, strict))


@app.command()
def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="Its name becomes the task's id.")],
    kind: Annotated[Kind, Option(help="The kind of task.")] = Kind.repo,
    runner: Annotated[Runner, Option(help="A repo task's test runner.")] = Runner.pytest,
) -> None:
    """Write a small task that verifies as it stands."""
    import shlex

    from canonset.jobs.unpack import new

    new(folder, template=runner if kind is Kind.repo else kind)
    terminal.say(f"Wrote {folder}. Next: canonset verify {shlex.quote(str(folder))}")


@app.command()
def doctor(as_json: shared.Json = False) -> None:
    """Say what works on this machine, and how to get the rest."""
    from canonset.cli import listing
    from canonset.jobs.doctor import doctor

    raise typer.Exit(listing.symptoms(doctor(), as_json))
