"""Importing each row of a file, or picking it up where an earlier run left it."""

import shutil
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from canonset import disk, executors, kinds
from canonset.errors import InputError, MachineError, MalformedError
from canonset.formats.published import rows
from canonset.formats.published.instance import Instance
from canonset.git import guards
from canonset.kinds import Task
from canonset.model import text, tree
from canonset.model.findings import Code, Finding
from canonset.model.row import Row
from canonset.operations.current import recorded_row
from canonset.operations.exchange import unpack
from canonset.operations.exchange.instances.attempts import best_attempt
from canonset.operations.exchange.instances.code import code_of
from canonset.operations.exchange.instances.drafts import draft_of_row
from canonset.operations.exchange.instances.results import (
    ImportedRow,
    Judgement,
    LoggedRow,
    RowLog,
)
from canonset.operations.making.commits import TaskOptions
from canonset.operations.making.make import MadeTask, make
from canonset.operations.verify import rows_of
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import SETTINGS, origin_of, set_of

_Entry = tuple[str, Instance | MalformedError | None]  # None stands for a repeated row.
_LEFT_ALONE = "it exists already, and is left as it is. Move it away to import it again"
_CURE = "Edit its task.toml, or move it away and import it again with --environment"


class RowOptions(NamedTuple):
    """The options of `import swebench`: which rows to take, and where to find their code."""

    repos: list[str]
    from_image: bool
    only: list[str]
    task: TaskOptions


class RowImporter:
    """Makes a task from each row, and verifies it. With `records`, it records each proof."""

    def __init__(
        self,
        source: Path,
        output: Path,
        options: RowOptions,
        runtime: Runtime,
        records: Records | None,
    ) -> None:
        self._source, self._output, self._options = source, output, options
        self._runtime, self._records = runtime, records
        self._log = RowLog(output)
        self._is_stopped = False

    def total(self) -> int:
        size = rows.size(self._source)
        return len(set(self._options.only)) or size

    def run(self) -> Generator[ImportedRow, None, None]:
        """Yield a result for each row, in order, and after it any note about that row."""
        with disk.errors("write", self._output):
            self._output.mkdir(parents=True, exist_ok=True)
            disk.sweep(self._output)
            if self._records and not self._records.chosen and not self._home():
                (self._output / SETTINGS).touch()  # Keeps the record beside the tasks.
        record = self._records and self._records.of(self._home())
        seen: set[str] = set()
        try:
            for results in executors.in_order(self._work, self._entries(seen), self._runtime.jobs):
                yield from results
        finally:
            self._is_stopped = True
            if record:
                record.save()
        for name in self._options.only:
            if name not in seen:
                raise InputError(f'{self._source} has no row "{name}"{text.suggestion(name, seen)}')
        if not seen:
            raise InputError(f"{self._source} holds no row")

    def _home(self) -> Path | None:
        return set_of(self._output / "task").folder

    def _entries(self, seen: set[str]) -> Iterator[_Entry]:
        only = set(self._options.only)
        for name, instance in rows.read(self._source):
            if not only or name in only:
                yield name, None if name in seen else instance
            seen.add(name)

    def _work(self, entry: _Entry) -> list[ImportedRow]:
        name, instance = text.encodable(entry[0]), entry[1]
        if not instance:
            return [ImportedRow(id=name, state="noted", message="a repeated row is left out")]
        if isinstance(instance, MalformedError):
            return [_failure(name, instance)]
        try:
            unpack.check_name(instance.instance_id)
            if (self._output / name).exists() and (judgement := self._resumed(name)):
                told = {"id": name, "state": "unchanged", "message": _LEFT_ALONE}
                return [ImportedRow.model_validate(told | judgement.model_dump())]
            return self._import(instance)
        except (MalformedError, InputError, MachineError) as error:
            return [_failure(name, error)]

    def _resumed(self, name: str) -> Judgement | None:
        """The verdict on a folder that exists, or None if its row is to be imported again."""
        task = self._task(name)
        if self._is_an_untouched_failure(task):
            return None
        if self._records and (row := recorded_row(task, self._records)):
            return Judgement.of(row)
        logged = self._log.earlier(name)
        is_known = logged and logged.digest == task.digest and logged.judgement.verdict != "error"
        if logged and is_known and not self._records:
            return logged.judgement
        self._runtime.say(f"{name}: Verifying its folder as it is")
        [row] = rows_of([task], self._runtime)
        if row.verdict != "error":  # In the log, an error marks a folder that may be replaced.
            self._add_to_log(task, row)
        self._record(row)
        return Judgement.of(row)

    def _import(self, instance: Instance) -> list[ImportedRow]:
        name = instance.instance_id
        made, caveats = self._make(instance)
        row, judgement = made.row, Judgement.of(made.row)
        if self._is_stopped:  # Its last attempts may have failed for that reason alone.
            return []
        if judgement.cause == Code.MACHINE_FAULT:
            raise MachineError("\n".join([judgement.summary, *caveats]))
        self._write(made)
        self._record(row)
        lines = [*_lines_of(row.findings), *caveats]
        message, fields = text.encodable("\n".join(lines)), judgement.model_dump()
        if row.verdict == "error":
            return [ImportedRow(id=name, state="error", message=message, **fields)]
        if row.verdict == "invalid":
            return [ImportedRow(id=name, state="invalid", message=f"{message}\n{_CURE}", **fields)]
        noted = [ImportedRow(id=name, state="noted", message=message)] if message else []
        return [ImportedRow(id=name, state="written", **fields), *noted]

    def _make(self, instance: Instance) -> tuple[MadeTask, list[str]]:
        name, options, runtime = instance.instance_id, self._options, self._runtime
        folder = self._output / name

        def say(step: str) -> None:
            runtime.say(f"{name}: {step}")

        with code_of(instance, options.repos, options.from_image, runtime) as code:
            draft, caveats = draft_of_row(instance, code, options.task, folder)
        make_from = partial(make, name=name, origin=origin_of(folder), runtime=runtime, say=say)
        made, caveat = best_attempt(draft, instance.extras.environment, make_from, say)
        return made, [*filter(None, [caveat]), *caveats]

    def _write(self, made: MadeTask) -> None:
        name = made.row.id
        folder = self._output / name
        if folder.exists() and not self._is_an_untouched_failure(self._task(name)):
            raise InputError(f"{folder} changed while its row ran, so it is left as it is")
        # The log comes first, since a folder that the log lacks is taken to be the user's own.
        self._add_to_log(kinds.from_files(name, made.files, origin_of(folder)), made.row)
        if folder.exists():
            with disk.errors("write", folder):
                shutil.rmtree(folder.rename(disk.draft_of(folder)))
        unpack.write_new_task(made.files, folder)

    def _task(self, name: str) -> Task:
        return kinds.from_folder(self._output / name, origin_of(self._output / name))

    def _is_an_untouched_failure(self, task: Task) -> bool:
        logged = self._log.earlier(task.id)
        if not logged or logged.judgement.verdict != "error":
            return False
        with disk.errors("read", self._output / task.id):
            names = {path.name for path in (self._output / task.id).iterdir()}
            names -= guards.unedited(self._output / task.id)
        # A task leaves out any file beside its own parts, but replacing it would lose that file.
        parts = {path.partition("/")[0] for path in task.files}
        return names == parts and logged.files == tree.digest(task.files)

    def _add_to_log(self, task: Task, row: Row) -> None:
        files, judgement = tree.digest(task.files), Judgement.of(row)
        self._log.add(LoggedRow(id=row.id, digest=row.digest, files=files, judgement=judgement))

    def _record(self, row: Row) -> None:
        if self._records:
            self._records.of(self._home()).add([row])


def _lines_of(findings: Sequence[Finding]) -> Iterator[str]:
    """A line for each finding. Most real suites skip some tests, so those share one line."""
    skipped = [found for found in findings if found.code == Code.TEST_SKIPPED]
    yield from (f"{found.code}: {found.message}" for found in findings if found not in skipped)
    if skipped:
        more = ". `canonset verify` lists the others" if skipped[1:] else ""
        yield f"{skipped[0].code}: {skipped[0].message}{more}"


def _failure(name: str, error: Exception) -> ImportedRow:
    why = text.encodable(str(error))
    if isinstance(error, MalformedError):
        return ImportedRow(id=name, state="refused", message=why, cause="not-a-task", summary=why)
    fault = Code.MACHINE_FAULT.value
    return ImportedRow(
        id=name, state="error", message=why, verdict="error", cause=fault, summary=why
    )
