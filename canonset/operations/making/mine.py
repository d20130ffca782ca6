"""`mine`: a task from each commit that makes a valid one."""

import contextlib
import threading
from collections.abc import Generator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from canonset import disk, executors, kinds
from canonset.errors import InputError, MachineError, MalformedError
from canonset.executors import Executor
from canonset.model.base import Frozen
from canonset.model.findings import Code
from canonset.model.text import encodable
from canonset.operations.exchange import unpack
from canonset.operations.making.commits import Choices, draft_of
from canonset.operations.making.drafting import Made, make
from canonset.operations.verify import proven
from canonset.projects import changes
from canonset.projects.git import Commit, Repository
from canonset.record import Records
from canonset.sources import SETTINGS, origin_of, set_of

LOG = "mined.jsonl"


class Mined(Frozen):
    commit: str
    id: str
    title: str
    state: Literal["kept", "dropped", "error"]
    cause: str = ""  # why it is not kept: a finding's code, "not-a-task" or Code.MACHINE_FAULT
    message: str = ""


class Mine:
    def __init__(
        self, repository: Repository, output: Path, choices: Choices, executor: Executor
    ) -> None:
        self._repository, self._output = repository, output
        self._choices, self._executor = choices, executor

    def dig(self, commits: list[str], records: Records) -> Generator[Mined, None, None]:
        """One that the log has settled is not tried again."""
        with disk.errors("write", self._output):
            self._output.mkdir(parents=True, exist_ok=True)
            disk.sweep(self._output)
            if not set_of(self._output / "task").folder and not records.chosen:
                (self._output / SETTINGS).touch()  # So the record lies with the tasks.
        record = records.of(set_of(self._output / "task").folder)
        settled = {
            one.commit: one
            for one in self._logged()
            if one.state == "dropped" or (one.state == "kept" and (self._output / one.id).is_dir())
        }

        lock = threading.Lock()

        def work(sha: str) -> Mined:
            if sha in settled:
                return settled[sha]
            mined, made = self._try(sha)
            if made and made.files:
                unpack.write_whole(made.files, self._output / mined.id)
            record.add([made.row] if made else [])
            with lock:
                disk.append(self._output / LOG, mined.to_json().encode())
            return mined

        try:
            yield from executors.in_order(work, commits, self._executor.width)
        finally:
            record.save()

    def _try(self, sha: str) -> tuple[Mined, Made | None]:
        commit = self._repository.commit(sha)
        name, title = f"{self._repository.name}-{sha[:10]}", commit.message.partition("\n")[0]

        def result(state: Literal["kept", "dropped", "error"], cause: str, why: str) -> Mined:
            message = encodable(why)
            return Mined(
                commit=sha, id=name, title=title, state=state, cause=cause, message=message
            )

        try:
            made = self._make(commit, self._output / name)
        except (MalformedError, InputError) as error:
            return result("dropped", "not-a-task", str(error)), None
        except MachineError as error:
            return result("error", Code.MACHINE_FAULT, str(error)), None
        row = made.row
        if errors := [found for found in row.findings if found.level == "error"]:
            state: Literal["dropped", "error"] = "error" if row.verdict == "error" else "dropped"
            return result(state, errors[0].code, errors[0].message), None
        counts = f"{len(row.fail_to_pass)} fail → pass, {len(row.pass_to_pass)} pass → pass"
        warnings = [f"{found.code}: {found.message}" for found in row.findings[:3]]
        return result("kept", "", "\n".join(filter(None, [counts, made.warning, *warnings]))), made

    def _make(self, commit: Commit, folder: Path) -> Made:
        if folder.exists():  # An earlier run was stopped between writing it and logging it.
            task = kinds.from_folder(folder, origin_of(folder))
            return Made({}, proven([task], self._executor)[0])
        paths = self._repository.changed_paths(commit.sha)
        if commit.parents and not any(map(changes.is_test, paths)):
            raise MalformedError("it changes no test")
        if commit.parents and not any(map(changes.is_source, paths)):
            raise MalformedError("it changes no source")
        # Commits of one quarter get the same pins, and so share an environment.
        day = commit.date.date()
        quarter = date(day.year, day.month - (day.month - 1) % 3, 1)
        draft = draft_of(self._repository, commit, [quarter, day], self._choices)
        return self._executor.call(partial(make, draft, folder.name, origin_of(folder)), quarter)

    def _logged(self) -> list[Mined]:
        path, entries = self._output / LOG, []
        if path.exists():
            with disk.reading(path) as file:
                for line in disk.lines(file, path):
                    with contextlib.suppress(ValueError):  # Its commit is tried again.
                        entries.append(Mined.model_validate_json(line.data))
        return entries
