"""The `audit` command."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from canonset.cli import options as shared
from canonset.errors import InputError
from canonset.model.text import suggestion

if TYPE_CHECKING:
    from canonset.kinds import Task


def audit(
    paths: shared.Paths,
    repeats: Annotated[
        int | None,
        Option(min=0, max=1000, metavar="N", help="Runs of each side. Default: 20; 0 for none."),
    ] = None,
    budget: Annotated[
        int, Option(min=1, metavar="SECONDS", help="Total run time allowed for each task.")
    ] = 240,
    seed: Annotated[
        int,
        Option(min=0, max=10**6, metavar="N", help="Varies the hash seeds, orders and inputs."),
    ] = 0,
    ids: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="Only this task. Repeatable.")
    ] = None,
    save: Annotated[
        list[str] | None,
        Option(metavar="SURVIVOR", help="Save this mutant in solutions/rejected/. Repeatable."),
    ] = None,
    suggest: Annotated[
        bool, Option("--suggest", help="Write a patch with tests that catch the survivors.")
    ] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="That patch. Default: suggested.patch."),
    ] = None,
    replay: Annotated[
        str | None, Option(metavar="TRIAL", help="Run only this trial, copied from a finding.")
    ] = None,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    scheduler: shared.Scheduler = "",
    shard: shared.ShardOption = "",
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show equivalent mutants, or a replay's output.")
    ] = False,
) -> int:
    """Show whether tasks are stable, strong and fair. Nothing is recorded."""
    from canonset.cli import audit_output
    from canonset.model.candidate import Trial
    from canonset.operations.audit import context, run, suggest_patch
    from canonset.operations.audit.run import replay as rerun

    if replay is not None and (save or suggest):
        raise InputError(f"--replay runs no mutants, so drop {'--save' if save else '--suggest'}")
    if output and not suggest:
        raise InputError("-o names the patch of --suggest. Add that, or redirect --json for rows")
    trial = None if replay is None else Trial.parse(replay)
    selection = shared.selection(paths, None, shard)
    tasks = _with_ids(selection, ids) if ids else selection
    patch = suggest_patch.SuggestedPatch(output, selection.shard) if suggest else None
    with shared.executor(scheduler, jobs, sandbox, cold) as executor:
        if trial:
            replays = (executor.call(partial(rerun, task, trial, repeats or 1)) for task in tasks)
            return audit_output.replays(replays, as_json, verbose)
        options = context.AuditOptions(seed=seed, budget=budget, save=save or (), suggest=suggest)
        if repeats is not None:
            options = options._replace(repeats=repeats)
        results = run.audit(tasks, options, executor)
        return audit_output.audits(
            results, len(tasks), options.save, as_json, strict, verbose, patch
        )


def _with_ids(tasks: Iterable["Task"], ids: list[str]) -> list["Task"]:
    """The tasks with these ids. An unknown id is an error."""
    known, chosen = set(), []
    for task in tasks:
        known.add(task.id)
        if task.id in ids:
            chosen.append(task)
    for name in ids:
        if name not in known:
            raise InputError(f'--id: no task here has the id "{name}"{suggestion(name, known)}')
    return chosen
