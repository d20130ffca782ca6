"""Decides whether an answer's Python needs a closer look, and plans it for `guest.inspection`.

Tracing is slow and probing changes state, so neither happens in the run that gives the verdict.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Iterable, Iterator

from canonset.guest.inspection import PLACE, SIGNS
from canonset.model.run import Run

if TYPE_CHECKING:
    from canonset.runners.base import Suite

# Code with none of these words has no ordinary way to give a sign. They prove nothing.
_MEANS = re.compile(
    r"__(?:eq|ne|contains|[lg][te]|r?sub)__|\bcompare *=|\b_?ANY\b|[Mm]ock|approx\b"
    r"""|\b(?:exec|eval|new_class|__import__|import_module)\b|\btype\([^()]*,|["']__["'{%]"""
    r"|_getframe|f_back|\b(?:inspect|traceback|linecache|currentframe|stack\(\)|modules)\b"
    r"|\b(?:environ|getenv|p?open|Popen|read_text|read_bytes|FileIO|fileinput|shutil)\b"
    r"|\b(?:subprocess|system|runpy|pkgutil|importlib|pytest)\b|\btests?[./_]|_test\b"
    r"|\bgetattr\((?:os|sys|io|builtins)\b"
)
_COMPARISON = re.compile(r"def __(?:eq|ne|contains|[lg][te]|r?sub)__")


def sign_of(alarm: str) -> str:
    """Leave out the place, in which an answer's alarm differs from the reference's."""
    sign = alarm.partition(PLACE)[0]
    return sign if sign in SIGNS else alarm


def plan(suite: Suite) -> dict[str, Any] | None:
    """Return the guest's argument `inspection`, or None if there is nothing to look for."""
    changed: dict[str, list[int]] = {}
    new: dict[str, list[int]] = {}
    text: list[str] = []
    paths = [path for path in suite.written if path.endswith(".py")]
    before = {
        path: _lines(old.data) for path, old in suite.replaced.items() if path.endswith(".py")
    }
    known = {line for lines in before.values() for _, line in lines}
    for path in paths:
        lines = _lines(suite.written[path].data)
        # A line is changed unless it follows the same line as before, and new unless it has moved.
        pairs = {(last, line) for _, last, line in _with_previous(before.get(path, []))}
        changed[path] = [n for n, last, line in _with_previous(lines) if (last, line) not in pairs]
        new[path] = [number for number, line in lines if line not in known]
        text += _with_comparisons(lines, set(changed[path]), set(new[path]))
    if not suite.is_reference and not _MEANS.search("\n".join(text)):
        return None
    return {
        "is_reference": suite.is_reference,
        "changed": changed,
        "new": new,
        "text": "\n".join(text),
        "tests": [path for path in suite.test_files if path not in suite.inline],
        "inline": list(suite.inline),
    }


def seconds_for(first: Run) -> float:
    """Tracing slows some code a great deal. The traced run is given up after this long."""
    return 20 + 10 * first.seconds


def alarms(first: Run, second: Run, is_reference: bool) -> frozenset[str]:
    """Return the signs that the traced run gave."""
    passed = (test for test, outcome in first.tests.items() if outcome.status == "pass")
    is_cut_short = second.limit or any(second.outcome(one).status == "timeout" for one in passed)
    if is_reference and is_cut_short:
        return frozenset(SIGNS)  # What the reference was not seen to avoid, an answer may do.
    return frozenset(alarm for alarm in second.alarms if sign_of(alarm) in SIGNS)


def _lines(data: bytes) -> list[tuple[int, str]]:
    """Return the lines that are neither blank nor comments, with their numbers."""
    stripped = (line.strip().decode(errors="replace") for line in data.splitlines())
    return [(number, line) for number, line in enumerate(stripped, 1) if line[:1] not in "#"]


def _with_previous(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    previous = ""
    for number, line in lines:
        yield number, previous, line
        previous = line


def _with_comparisons(
    lines: Iterable[tuple[int, str]], changed: set[int], new: set[int]
) -> Iterator[str]:
    """Yield the new lines, and the first line of each comparison method that has changed."""
    heading = ""
    for number, line in lines:
        is_heading = line.startswith(("def ", "class ", "@"))
        if is_heading:
            heading = line if _COMPARISON.match(line) else ""
        if number in new:
            yield line
        if number in changed and heading and not is_heading:
            yield heading
