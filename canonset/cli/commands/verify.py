"""The `verify`, `check` and `lint` commands."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Option

from canonset.cli import options as shared
from canonset.errors import InputError

_Junit = Annotated[
    Path | None, Option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
]
_Summary = Annotated[
    Path | None, Option("--summary", metavar="FILE", help="Also write a summary in Markdown.")
]


def verify(
    paths: shared.Paths,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    scheduler: shared.Scheduler = "",
    shard: shared.ShardOption = "",
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show each run's output and exit status.")
    ] = False,
    record: shared.RecordOption = None,
    no_record: shared.NoRecord = False,
    changed: Annotated[bool, Option("--changed", help="Skip tasks that are unchanged.")] = False,
    refresh: Annotated[bool, Option("--refresh", help="Rewrite unchanged rows too.")] = False,
    prune: Annotated[bool, Option("--prune", help="Drop rows whose task is gone.")] = False,
    junit: _Junit = None,
    summary: _Summary = None,
) -> int:
    """Run the starting code once and the reference twice, and record the result."""
    from canonset.cli import verify_output
    from canonset.operations.report.summaries import Summaries, removed_on_error
    from canonset.operations.verify import Recording, verify_and_record

    if no_record and (refresh or prune):
        raise InputError("--refresh and --prune write the record, so drop --no-record")
    if prune and shard:
        raise InputError("--prune needs the whole set, so drop --shard")
    with removed_on_error(junit, summary):
        selection = shared.selection(paths, record, shard)
    if prune and not selection.sets:
        raise InputError("--prune needs a folder of tasks, to tell which of them are gone")
    only_totals = not (as_json or verbose or junit or summary)
    recording = Recording(not no_record, changed, refresh, prune, only_totals)
    with (
        Summaries("verify", junit, summary, selection, record) as summaries,
        shared.records(record) as records,
        shared.executor(scheduler, jobs, sandbox, cold) as executor,
    ):
        results = verify_and_record(selection, records, executor, recording)
        with contextlib.closing(results):
            collected = summaries.of_rows(results, strict)
            return verify_output.show(collected, selection, as_json, strict, verbose)


def check(
    paths: shared.Paths,
    rerun: Annotated[bool, Option("--rerun", help="Also compare with a fresh run.")] = False,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
    junit: _Junit = None,
    summary: _Summary = None,
) -> int:
    """Fail unless each task has a valid row that is not stale. Runs nothing."""
    from canonset.cli import listing
    from canonset.operations.check import check
    from canonset.operations.report.summaries import Summaries, removed_on_error

    with removed_on_error(junit, summary):
        selection = shared.selection(paths, record)
    summaries = Summaries("check", junit, summary, selection, record)
    runner = shared.runtime(jobs, sandbox, cold) if rerun else contextlib.nullcontext()
    with summaries, shared.records(record) as records, runner as runtime:
        results = check(selection, records, strict, runtime)
        return listing.checks(summaries.of_checks(results), as_json)


def lint(paths: shared.Paths, as_json: shared.Json = False, strict: shared.Strict = False) -> int:
    """Check the structure of tasks. Runs nothing."""
    from canonset.cli import listing

    return listing.lints(shared.selection(paths), as_json, strict)
