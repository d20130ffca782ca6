"""The `--debug` flag, which shows canonset's log on standard error."""

import logging
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from canonset.cli import terminal


class _TerminalHandler(logging.Handler):
    """Writes each record as one line, so that a task's text cannot pose as another record."""

    def emit(self, record: logging.LogRecord) -> None:
        seconds = record.relativeCreated / 1000
        terminal.note(f"debug {seconds:7.3f}s {terminal.one_line(record.getMessage())}")


def _show_log(wanted: bool) -> None:
    if wanted:
        logger = logging.getLogger("canonset")
        logger.handlers = [_TerminalHandler()]
        logger.setLevel(logging.DEBUG)


_HELP = "Log sandboxes, builds, launches and retries to stderr."
Debug = Annotated[bool, Option("--debug", callback=_show_log, expose_value=False, help=_HELP)]


class DebuggableCommand(TyperCommand):
    """A command that also accepts the program's `--debug` after its own name."""

    def get_params(self, ctx: Any) -> list[Any]:
        inherited = [param for param in ctx.find_root().command.params if param.name == "debug"]
        return [*super().get_params(ctx), *inherited]
