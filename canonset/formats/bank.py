"""Banks of function problems: JSON lines or a JSON array, in our format or a published one."""

import re
from collections.abc import Iterable, Iterator
from json import JSONDecoder
from pathlib import Path

from canonset import disk, jsonl
from canonset.errors import MalformedError
from canonset.formats import evalplus, humaneval, mbpp
from canonset.jsonl import JsonLine
from canonset.kinds import Origin, Task, Unreadable
from canonset.kinds.function import values
from canonset.kinds.function.task import MARKS, FunctionTask
from canonset.model.config import TaskSet
from canonset.model.text import decode_with_encoding

SUFFIXES = (".jsonl", ".json", ".jsonl.gz", ".json.gz")

# Keys that only a bank has. A record holds them inside strings, where the quotes are escaped, so
# it does not match. Near misses match, so that a bank with misspelt keys is reported, not skipped.
_MARK = re.compile(
    rb'(?i)"(?:starter_?code|test_?cases|canonical_solution|test_list|test_setup_code)"\s*:'
)
_NEXT_ELEMENT = re.compile(r"[^\s,]")
_START = 1 << 20  # This many bytes are enough to tell what kind of file it is.


def is_bank(path: Path) -> bool:
    with disk.reading(path, only_the_start=True) as file, disk.errors("read", path):
        return bool(_MARK.search(file.read(_START)))


def size(path: Path) -> int:
    """How many entries the file has, for the progress bar. Lines are counted, not parsed."""
    with disk.reading(path) as file:
        return sum(1 for _ in (entries(path) if _is_array(path) else disk.lines(file, path)))


def read(path: Path, task_set: TaskSet) -> Iterator[Task]:
    yield from tasks(entries(path), path, task_set)


def tasks(some: Iterable[JsonLine], path: Path, task_set: TaskSet) -> Iterator[Task]:
    """The problems that these entries of the bank at `path` hold."""
    place, file_name = str(path), path.name
    for entry in some:
        line, value = entry.number, entry.value
        origin, name = Origin(f"{place}:{line}", task_set), f"{file_name}:{line}"
        try:
            if not isinstance(value, dict):
                raise MalformedError(entry.problem or "is not a JSON object")
            marks = {MARKS: value[MARKS]} if MARKS in value else {}
            warnings = []
            if evalplus.is_row(value):
                value = evalplus.convert(value) | marks
            elif "canonical_solution" in value:
                value = humaneval.convert(value) | marks
            elif "test_list" in value:
                challenge = task_set.settings.bank.challenge_tests
                warnings = mbpp.unused(value) if challenge is None else []
                value = mbpp.convert(value, bool(challenge)) | marks
            yield FunctionTask(value, origin, name, warnings)
        except MalformedError as error:
            why = f"line {line} of {path.name} {error}"
            yield Unreadable(name, origin, why, recordable=False, like=FunctionTask)


def entries(path: Path) -> Iterator[JsonLine]:
    """The values in a file of JSON lines or a JSON array. A broken one does not stop the rest."""
    if not _is_array(path):
        return jsonl.read(path, values.decode)
    with disk.errors("read", path):
        return _elements(decode_with_encoding(disk.whole(path, "as JSON lines", unpack=True))[0])


def _is_array(path: Path) -> bool:
    with disk.reading(path) as file, disk.errors("read", path):
        start, _ = decode_with_encoding(file.read(_START), "replace")
    return bool(re.match(r"\s*\[\s*[{\]]", start))


def _elements(text: str) -> Iterator[JsonLine]:
    """Parse an array one element at a time, so that each has a line number and can fail alone."""
    decoder, at, line, counted = JSONDecoder(), text.index("[") + 1, 1, 0
    while (start := _NEXT_ELEMENT.search(text, at)) and text[at := start.start()] != "]":
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
            yield JsonLine(line, value, text=text[counted:at])
        except (ValueError, RecursionError) as error:
            if isinstance(error, ValueError) and values.allow_long_integers(error):
                continue
            yield JsonLine(getattr(error, "lineno", line), error=error)
            # The next element begins on a line with the same indentation as this one.
            indent = text[text.rfind("\n", 0, at) + 1 : at].replace("[", "")
            if (at := text.find(f"\n{indent}{{", at)) < 0:
                return
    if text[at:].strip() != "]":
        why = MalformedError(
            "should close the array and end the file; the file may have been cut off"
        )
        yield JsonLine(line + text.count("\n", counted, at if start else None), error=why)
