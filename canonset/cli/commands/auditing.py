"""`audit`."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from canonset.cli import options as shared
from canonset.errors import InputError

if TYPE_CHECKING:
    from canonset.kinds import Task


def audit(
    paths: shared.Paths,
    repeats: Annotated[
        int | None,
        Option(min=0, max=1000, metavar="N", help="Runs of each side. Default: 20; 0 for none."),
    ] = None,
    budget: Annotated[
        int, Option(min=1, metavar="SECONDS", help="Time for each task's runs, added up.")
    ] = 240,
    seed: Annotated[
        int,
        Option(min=0, max=10**6, metavar="N", help="Picks other hash seeds, orders and inputs."),
    ] = 0,
    ids: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="Only this task. May be repeated.")
    ] = None,
    save: Annotated[
        list[str] | None,
        Option(metavar="SURVIVOR", help="Keep it under solutions/rejected/. May be repeated."),
    ] = None,
    replay: Annotated[
        str | None, Option(metavar="TRIAL", help="Only run this, as a finding spells it.")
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
) -> None:
    """Show whether tasks are stable, strong and fair. Nothing is recorded."""
    from canonset.cli import auditing
    from canonset.model.trial import Trial
    from canonset.operations.audit import context, run
    from canonset.operations.audit import replay as replaying

    if replay is not None and save:
        raise InputError("--replay runs no mutants, so drop --save")
    trial = None if replay is None else Trial.parse(replay)
    selection = shared.selection(paths, None, shard)
    tasks = _named(selection, ids) if ids else selection
    with shared.executor(scheduler, jobs, sandbox, cold) as executor:
        if trial:
            replays = (
                executor.call(partial(replaying.replay, t, trial, repeats or 1)) for t in tasks
            )
            raise typer.Exit(auditing.replays(replays, as_json, verbose))
        options = context.Options(seed=seed, budget=budget, save=save or ())
        if repeats is not None:
            options = options._replace(repeats=repeats)
        results = run.audit(tasks, options, executor)
        view = auditing.View(as_json, strict, verbose)
        status = auditing.audits(results, len(tasks), options.save, view)
    raise typer.Exit(status)


def _named(tasks: Iterable["Task"], ids: list[str]) -> list["Task"]:
    from canonset.model.text import suggestion

    known, chosen = set(), []
    for task in tasks:
        known.add(task.id)
        chosen += [task] if task.id in ids else []
    for name in ids:
        if name not in known:
            raise InputError(f'--id: no task here has the id "{name}"{suggestion(name, known)}')
    return chosen
