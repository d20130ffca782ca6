"""The `new` and `mine` commands."""

import contextlib
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from typer import Argument, Option

from canonset.cli import options as shared
from canonset.cli import terminal
from canonset.errors import InputError

ExampleKind = Literal["repo", "stdio"]
if TYPE_CHECKING:
    ExampleRunner = str
else:
    # Each runner has a template. Importing the table of runners would slow every command's start.
    _TEMPLATES = (Path(__file__).parents[2] / "template").glob("*/task.toml")
    _NAMES = {path.parent.name for path in _TEMPLATES}.difference(get_args(ExampleKind))
    ExampleRunner = Literal[tuple(sorted(_NAMES))]
Tests = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="Run only this folder, file or test. Repeatable."),
]
ChangedTests = Annotated[
    bool, Option("--changed-tests", help="Run only the test files that the commit changes.")
]
Hidden = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="Count the changes to this file or folder as tests. Repeatable."),
]
Command = Annotated[
    str, Option(metavar="LINE", help="Run the tests with this shell line. It must write JUnit XML.")
]
Reports = Annotated[
    list[str] | None, Option(metavar="GLOB", help="The XML that --command writes. Repeatable.")
]


def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="Its name becomes the task's id.")],
    more_tests: Annotated[list[str] | None, Argument(hidden=True, metavar="TESTS")] = None,
    repo: Annotated[str, Option(metavar="PATH_OR_URL", help="The repository to start from.")] = "",
    commit: Annotated[str, Option(metavar="SHA", help="The commit. Default: HEAD.")] = "",
    tests: Tests = None,
    changed_tests: ChangedTests = False,
    hidden: Hidden = None,
    environment: shared.Environment = None,
    command: Command = "",
    reports: Reports = None,
    statement: Annotated[
        Path | None, Option(metavar="FILE", help="What the agent is told. Default: the message.")
    ] = None,
    by_reference: shared.ByReference = False,
    kind: Annotated[ExampleKind | None, Option(help="The kind of example to write.")] = None,
    runner: Annotated[ExampleRunner | None, Option(help="The example's test runner.")] = None,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
    record: shared.RecordOption = None,
    no_record: shared.NoRecord = False,
) -> int:
    """Make a task from a commit and verify it. Without --repo, write a small example."""
    from canonset.cli import verify_output
    from canonset.kinds.folder import id_of
    from canonset.operations.making.commits import TaskOptions
    from canonset.operations.making.new import from_commit, from_template

    if more_tests and not tests:
        raise InputError(f'`new` makes one folder, so "{more_tests[0]}" is one too many')
    if not repo:
        flags: dict[str, object] = {
            "commit": commit,
            "tests": tests,
            "changed-tests": changed_tests,
            "environment": environment,
            "hidden": hidden,
            "command": command,
            "reports": reports,
            "statement": statement,
            "by-reference": by_reference,
        }
        for name, value in flags.items():
            if value:
                raise InputError(f"--{name} needs --repo")
        from_template(folder, kind, runner)
        if as_json:
            terminal.emit({"id": id_of(folder), "path": str(folder)})
        write = terminal.note if as_json else terminal.say
        write(f"Wrote {folder}. Next: canonset verify {shlex.quote(str(folder))}")
        return 0
    if kind not in (None, "repo") or runner:
        raise InputError("with --repo the runner is detected, so drop --kind and --runner")
    options = TaskOptions.checked(
        (tests or []) + (more_tests or []),
        changed_tests,
        environment,
        command,
        reports or [],
        statement,
        by_reference,
        hidden or [],
    )
    started = time.monotonic()
    with shared.records(record) as records, shared.runtime(jobs, sandbox) as runtime:
        target = None if no_record else records
        result = from_commit(folder, repo, commit or "HEAD", options, runtime, target)
    selection = shared.selection([folder])
    status = verify_output.show(
        [result], selection, as_json, strict, verbose=False, started=started
    )
    advice = "" if statement else ". Its statement.md is the commit's message, so rewrite it"
    terminal.note(f"Wrote {folder}{advice}")
    return status


def mine(
    repo: Annotated[str, Argument(metavar="REPO", help="A clone, or a URL.")],
    output: shared.Output,
    revisions: Annotated[
        str, Option("--range", metavar="A..B", help="A git revision range.")
    ] = "HEAD",
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    tests: Tests = None,
    changed_tests: ChangedTests = False,
    hidden: Hidden = None,
    environment: shared.Environment = None,
    command: Command = "",
    reports: Reports = None,
    by_reference: shared.ByReference = False,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = "",
    as_json: shared.Json = False,
    record: shared.RecordOption = None,
) -> int:
    """Make a task from each commit that changes source and tests, and keep the valid ones.

    Run it again to resume.
    """
    from canonset.cli import listing
    from canonset.operations.making.commits import TaskOptions
    from canonset.operations.making.mine import Miner
    from canonset.projects.git import Repository

    options = TaskOptions.checked(
        tests or [],
        changed_tests,
        environment,
        command,
        reports or [],
        by_reference=by_reference,
        hidden=hidden or [],
    )
    with shared.records(record) as records, shared.executor(scheduler, jobs, sandbox) as executor:
        repository = Repository.open(repo, terminal.note)
        commits = repository.history(revisions, limit)
        results = Miner(repository, output, options, executor).run(commits, records)
        with contextlib.closing(results):
            return listing.mined(results, len(commits), as_json)
