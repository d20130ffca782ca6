"""Bank files: JSON lines or a JSON array, gzipped or not, in our format or a known other one."""

import codecs
import re
from collections.abc import Iterator
from json import JSONDecodeError, JSONDecoder
from pathlib import Path
from typing import NamedTuple

from canonset import disk
from canonset.errors import MalformedError
from canonset.formats import humaneval, mbpp
from canonset.kinds import Origin, Task, Unreadable
from canonset.kinds.function import FunctionTask, values
from canonset.kinds.function.task import MARKS
from canonset.model.config import TaskSet

SUFFIXES = (".jsonl", ".json", ".jsonl.gz", ".json.gz")

# Inside a string these quotes would be escaped, so a record or an export does not match.
# With near misses, so that a bank whose keys are all misspelt is reported and not passed over.
_MARK = re.compile(
    rb'(?i)"(?:starter_?code|test_?cases|canonical_solution|test_list|test_setup_code)"\s*:'
)
_SPACE = re.compile(r"[\s,]*")
_START = 1 << 20


class Entry(NamedTuple):
    line: int
    value: object = None
    problem: str = ""


def is_bank(path: Path) -> bool:
    with disk.reading(path, only_the_start=True) as file, disk.errors("read", path):
        return bool(_MARK.search(file.read(_START)))


def size(path: Path) -> int:
    with disk.reading(path) as file:
        if not _is_array(path):
            return sum(1 for _ in disk.lines(file, path))
    return sum(1 for _ in entries(path))


def read(path: Path, task_set: TaskSet) -> Iterator[Task]:
    for line, value, problem in entries(path):
        origin, name = Origin(f"{path}:{line}", task_set), f"{path.name}:{line}"
        try:
            if not isinstance(value, dict):
                raise MalformedError(problem or "is not a JSON object")
            marks = {MARKS: value[MARKS]} if MARKS in value else {}
            if "canonical_solution" in value:
                value = humaneval.convert(value) | marks
            elif "test_list" in value:
                value = mbpp.convert(value) | marks
            yield FunctionTask(value, origin, name)
        except MalformedError as error:
            why = f"line {line} of {path.name} {error}"
            yield Unreadable(name, origin, why, recordable=False, like=FunctionTask)


def entries(path: Path) -> Iterator[Entry]:
    """The values of a file of JSON lines or of an array. A broken one costs only itself."""
    if _is_array(path):
        with disk.errors("read", path):
            yield from _elements(disk.whole_text(path, "as JSON lines").decode("utf-8-sig"))
        return
    with disk.reading(path) as file:
        for line in disk.lines(file, path):
            try:
                yield Entry(line.number, values.decode(line.data.decode()))
            except (ValueError, RecursionError) as error:
                yield Entry(line.number, problem=_why(error))


def _is_array(path: Path) -> bool:
    with disk.reading(path) as file, disk.errors("read", path):
        start = file.read(_START).removeprefix(codecs.BOM_UTF8).lstrip()
    return bool(re.match(rb"\[\s*[{\]]", start))


def _elements(text: str) -> Iterator[Entry]:
    decoder, at, line, counted = JSONDecoder(), text.index("[") + 1, 1, 0
    while (at := _skip(text, at)) < len(text) and text[at] != "]":
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
            yield Entry(line, value)
        except (ValueError, RecursionError) as error:
            if isinstance(error, ValueError) and values.allow_long_integers(error):
                continue
            yield Entry(getattr(error, "lineno", line), problem=_why(error))
            # The next element begins on a line with the same indentation as this one.
            indent = text[text.rfind("\n", 0, at) + 1 : at].replace("[", "")
            if (at := text.find(f"\n{indent}{{", at)) < 0:
                return
    if text[at:].strip() != "]":
        why = "should close the array and end the file; the file may have been cut off"
        yield Entry(line + text.count("\n", counted, at), problem=why)


def _skip(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def _why(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "is not UTF-8; save the file as UTF-8"
    if isinstance(error, JSONDecodeError):
        return f"is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return "is nested too deeply" if isinstance(error, RecursionError) else "has too long a number"
