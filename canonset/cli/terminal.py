"""Terminal output. Control characters are escaped, so a task's text cannot drive the terminal."""

import contextlib
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

import typer

if TYPE_CHECKING:
    from canonset.model.base import Frozen

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Styled(NamedTuple):
    """Text with a colour and weight, which apply only when the output is a terminal."""

    text: str
    colour: str | None = None
    bold: bool = False


Piece = str | Styled


def say(*pieces: Piece) -> None:
    """Print a line to standard output."""
    _write(sys.stdout, pieces)


def note(*pieces: Piece) -> None:
    """Print a line to standard error."""
    _write(sys.stderr, pieces)


def complain(message: str) -> None:
    note(Styled("error", "red", bold=True), f": {message}")


def emit(row: "Frozen | dict[str, Any]") -> None:
    """Print one row of `--json` output."""
    from canonset import jsonl

    jsonl.write(sys.stdout, [row])
    sys.stdout.flush()


def indented(text: str, depth: int) -> str:
    return text.replace("\n", "\n" + " " * depth)


def one_line(text: str) -> str:
    return _escaped(text).replace("\n", "\\n").replace("\t", "\\t")


def headings(*names: str) -> list[Piece]:
    return [Styled(name, bold=True) for name in names]


def table(rows: Sequence[Sequence[Piece]], widest: int = 100) -> None:
    cells = [[_styled(piece) for piece in row] for row in rows]
    cells = [[cell._replace(text=one_line(cell.text)) for cell in row] for row in cells]
    columns = zip(*cells, strict=True)
    widths = [min(widest, max(_width(cell.text) for cell in column)) for column in columns]
    for row in cells:
        while row and not row[-1].text:
            row.pop()
        pieces: list[Piece] = []
        for cell, width in zip(row, widths, strict=False):
            pieces += [cell, " " * (max(width - _width(cell.text), 0) + 2)]
        say(*pieces[:-1])


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar if standard error is a terminal. Yields a function to advance it."""
    if total < 2 or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    with bars.Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda steps: bar.advance(task, steps)


def _write(stream: TextIO, pieces: Sequence[Piece]) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")
    line = ""
    for text, colour, bold in map(_styled, pieces):
        plain, is_styled = _escaped(text), coloured and (colour or bold)
        line += typer.style(plain, fg=colour, bold=bold or None) if is_styled else plain
    stream.write(f"{line}\n")
    stream.flush()


def _styled(piece: Piece) -> Styled:
    return Styled(piece) if isinstance(piece, str) else piece


def _escaped(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def _width(text: str) -> int:
    """The number of columns that the text fills. East Asian wide characters fill two."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
