"""Drafting a task from one commit of a repository."""

import posixpath
import re
from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.guest.selection import within
from canonset.kinds.folder import portable
from canonset.model import text, tree
from canonset.model.tree import Tree
from canonset.operations.making.draft import TaskDraft
from canonset.operations.making.references import reference_to
from canonset.projects import changes
from canonset.projects.detector import Project
from canonset.projects.git import Commit, Repository
from canonset.projects.overrides import Overrides

_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by|change-id|reviewed-on|git-svn-id): .*\n?")


class TaskOptions(NamedTuple):
    """What the user chose for a new task. Anything left empty is detected."""

    tests: Sequence[str]
    changed_tests: bool
    environment: Overrides
    command: str = ""
    reports: Sequence[str] = ()
    statement: str = ""
    by_reference: bool = False
    hidden: Sequence[str] = ()  # files and folders whose changes are tests, whatever their names

    def is_hidden(self, path: str) -> bool:
        return any(within(path, posixpath.normpath(place)) for place in self.hidden)

    @classmethod
    def checked(
        cls,
        tests: Sequence[str],
        changed_tests: bool,
        environment: Path | None,
        command: str,
        reports: Sequence[str],
        statement: Path | None = None,
        by_reference: bool = False,
        hidden: Sequence[str] = (),
    ) -> Self:
        """Read the files that the flags name. Raises InputError for flags that do not agree."""
        if bool(command) != bool(reports):
            raise InputError("--command and --reports go together: one writes what the other names")
        if command and (tests or changed_tests):
            flag = "--tests" if tests else "--changed-tests"
            raise InputError(f"{flag} cannot reach into --command. Choose the tests in the command")
        told = _statement_in(statement) if statement else ""
        return cls(
            tests,
            changed_tests,
            Overrides(environment),
            command,
            reports,
            told,
            by_reference,
            hidden,
        )


def _statement_in(path: Path) -> str:
    try:
        statement = text.decode(disk.whole(path)).strip()
    except MalformedError as error:
        raise InputError(f"{path}: {error}") from None
    if not statement:
        raise InputError(f"{path} is empty. Write in it what the agent is told")
    return statement


def draft_of(
    repository: Repository, commit: Commit, days: list[date], options: TaskOptions, folder: Path
) -> TaskDraft:
    """`folder` is where the task will be written."""
    if not commit.parents:
        raise MalformedError("it has no parent")
    source = "" if options.statement else " The statement is its message."
    notes = [f"From commit {commit.sha} of {repository.name}.{source}"]
    parent = repository.commit(commit.parents[0]).sha
    changed = repository.changed_paths(commit.sha, parent)
    before, after = (tree_at(repository, sha, notes, changed) for sha in (parent, commit.sha))
    tests = {
        *changes.test_paths(before, after),
        *filter(options.is_hidden, tree.changed(before, after)),
    }
    change = changes.split(before, after, sorted(tests))
    if not change.hidden:
        raise MalformedError("it adds or changes no test. If it does, name the file with --hidden")
    removed = (path for path in before if path not in change.start)
    notes += [f"Left out: {path}, which only old tests used." for path in removed]
    message = _TRAILER.sub("", commit.message).strip() or commit.sha
    statement = options.statement or message
    project = Project(
        change,
        days,
        version=repository.version_at(parent),
        tests=options.tests,
        changed_tests=options.changed_tests,
        environment=options.environment.of(),
        command=options.command,
        reports=options.reports,
    )
    start = reference_to(repository, parent, change.start, folder) if options.by_reference else None
    notes = list(dict.fromkeys(notes))
    return TaskDraft(title_of(statement), statement, project, notes=notes, start=start)


def title_of(statement: str) -> str:
    """The statement's first line, without the marks of a Markdown heading."""
    return re.sub(r"^#+ +(?=\S)", "", statement.strip().splitlines()[0])[:200]


def shared_days(day: date) -> list[date]:
    """The days on which to pin, so that the changes of one quarter share an environment."""
    return [date(day.year, day.month - (day.month - 1) % 3, 1), day]


def tree_at(
    repository: Repository, sha: str, notes: list[str], needed: Collection[str] = ()
) -> Tree:
    """The commit's files. Any that a task cannot hold are left out, and listed in `notes`."""
    tracked, submodules, absent = repository.snapshot(sha, needed)
    files, left_out = portable(tracked)
    notes += [f"Left out: {path}, whose content the clone lacks." for path in absent]
    notes += [f"Left out: the submodule {path}." for path in submodules]
    notes += [f"Left out: {path}, a link out of the tree or an unusable name." for path in left_out]
    return files
