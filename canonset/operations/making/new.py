"""`new`: making a task from one commit, or from a built-in example."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from canonset import disk
from canonset.environments import cache
from canonset.errors import InputError, MalformedError
from canonset.kinds.folder import id_of
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.operations.exchange import unpack
from canonset.operations.making.commits import TaskOptions, draft_of
from canonset.operations.making.make import make
from canonset.operations.verify import Verified
from canonset.projects.git import Repository
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import origin_of

_TEMPLATES = Path(__file__).parents[2] / "template"


def from_template(folder: Path, kind: str | None, runner: str | None) -> None:
    """Write the example for this kind of task if it has its own, or else for the runner."""
    examples = (_TEMPLATES / name for name in (kind, runner, "pytest") if name)
    unpack.check_vacant(folder)
    with disk.errors("write", folder):
        unpack.write_files(cache.read(next(filter(Path.is_dir, examples))), folder)


def from_commit(
    folder: Path,
    repo: str,
    revision: str,
    options: TaskOptions,
    runtime: Runtime,
    records: Records | None,
) -> Verified:
    """Write the task and verify it. Whatever goes wrong after its first guess, the folder stays."""
    unpack.check_vacant(folder)
    origin = origin_of(folder)
    record = records and records.of(origin.task_set.folder)
    repository = Repository.open(repo, runtime.say)
    commit = repository.commit(revision)
    written = _GrowingFolder(folder.resolve())
    try:
        draft = draft_of(repository, commit, [commit.date.date()], options, folder)
        _, row, warning = make(draft, id_of(folder), origin, runtime, runtime.say, written.save)
    except MalformedError as error:
        written.remove()  # The cure is another flag, and the same folder must be free for it.
        raise InputError(f"{commit.sha[:10]} makes no task: {error}") from None
    if warning:
        runtime.say(warning)
    if record:
        record.add([row])
        record.save()
    return Verified(row, origin, recordable=True, ran=True, in_bulk=False)


@dataclass
class _GrowingFolder:
    """The folder of a task that is being made. Each save writes only what has changed."""

    path: Path
    saved: Tree | None = None

    def save(self, files: Tree) -> None:
        if self.saved is None:
            unpack.write_new_task(files, self.path)
        else:
            changed = tree.changed(self.saved, files)
            contents = {name: files[name].data if name in files else None for name in changed}
            disk.write_together(self.path, contents)
        self.saved = files

    def remove(self) -> None:
        if self.saved is not None:
            shutil.rmtree(self.path, ignore_errors=True)
