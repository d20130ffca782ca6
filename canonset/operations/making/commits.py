"""`new --repo`: a task from one commit."""

import re
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from canonset.errors import InputError, MalformedError
from canonset.kinds.folder import id_of
from canonset.model.tree import Tree
from canonset.operations.exchange import unpack
from canonset.operations.making.drafting import Draft, make
from canonset.operations.verify import Verified
from canonset.projects import changes
from canonset.projects.git import Commit, Repository
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import origin_of

_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by|change-id|reviewed-on|git-svn-id): .*\n?")


class Choices(NamedTuple):
    """What the user settles, in place of what would be detected."""

    tests: list[str]
    changed_tests: bool
    environment: dict[str, Any]


def new(
    folder: Path,
    source: str,
    revision: str,
    choices: Choices,
    runtime: Runtime,
    records: Records | None,
) -> Verified:
    unpack.check_vacant(folder)
    origin = origin_of(folder)
    record = records and records.of(origin.task_set.folder)
    repository = Repository.open(source, runtime.say)
    commit = repository.commit(revision)
    try:
        draft = draft_of(repository, commit, [commit.date.date()], choices)
        files, row, warning = make(draft, id_of(folder), origin, runtime)
        if not row.runs:
            raise MalformedError(next(f.message for f in row.findings if f.level == "error"))
    except MalformedError as error:
        raise InputError(f"{commit.sha[:10]} makes no task: {error}") from None
    unpack.write_whole(files, folder.resolve())
    if warning:
        runtime.say(warning)
    if record:
        record.add([row])
        record.save()
    return Verified(row, origin, recordable=True, ran=True, in_bulk=False)


def draft_of(repository: Repository, commit: Commit, days: list[date], choices: Choices) -> Draft:
    if not commit.parents:
        raise MalformedError("it has no parent")
    notes = [f"From commit {commit.sha} of {repository.name}. The statement is its message."]
    parent = repository.commit(commit.parents[0]).sha
    before, after = tree_at(repository, parent, notes), tree_at(repository, commit.sha, notes)
    change = changes.split(before, after, changes.of_the_tests(before, after))
    notes += [
        f"Left out: {path}, which only old tests used."
        for path in before
        if path not in change.start
    ]
    message = _TRAILER.sub("", commit.message).strip() or commit.sha
    modules = [path for path in change.hidden if changes.is_test_module(path)]
    return Draft(
        title=message.splitlines()[0],
        statement=message,
        change=change,
        days=days,
        version=repository.version_at(parent),
        tests=choices.tests + modules * choices.changed_tests,
        environment=choices.environment,
        notes=list(dict.fromkeys(notes)),
    )


def tree_at(repository: Repository, sha: str, notes: list[str]) -> Tree:
    """Adds to `notes` what a task cannot hold."""
    snapshot = repository.snapshot(sha)
    files, left_out = changes.portable(snapshot.files)
    notes += [f"Left out: the submodule {path}." for path in snapshot.submodules]
    notes += [f"Left out: {path}, a link out of the tree or an unusable name." for path in left_out]
    return files
