"""`new` and `mine`."""

import contextlib
import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from canonset.cli import options as shared
from canonset.cli import terminal
from canonset.errors import InputError

if TYPE_CHECKING:
    from canonset.operations.making.commits import Choices


class Kind(StrEnum):
    repo = "repo"
    stdio = "stdio"


class Runner(StrEnum):
    pytest = "pytest"
    node = "node"


Tests = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="Run only this folder, file or test. Repeatable."),
]
ChangedTests = Annotated[
    bool, Option("--changed-tests", help="Run only the test files that the commit changes.")
]


def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="Its name becomes the task's id.")],
    more_tests: Annotated[list[str] | None, Argument(hidden=True, metavar="TESTS")] = None,
    repo: Annotated[str, Option(metavar="PATH_OR_URL", help="Make it from a commit of this.")] = "",
    commit: Annotated[str, Option(metavar="SHA", help="The commit. Default: HEAD.")] = "",
    tests: Tests = None,
    changed_tests: ChangedTests = False,
    environment: shared.Environment = None,
    kind: Annotated[Kind | None, Option(help="Without --repo: the kind of task.")] = None,
    runner: Annotated[Runner | None, Option(help="Without --repo: its test runner.")] = None,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
    no_record: shared.NoRecord = False,
) -> None:
    """Make a task from a commit and verify it. Without --repo, write a small example."""
    from canonset.cli import verifying
    from canonset.operations.exchange import unpack
    from canonset.operations.making import commits
    from canonset.record import Records
    from canonset.sources import Selection

    if more_tests and not tests:
        raise InputError(f'`new` makes one folder, so "{more_tests[0]}" is one too many')
    if not repo:
        if commit or tests or changed_tests or environment:
            raise InputError("--commit, --tests, --changed-tests and --environment need --repo")
        unpack.new(folder, template=kind if kind is Kind.stdio else runner or Runner.pytest)
        terminal.say(f"Wrote {folder}. Next: canonset verify {shlex.quote(str(folder))}")
        return
    if kind is Kind.stdio or runner:
        raise InputError("with --repo the runner is detected, so drop --kind and --runner")
    choices = _choices([*(tests or ()), *(more_tests or ())], changed_tests, environment)
    with Records(record) as records, shared.runtime(jobs, sandbox) as runtime:
        result = commits.new(
            folder, repo, commit or "HEAD", choices, runtime, None if no_record else records
        )
    status = verifying.show([result], Selection([folder]), as_json, strict, verbose=False)
    terminal.note(f"Wrote {folder}. Its statement.md is the commit's message, so rewrite it")
    raise typer.Exit(status)


def mine(
    repo: Annotated[str, Argument(metavar="REPO", help="A clone, or a URL.")],
    output: shared.Output,
    revisions: Annotated[
        str, Option("--range", metavar="A..B", help="The commits, as git names them.")
    ] = "HEAD",
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    tests: Tests = None,
    changed_tests: ChangedTests = False,
    environment: shared.Environment = None,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = "",
    as_json: shared.Json = False,
    record: shared.RecordOption = None,
) -> None:
    """Make a task from each commit that changes source and tests, and keep the valid ones.

    Run it again to resume.
    """
    from canonset.cli import listing
    from canonset.operations.making.mine import Mine
    from canonset.projects.git import Repository
    from canonset.record import Records

    choices = _choices(tests or [], changed_tests, environment)
    with Records(record) as records, shared.executor(scheduler, jobs, sandbox) as executor:
        repository = Repository.open(repo, terminal.note)
        commits = repository.history(revisions, limit)
        results = Mine(repository, output, choices, executor).dig(commits, records)
        with contextlib.closing(results):
            raise typer.Exit(listing.mined(results, len(commits), as_json))


def _choices(tests: list[str], changed_tests: bool, environment: Path | None) -> "Choices":
    from canonset.operations.making.commits import Choices
    from canonset.projects.overrides import Overrides

    return Choices(tests, changed_tests, Overrides(environment).of())
