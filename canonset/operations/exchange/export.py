"""`export`: writing proven tasks as a data set, or for another harness."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from canonset import disk
from canonset.errors import InputError, MachineError, MalformedError
from canonset.formats import agent, dataset
from canonset.formats.table import TableWriter
from canonset.git import addresses, clones
from canonset.kinds import Task
from canonset.kinds.repo.by_reference import PATCH, TaskByReference
from canonset.model.base import Frozen
from canonset.model.row import Row
from canonset.model.tree import File, Tree
from canonset.operations.check import State, standing
from canonset.operations.current import current_row
from canonset.operations.exchange import unpack
from canonset.record import Records
from canonset.sources import Selection

if TYPE_CHECKING:
    from canonset.formats.portable import Portable
    from canonset.runtime import Runtime

_MARK = ".canonset-export"  # This file marks a folder that a later export may replace.


class Exported(Frozen):
    """What became of one task. "unfit" means that the format cannot express it."""

    id: str
    state: State | Literal["unfit"]
    message: str = ""  # If the task was written, this lists what the format could not hold.


class Export:
    """One run of `export`. With a `builder`, the tasks' images are built too."""

    def __init__(self, name: str, output: Path, builder: "Runtime | None") -> None:
        writers: dict[str, Callable[[Task, Row], list[str]]] = {
            "jsonl": self._jsonl,
            "agent": self._agent,
            "swebench": self._swebench,
            "harbor": self._harbor,
        }
        if builder and name in ("jsonl", "agent"):
            raise InputError("--build is for the formats swebench and harbor")
        self._write, self._output, self._builder = writers[name], output, builder
        self._table = TableWriter(output)

    def run(self, selection: Selection, records: Records, strict: bool) -> Iterator[Exported]:
        """Write each task that is valid and current, and yield a result for every task."""
        inputs = [*(records.of(home).path for home in selection.homes), *selection.paths]
        disk.refuse_an_input(self._output, inputs, of="export")
        with contextlib.closing(self._table):
            for task in selection:
                checked = standing(task, records, strict)
                row = current_row(task, records) if checked.state == "current" else None
                yield self._export_task(task, row) if row else Exported(**checked.model_dump())
            self._table.save()

    def _export_task(self, task: Task, row: Row) -> Exported:
        try:
            return Exported(id=task.id, state="current", message="\n".join(self._write(task, row)))
        except MalformedError as error:
            return Exported(id=task.id, state="unfit", message=str(error))
        except MachineError as error:
            return Exported(id=task.id, state="error", message=str(error))

    def _jsonl(self, task: Task, row: Row) -> list[str]:
        self._table.add(dataset.export(task, row))
        if isinstance(task, TaskByReference) and not addresses.is_url(task.repo):
            return [f"its repository has no URL, so others need a clone in {clones.VARIABLE}"]
        return []

    def _agent(self, task: Task, row: Row) -> list[str]:
        self._table.add(agent.export(task, row))
        return []

    def _swebench(self, task: Task, row: Row) -> list[str]:
        from canonset.formats import swebench

        ported, name, notes = self._ported(task, row)
        contexts = self._output.with_name(f"{self._output.name.partition('.')[0]}-images")
        _replace(contexts / name, ported.images[-1].context)
        self._table.add(swebench.export(task, ported))
        return notes

    def _harbor(self, task: Task, row: Row) -> list[str]:
        from canonset.formats import harbor

        ported, name, notes = self._ported(task, row)
        _replace(self._output / name, harbor.export(task, ported, is_built=bool(self._builder)))
        return notes

    def _ported(self, task: Task, row: Row) -> "tuple[Portable, str, list[str]]":
        """The task in portable form, its name in the other harness, and notes for the user."""
        from canonset.formats import portable

        ported, name = portable.of(task, row), portable.slug(task.id)
        notes = [f"it is called {name} there"] if name != task.id else []
        if ported.left_behind:
            notes.append(f"not carried over: {', '.join(ported.left_behind)}")
        if PATCH in task.files:
            notes.append(f"its image holds base_commit with {PATCH} applied")
        if runtime := self._builder:
            for stage in ported.images:
                runtime.docker().image_of(stage)
        elif len(ported.images) > 1:
            notes.append(f"it needs the image {ported.images[0].tag}, which --build builds")
        return ported, name, notes


def _replace(folder: Path, files: Tree) -> None:
    """Write the folder, replacing it only if an earlier export made it."""
    with disk.errors("write", folder):
        if (folder / _MARK).is_file() and not folder.is_symlink():
            shutil.rmtree(folder)
    unpack.check_vacant(folder)
    unpack.write_whole({**files, _MARK: File(b"")}, folder)
