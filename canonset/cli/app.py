"""The program: its commands, and how an error ends it."""

import signal
import sys
from typing import Annotated

import typer
from typer import Option

from canonset.cli import terminal
from canonset.cli.commands import (
    auditing,
    exchange,
    grading,
    machine,
    making,
    proving,
    reporting,
    stdio,
)
from canonset.errors import CanonsetError, MachineError, StoppedError
from canonset.version import __version__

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


def run() -> None:
    terminal.prepare()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="canonset")
    except CanonsetError as error:
        terminal.complain(str(error))
        sys.exit(3 if isinstance(error, MachineError | StoppedError) else 2)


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


for _command in (
    proving.verify,
    proving.check,
    proving.lint,
    grading.grade,
    making.new,
    making.mine,
    exchange.export,
    exchange.import_,
    exchange.merge,
    stdio.fuzz,
    stdio.generate,
    auditing.audit,
    reporting.report,
    machine.doctor,
    machine.clean,
):
    app.command(_command.__name__.rstrip("_"))(_command)
