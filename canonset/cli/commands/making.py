"""`new` and `mine`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from canonset.cli import terminal


class Kind(StrEnum):
    repo = "repo"
    stdio = "stdio"


class Runner(StrEnum):
    pytest = "pytest"
    node = "node"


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
