"""The `shell` command."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from canonset.cli import options as shared


def shell(
    path: Annotated[Path, Argument(metavar="TASK", help="A task's folder, a bank or a data set.")],
    command: Annotated[
        str | None, Option("--command", "-c", metavar="COMMAND", help="Run this, and exit.")
    ] = None,
    name: Annotated[
        str, Option("--id", metavar="ID", help="Which task to take, if TASK holds several.")
    ] = "",
    reference: Annotated[bool, Option("--reference", help="Lay the reference in.")] = False,
    tests: Annotated[bool, Option("--tests", help="Lay the hidden tests in.")] = False,
    sandbox: shared.SandboxOption = None,
) -> int:
    """Open a shell where an agent would work on a task. Exits with the shell's status."""
    from canonset.cli import console, terminal
    from canonset.operations.episodes.box import Box, Layers

    task = shared.selection([path]).only(name, cure="Name the folder of one, or give --id")
    with (
        shared.runtime(1, sandbox) as runtime,
        contextlib.closing(Box(task, runtime, Layers(reference, tests))) as box,
    ):
        if box.failed_build:
            terminal.note(f"The task's build command failed: {box.failed_build}")
        return console.attach(box, command)
