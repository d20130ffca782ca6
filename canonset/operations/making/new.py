"""`new`: making a task from one commit, or from a built-in example."""

import re
from datetime import date
from pathlib import Path
from typing import NamedTuple

from canonset import disk
from canonset.environments import cache
from canonset.errors import InputError, MalformedError
from canonset.kinds.folder import id_of
from canonset.model.findings import errors_in
from canonset.model.tree import Tree
from canonset.operations.exchange import unpack
from canonset.operations.making.draft import TaskDraft, make
from canonset.operations.verify import Verified
from canonset.projects import changes
from canonset.projects.git import Commit, Repository
from canonset.projects.overrides import Overrides
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import origin_of

_TEMPLATES = Path(__file__).parents[2] / "template"
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by|change-id|reviewed-on|git-svn-id): .*\n?")


class TaskOptions(NamedTuple):
    """What the user chose for a new task. Anything left empty is detected."""

    tests: list[str]
    changed_tests: bool
    environment: Overrides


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
    """Write the task and verify it. It is written even if invalid, so that it can be fixed."""
    unpack.check_vacant(folder)
    origin = origin_of(folder)
    record = records and records.of(origin.task_set.folder)
    repository = Repository.open(repo, runtime.say)
    commit = repository.commit(revision)
    try:
        draft = draft_of(repository, commit, [commit.date.date()], options)
        files, row, warning = make(draft, id_of(folder), origin, runtime)
        if not row.runs:
            raise MalformedError(errors_in(row.findings)[0].message)
    except MalformedError as error:
        raise InputError(f"{commit.sha[:10]} makes no task: {error}") from None
    unpack.write_whole(files, folder.resolve())
    if warning:
        runtime.say(warning)
    if record:
        record.add([row])
        record.save()
    return Verified(row, origin, recordable=True, ran=True, in_bulk=False)


def draft_of(
    repository: Repository, commit: Commit, days: list[date], options: TaskOptions
) -> TaskDraft:
    if not commit.parents:
        raise MalformedError("it has no parent")
    notes = [f"From commit {commit.sha} of {repository.name}. The statement is its message."]
    parent = repository.commit(commit.parents[0]).sha
    before, after = tree_at(repository, parent, notes), tree_at(repository, commit.sha, notes)
    change = changes.split(before, after, changes.test_paths(before, after))
    removed = (path for path in before if path not in change.start)
    notes += [f"Left out: {path}, which only old tests used." for path in removed]
    message = _TRAILER.sub("", commit.message).strip() or commit.sha
    return TaskDraft(
        title=message.splitlines()[0],
        statement=message,
        change=change,
        days=days,
        version=repository.version_at(parent),
        tests=options.tests + (change.test_modules if options.changed_tests else []),
        environment=options.environment.of(),
        notes=list(dict.fromkeys(notes)),
    )


def tree_at(repository: Repository, sha: str, notes: list[str]) -> Tree:
    """The commit's files. Any that a task cannot hold are left out, and listed in `notes`."""
    tracked, submodules = repository.snapshot(sha)
    files, left_out = changes.portable(tracked)
    notes += [f"Left out: the submodule {path}." for path in submodules]
    notes += [f"Left out: {path}, a link out of the tree or an unusable name." for path in left_out]
    return files
