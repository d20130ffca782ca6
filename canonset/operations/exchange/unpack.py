"""Writing tasks to disk as folders and banks, without replacing anything that is there."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from canonset import disk, kinds
from canonset.errors import InputError, MalformedError
from canonset.git import guards
from canonset.kinds import Task, Unreadable
from canonset.kinds.function.task import PROBLEM, FunctionTask
from canonset.model import tree
from canonset.model.base import Frozen
from canonset.model.tree import Tree
from canonset.sources import SETTINGS, Selection, origin_of, set_of

BANK = "bank.jsonl"


class Imported(Frozen):
    """What became of one task in an import, or a note about it."""

    id: str
    state: Literal["written", "unchanged", "invalid", "refused", "noted", "error"]
    message: str = ""


def check_vacant(folder: Path) -> None:
    with disk.errors("write", folder):
        disk.sweep(folder.parent)
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists already. Choose a new name")


def unpack(tasks: Iterable[Task], output: Path) -> Iterator[Imported]:
    """Write a folder for each task, and one bank for all function problems."""
    bank = output if output.suffix == ".jsonl" else output / BANK
    folder = bank.parent
    with disk.errors("write", folder):
        is_new = not folder.exists() or not any(folder.iterdir())
    disk.sweep(folder)
    problems: list[FunctionTask] = []
    settings: dict[str, Any] = {}
    inherited: dict[str, str] = {}  # the settings that each row was verified with
    for task in tasks:
        try:
            if isinstance(task, Unreadable):
                raise MalformedError(task.lint()[-1].message)
            if task.origin.row:  # Rebuild the set's canonset.toml.
                inherited[task.id] = task.inherited_json
                settings = _merged(settings, json.loads(task.inherited_json or "{}"))
            if isinstance(task, FunctionTask):
                problems.append(task)
            else:
                yield write_folder(task.id, task.files, output)
        except MalformedError as error:
            yield Imported(id=task.id, state="refused", message=str(error))
    yield from _write_bank(problems, bank)
    if settings:
        yield from _write_settings(settings, folder, is_new)
    if is_new and len(set(inherited.values())) > 1:
        yield from _with_other_settings(inherited, folder)


def _merged(base: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Merge nested tables. Where both have a key, `base` wins."""
    tables = {k: _merged(base.get(k, {}), v) for k, v in more.items() if isinstance(v, dict)}
    return more | base | tables


def _write_settings(settings: dict[str, Any], folder: Path, is_new: bool) -> Iterator[Imported]:
    """Write canonset.toml in a new folder. In an existing one, only note missing settings."""
    import tomli_w

    if is_new:
        with disk.replacing(folder / SETTINGS) as file:
            tomli_w.dump(settings, file)
        return
    found = set_of(folder / "task").settings.model_dump(exclude_defaults=True)
    if _merged(settings, found) != found:
        why = f"the rows were verified with these settings:\n{tomli_w.dumps(settings).strip()}"
        yield Imported(id=SETTINGS, state="noted", message=why)


def _with_other_settings(inherited: dict[str, str], folder: Path) -> Iterator[Imported]:
    """Rows may come from several sets, and one canonset.toml cannot hold the settings of all."""
    try:
        written = Selection([folder])
    except InputError:  # Every row was refused.
        return
    for task in written:
        if (own := inherited.get(task.id, task.inherited_json)) != task.inherited_json:
            why = f"its row was verified with other settings than {SETTINGS} now gives it"
            yield Imported(id=task.id, state="noted", message=f"{why}: {own or 'the defaults'}")


def _write_bank(problems: list[FunctionTask], bank: Path) -> Iterator[Imported]:
    lines = b"".join(task.files[PROBLEM].data + b"\n" for task in problems)
    with disk.errors("write", bank):
        exists = bank.exists()
        if problems and exists and bank.read_bytes() != lines:
            raise InputError(f"{bank} exists, with other content. Move it away first")
    if problems and not exists:
        with disk.replacing(bank) as file:
            file.write(lines)
    return (Imported(id=task.id, state="unchanged" if exists else "written") for task in problems)


def check_name(name: str) -> None:
    if not name or name.startswith(".") or {"/", "\\"} & set(name):
        raise MalformedError("its id is not a plain name for a folder")
    tree.check_path(name)


def write_folder(name: str, files: Tree, output: Path) -> Imported:
    check_name(name)
    for path in files:
        tree.check_path(path)
    folder = output / name
    if os.path.lexists(folder):
        if folder.is_dir() and kinds.from_folder(folder, origin_of(folder)).files == files:
            return Imported(id=name, state="unchanged")
        raise MalformedError(f"{folder} exists, with other content. Move it away first")
    write_whole(files, folder)
    return Imported(id=name, state="written")


def write_new_task(files: Tree, folder: Path) -> None:
    """Like `write_whole`, and git is told to keep the task's files as they are."""
    with _drafting(folder) as draft:
        write_files(files, draft)
        guards.add(files, draft)


def write_whole(files: Tree, folder: Path) -> None:
    """Write a folder atomically: it appears complete, or not at all."""
    with _drafting(folder) as draft:
        write_files(files, draft)


@contextlib.contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    draft = disk.draft_of(folder)
    try:
        with disk.errors("write", folder):
            yield draft
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_files(files: Tree, folder: Path) -> None:
    # Links are made last, so that no file or folder can be written through one.
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, file in sorted(files.items(), key=lambda item: item[1].mode == "link"):
        if file.mode == "link":
            os.symlink(os.fsdecode(file.data), folder / name)
            continue
        with open(folder / name, "xb") as out:
            out.write(file.data)
        if file.mode == "executable":
            (folder / name).chmod(0o755)
