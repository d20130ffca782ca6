"""Reading the answers that `--patch`, `--dir` or `--predictions` names."""

from pathlib import Path

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.formats.predictions import read as read_predictions
from canonset.formats.predictions import with_ids_of
from canonset.kinds import Task, folder
from canonset.model import tree
from canonset.model.answer import Answer, Prediction
from canonset.sources import Selection

_INSTALLED = ("node_modules", ".tox", ".nox")
_DIFFS = ("", ".patch", ".diff", ".txt", ".md")


def read_answers(
    selection: Selection, patch: Path | None, copy: Path | None, many: Path | None, model: str
) -> list[Prediction]:
    given = [path for path in (patch, copy, many) if path]
    if len(given) != 1:
        raise InputError("give one of --patch, --dir and --predictions")
    if many:
        return with_ids_of(read_predictions(many, model), selection.ids_in_files())
    if len(selection) != 1:
        raise InputError(f"one answer is for one task, not {len(selection):,}. Use --predictions")
    selection.hold()
    [task] = selection
    return [
        Prediction(task.id, model, _from_file(patch) if patch else _from_folder(given[0], task))
    ]


def _from_file(path: Path) -> Answer:
    """Read a patch, or a whole source if the file has the extension of a language."""
    data = disk.whole(path)
    is_patch = path.suffix in _DIFFS or data.startswith((b"diff --git ", b"--- "))
    return Answer("patch", data) if is_patch else Answer("source", data, path.suffix)


def _from_folder(path: Path, task: Task) -> Answer:
    def is_part(name: str) -> bool:
        is_installed = name in _INSTALLED or (path / name / "pyvenv.cfg").exists()
        return not is_installed or tree.holds(task.starting_files, name)

    if not path.is_dir():
        raise InputError(f"{path} is not a folder")
    try:
        return Answer("tree", files=folder.read(path, is_part))
    except MalformedError as error:
        raise InputError(f"{path}: {error}") from None
