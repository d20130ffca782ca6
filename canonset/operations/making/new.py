"""`new`: making a task from one commit, or from a built-in example."""

import contextlib
import shutil
from pathlib import Path

from canonset import disk
from canonset.environments import cache
from canonset.errors import InputError, MalformedError
from canonset.git import guards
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
    options.environment.warn_of_named_tables()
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


class _GrowingFolder:
    """The folder of a task that is being made. Each save writes only what has changed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # An empty folder is filled and never replaced, since it may be the current one or a mount.
        self._existed = path.is_dir()
        self._saved: Tree | None = None

    def save(self, files: Tree) -> None:
        if self._saved is not None:
            changed = tree.changed(self._saved, files)
            contents = {name: files[name].data if name in files else None for name in changed}
            disk.write_together(self._path, contents)
        elif self._existed:
            with disk.errors("write", self._path):
                unpack.write_files(files, self._path)
                guards.add(files, self._path)
        else:
            unpack.write_new_task(files, self._path)
        self._saved = files

    def remove(self) -> None:
        """Remove what was saved, and nothing else."""
        if self._saved is None:
            return
        names = {guards.ATTRIBUTES, guards.IGNORE, *(one.partition("/")[0] for one in self._saved)}
        with contextlib.suppress(OSError):
            for path in (self._path / name for name in names):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)
            if not self._existed:
                self._path.rmdir()
