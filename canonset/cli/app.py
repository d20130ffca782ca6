"""The `canonset` program: its list of commands, and the exit status for each kind of error."""

import signal
import sys
from typing import Annotated

import typer
from typer import Option

from canonset.cli import streams, terminal
from canonset.cli.commands import (
    audit,
    exchange,
    grade,
    machine,
    make,
    report,
    shell,
    stdio,
    verify,
)
from canonset.cli.debug import Debug, DebuggableCommand
from canonset.errors import CanonsetError, MachineError, StoppedError
from canonset.version import __version__


def _exit_with(status: int, **_root_options: object) -> None:
    """Each command returns its exit status."""
    raise typer.Exit(status)


app = typer.Typer(
    help="Prove that coding tasks are sound: their tests fail on the starting code, "
    "pass twice on the reference, and never touch the network.",
    epilog="Exit status: 0 all good; 1 a task is invalid or a check failed; "
    "2 wrong usage or an unreadable input; 3 something could not be judged.",
    result_callback=_exit_with,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def run() -> None:
    streams.prepare()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="canonset")
    except CanonsetError as error:
        terminal.complain(str(error))
        sys.exit(3 if isinstance(error, MachineError | StoppedError) else 2)
    except SystemExit as ending:
        if ending.code in (0, 1, 3) and (failure := streams.lost_output()):
            cure = "Send it somewhere else or free some space, and run it again"
            terminal.complain(f"cannot write standard output: {failure.strerror}. {cure}")
            sys.exit(3)
        raise


def _print_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"canonset {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    debug: Debug = False,
) -> None:
    pass


for _command in (
    verify.verify,
    verify.check,
    verify.lint,
    grade.grade,
    shell.shell,
    make.new,
    make.mine,
    exchange.export,
    exchange.import_,
    exchange.merge,
    stdio.fuzz,
    stdio.generate,
    audit.audit,
    report.report,
    machine.doctor,
    machine.clean,
):
    app.command(_command.__name__.rstrip("_"), cls=DebuggableCommand)(_command)
