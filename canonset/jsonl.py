"""The one place that reads and writes JSON Lines.

`jsonlines` is imported on first use, so that a command that writes no such file does not wait.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from canonset import disk
from canonset.model.base import Frozen

# Escaping all but ASCII means that no reader can take a character in a row for a line end.
_encode = json.JSONEncoder(separators=(",", ":")).encode

# A line may begin with a byte order mark, or with the separator of RFC 7464.
_MARKS = ("\ufeff", "\x1e")


class JsonLine(NamedTuple):
    """One line of a file: the value that it holds, or the error that reading it gave."""

    number: int
    value: Any = None
    error: BaseException | None = None
    text: str | bytes = ""  # without its line end, and bytes only if it is not UTF-8
    end: int = 0  # the offset in the file at which `text` ends

    @property
    def problem(self) -> str:
        """The error as words that can follow "line 3", or an empty string if there is none."""
        match self.error:
            case UnicodeDecodeError():
                return "is not UTF-8; save the file as UTF-8"
            case json.JSONDecodeError(msg=message, colno=column):
                return f"is not valid JSON: {message.removesuffix(' at')} at column {column}"
            case RecursionError():
                return "is nested too deeply"
            case ValueError():
                return "has too long a number"
        return str(self.error or "")


def read(path: Path, loads: Callable[[str], object]) -> Iterator[JsonLine]:
    """Parse each line that is not blank with `loads`. A broken line does not stop the rest."""
    with disk.reading(path) as file:
        yield from read_from(file, path, loads)


def read_from(file: IO[bytes], path: Path, loads: Callable[[str], object]) -> Iterator[JsonLine]:
    """Like `read`, for a file that is already open."""
    for number, data, end in disk.lines(file, path):
        text: str | bytes = data
        try:
            text = data.decode()
            if text.startswith(_MARKS):
                text = text[1:]
            if text and not text.isspace():
                yield JsonLine(number, loads(text), None, text, end)
        except (ValueError, RecursionError) as error:
            yield JsonLine(number, None, error, text, end)


def write(file: IO[bytes] | IO[str], rows: Iterable[Frozen | dict[str, Any]]) -> None:
    import jsonlines

    jsonlines.Writer(file, dumps=_dumps).write_all(rows)


def append(path: Path, row: Frozen) -> None:
    with disk.appending(path) as file:
        write(file, [row])


def _dumps(row: Frozen | dict[str, Any]) -> str:
    return row.to_json() if isinstance(row, Frozen) else _encode(row)
