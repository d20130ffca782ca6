"""The files that `verify` and `check` write for a CI system."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from canonset import disk, record
from canonset.errors import CanonsetError, InputError
from canonset.formats import ci
from canonset.formats.ci import Result
from canonset.model import wording
from canonset.model.row import Row
from canonset.report import matrix
from canonset.sources import SETTINGS, Selection

if TYPE_CHECKING:
    from canonset.operations.check import Checked
    from canonset.operations.verify import StillValid, Verified

_MOST_LINES = 200  # Longer matrices are cut short.
_WRITTEN_BY_CANONSET = re.compile(rb'(?s)(?:#+ |<\?xml.*?name=").{0,9}canonset')


class Summaries:
    """Collects results as they are printed, and writes the files however the command ends."""

    def __init__(
        self,
        command: str,
        junit: Path | None,
        markdown: Path | None,
        selection: Selection,
        chosen_record: Path | None,
    ) -> None:
        wanted = [(junit, ci.junit), (markdown, ci.markdown)]
        self._paths = {path: render for path, render in wanted if path}
        self._command, self._selection = command, selection
        self._results: list[Result] = []
        if junit and markdown and os.path.realpath(junit) == os.path.realpath(markdown):
            raise InputError(f"--junit and --summary both name {junit}. Give each its own file")
        for path in self._paths:
            disk.refuse_an_input(path, inputs_of(selection, chosen_record))

    def of_rows(
        self, results: Iterable["Verified | StillValid"], strict: bool
    ) -> Iterator["Verified | StillValid"]:
        from canonset.operations.verify import StillValid

        for result in results:
            if self._paths:
                assert not isinstance(result, StillValid), "a summary needs every row"
                self._results.append(_of_row(result.row, strict, result.ran))
            yield result
        for found in self._selection.miscounts() if self._paths else ():
            problem = f"{found.code}: {found.message}"
            self._results.append(Result(SETTINGS, "failed", "invalid", problems=(problem,)))

    def of_checks(self, results: Iterable["Checked"]) -> Iterator["Checked"]:
        for result in results:
            if self._paths:
                problems = (result.message,) if result.message else ()
                outcome = _outcome(result.state == "current", result.state)
                self._results.append(Result(result.id, outcome, result.state, problems=problems))
            yield result

    def __enter__(self) -> Self:
        # Writing "unfinished" now exposes an unwritable path at once, and means that a killed run
        # leaves no earlier success behind.
        for path in self._paths:
            if not (path.is_symlink() or path.is_char_device() or path.is_fifo()):
                self._write(path, [self._unfinished(None)])
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        for path in self._paths:
            self._write(path, [*self._results, self._unfinished(error)] if error else self._results)

    def _unfinished(self, error: BaseException | None) -> Result:
        why = str(error) if isinstance(error, CanonsetError) else "it was stopped before its end"
        return Result(f"canonset {self._command}", "error", "unfinished", problems=(why,))

    def _write(self, path: Path, results: list[Result]) -> None:
        with disk.replacing(path, durably=False) as file:
            file.write(self._paths[path](self._command, results))


@contextlib.contextmanager
def removed_on_error(*paths: Path | None) -> Iterator[None]:
    """If the command cannot start, delete old summaries so that CI does not report them again."""
    try:
        yield
    except CanonsetError:
        for path in filter(None, paths):
            with contextlib.suppress(OSError):
                if path.is_file() and _WRITTEN_BY_CANONSET.match(path.read_bytes()):
                    path.unlink()
        raise


def inputs_of(selection: Selection, chosen_record: Path | None) -> list[Path]:
    """The paths that a command reads: the tasks, their settings and their records."""
    homes = [home or Path() for home in selection.homes]
    records = [chosen_record] if chosen_record else [home / record.NAME for home in homes]
    return [*selection.paths, *records, *(home / SETTINGS for home in homes)]


def _of_row(row: Row, strict: bool, ran: bool) -> Result:
    findings = sorted(row.findings, key=lambda found: found.level != "error")
    is_warned = strict and row.verdict == "valid" and bool(findings)
    state = "warned" if is_warned else row.verdict
    return Result(
        row.id,
        _outcome(state == "valid", state),
        state,
        wording.sentence(row) + ("" if ran else " (unchanged, not run)"),
        tuple(f"{found.code}: {found.message}" for found in findings),
        _matrix(row) if row.tests else "",
        sum(run.seconds for run in row.runs) if ran else 0.0,
    )


def _matrix(row: Row) -> str:
    table = matrix.of(row, fold=False)
    headings = (name if "." in name else name.lower() for name in table.columns)
    lines = [f"{', '.join(headings)}:"]
    for line in table.lines[:_MOST_LINES]:
        lines.append(f"{' '.join(cell.status for cell in line.cells)}  {line.test}")
    if len(table.lines) > _MOST_LINES:
        lines.append(f"and {len(table.lines) - _MOST_LINES:,} more")
    return "\n".join(lines)


def _outcome(passed: bool, state: str) -> Literal["passed", "failed", "error"]:
    return "passed" if passed else "error" if state == "error" else "failed"
