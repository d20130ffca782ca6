"""`mine`: trying each commit of a repository as a task, and keeping the valid ones."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from canonset import disk, executors, jsonl, kinds
from canonset.errors import InputError, MachineError, MalformedError
from canonset.executors import Executor
from canonset.model.base import Frozen
from canonset.model.findings import Code, errors_in
from canonset.model.text import encodable
from canonset.operations.exchange import unpack
from canonset.operations.making.commits import TaskOptions, draft_of, shared_days
from canonset.operations.making.make import MadeTask, make
from canonset.operations.verify import proven
from canonset.projects import changes
from canonset.projects.git import Commit, Repository
from canonset.record import Records
from canonset.sources import SETTINGS, origin_of, set_of

LOG = "mined.jsonl"
_State = Literal["kept", "dropped", "error"]


class Mined(Frozen):
    """What became of one commit. This is a line of the log, and of `mine --json`."""

    commit: str
    id: str
    title: str
    state: _State
    cause: str = ""  # Why it was not kept: a finding's code, or "not-a-task".
    message: str = ""


@dataclass
class Miner:
    """Makes tasks from commits. Its log lets an interrupted run resume."""

    repository: Repository
    output: Path
    options: TaskOptions
    executor: Executor

    def run(self, commits: list[str], records: Records) -> Generator[Mined, None, None]:
        """Yield a result for each commit. One that the log shows as finished is not tried again."""
        self.options.environment.warn_of_named_tables()
        with disk.errors("write", self.output):
            self.output.mkdir(parents=True, exist_ok=True)
            disk.sweep(self.output)
            if not set_of(self.output / "task").folder and not records.chosen:
                (self.output / SETTINGS).touch()  # Keeps the record beside the tasks.
        record = records.of(set_of(self.output / "task").folder)
        finished = {one.commit: one for one in self._logged() if self._is_finished(one)}
        lock = threading.Lock()

        def work(sha: str) -> Mined:
            if sha in finished:
                return finished[sha]
            mined, made = self._try(sha)
            if made and made.files:
                unpack.write_new_task(made.files, self.output / mined.id)
            record.add([made.row] if made else [])
            with lock:
                jsonl.append(self.output / LOG, mined)
            return mined

        try:
            yield from executors.in_order(work, commits, self.executor.width)
        finally:
            record.save()

    def _is_finished(self, one: Mined) -> bool:
        return one.state == "dropped" or (one.state == "kept" and (self.output / one.id).is_dir())

    def _try(self, sha: str) -> tuple[Mined, MadeTask | None]:
        commit = self.repository.commit(sha)
        name, title = f"{self.repository.name}-{sha[:10]}", commit.message.partition("\n")[0]

        def result(state: _State, cause: str, why: str) -> Mined:
            why = encodable(why)
            return Mined(commit=sha, id=name, title=title, state=state, cause=cause, message=why)

        try:
            made = self._make(commit, self.output / name)
        except MalformedError as error:
            return result("dropped", "not-a-task", str(error)), None
        except (MachineError, InputError) as error:  # The clone or a file could not be read.
            return result("error", Code.MACHINE_FAULT, str(error)), None
        row = made.row
        if errors := errors_in(row.findings):
            state: _State = "error" if row.verdict == "error" else "dropped"
            return result(state, errors[0].code, errors[0].message), None
        counts = f"{len(row.fail_to_pass)} fail → pass, {len(row.pass_to_pass)} pass → pass"
        warnings = [f"{found.code}: {found.message}" for found in row.findings[:3]]
        return result("kept", "", "\n".join(filter(None, [counts, made.warning, *warnings]))), made

    def _make(self, commit: Commit, folder: Path) -> MadeTask:
        if folder.exists():  # An earlier run stopped after writing it, but before logging it.
            task = kinds.from_folder(folder, origin_of(folder))
            return MadeTask({}, proven([task], self.executor)[0])
        if not commit.parents:
            raise MalformedError("it has no parent")
        if not self.repository.has(commit.parents[0]):
            cure = f"If it is shallow, deepen it and delete {LOG}"
            raise MalformedError(f"the clone lacks its parent. {cure}")
        paths = self.repository.changed_paths(commit.sha, commit.parents[0])
        if not any(changes.may_hold_tests(p) or self.options.is_hidden(p) for p in paths):
            raise MalformedError("it changes no test")
        if not any(map(changes.may_be_source, paths)):
            raise MalformedError("it changes no source")
        days = shared_days(commit.date.date())
        draft = draft_of(self.repository, commit, days, self.options, folder)
        return self.executor.call(partial(make, draft, folder.name, origin_of(folder)), days[0])

    def _logged(self) -> list[Mined]:
        path = self.output / LOG
        lines = jsonl.read(path, Mined.model_validate_json) if path.exists() else ()
        # A broken line is skipped, so its commit is tried again.
        return [line.value for line in lines if not line.error]
