"""Drafting a task from a published row and its commit."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from canonset import patches
from canonset.errors import InputError, MalformedError
from canonset.formats.published.instance import Instance
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.operations.exchange.instances.code import RowCode, is_upstream
from canonset.operations.exchange.instances.selection import TestLocator
from canonset.operations.making.commits import TaskOptions, shared_days, title_of, tree_at
from canonset.operations.making.draft import TaskDraft
from canonset.operations.making.references import reference_to
from canonset.projects import changes
from canonset.projects.changes import SplitChange
from canonset.projects.detector import Project
from canonset.projects.detectors import detector_of

_NO_STATEMENT = "Fix the bug in this project\n\nA recent change broke some of its behaviour."
_MOST_NAMED = 10


class RowDraft(NamedTuple):
    """A row's task before it has run, and what the user must be told about it."""

    task: TaskDraft
    caveats: list[str]


def draft_of_row(instance: Instance, code: RowCode, options: TaskOptions, folder: Path) -> RowDraft:
    """Raises MalformedError if the row cannot become a task."""
    name, commit = instance.instance_id, code.commit
    notes = [f"From the row {name}, at commit {commit.sha} of {instance.repo}."]
    files, unused = tree_at(code.repository, commit.sha, notes), list(instance.extras.unused)
    if instance.extras.adds_the_bug:
        change = _reverted_bug(instance, files)
        notes.append("The row's patch adds the bug to that commit, and the reference reverts it.")
    elif tests := _checked_out(instance, code):
        after = tree.overlay(_applied("patch", instance.patch, files), tests)
        change = changes.split(files, after, tests.keys())
    else:
        unused += ["before_repo_set_cmd"] if instance.extras.checkout else []
        tested = _applied("test_patch", instance.test_patch, files)
        after = _applied("patch", instance.patch, tested)
        change = changes.split(files, after, tree.changed(files, tested))

    if not change.hidden:
        raise MalformedError('its "test_patch" adds or changes no test')
    # A pull request may be older than the commit that it was merged onto.
    day = max(commit.date.date(), (instance.created_at or commit.date).date())
    given = options.environment.of(instance.repo, f"{instance.repo}@{instance.version}", name)
    project = Project(
        change,
        shared_days(day),
        code.repository.version_at(commit.sha),
        options.tests,
        environment=given,
        command=options.command,
        reports=options.reports,
    )
    statement = instance.problem_statement.replace("\r\n", "\n").strip()
    caveats = [code.caveat] if code.caveat else []
    if not statement and instance.extras.adds_the_bug:
        statement = _NO_STATEMENT
        caveats.append("The row has no statement. Write one in statement.md.")
    if unused:
        caveats.append(f"Not used: {_named(unused)}. Compare the task's task.toml with the row.")
    start = None
    if options.by_reference and is_upstream(instance, code):
        start = reference_to(code.repository, commit.sha, change.start, folder, instance.url)
    elif options.by_reference:
        caveats.append("The task has a start/, since its commit is not one that the row names.")
    task = TaskDraft(
        title=title_of(statement or name),
        statement=statement,
        project=project if options.tests or options.command else _with_tests(project, instance),
        dockerfile=instance.dockerfile if code.is_from_image and "image" not in given else "",
        published=instance.lists,
        notes=[*notes, *caveats],
        start=start,
    )
    return RowDraft(task, caveats)


def _reverted_bug(instance: Instance, working: Tree) -> SplitChange:
    """The task for a patch that adds a bug. The files of the tests that it breaks are hidden."""
    broken = _applied("patch", instance.patch, working)
    paths, _ = TestLocator(working, {}).files_of(instance.fail_to_pass or ())
    hidden = [path for path in paths if changes.is_test(path)]
    if not hidden:
        raise MalformedError("it has no test patch, and its fail-to-pass ids name no test file")
    if edited := [path for path in hidden if broken.get(path) != working[path]]:
        raise MalformedError(f"its bug is in {edited[0]}, which also holds the hidden tests")
    start = {path: file for path, file in broken.items() if path not in hidden}
    return changes.split(start, working, hidden)


def _checked_out(instance: Instance, code: RowCode) -> Tree:
    """The test files that the row takes from a later commit. Empty if the clone lacks them."""
    if checkout := instance.extras.checkout:
        with contextlib.suppress(InputError):
            files = tree_at(code.repository, code.repository.commit(checkout.commit).sha, [])
            if all(path in files for path in checkout.paths):
                return {path: files[path] for path in checkout.paths}
    return {}


def _applied(key: str, patch: str, files: Tree) -> Tree:
    try:
        return patches.apply(patch.encode(errors="replace"), files).tree
    except patches.PatchError as error:
        raise MalformedError(f'its "{key}" does not apply: {error}') from None


def _with_tests(project: Project, instance: Instance) -> Project:
    """Run the files that the row names, and those of its test patch if that leaves any doubt."""
    locator = TestLocator(project.change.solved, project.change.hidden)
    listed, is_complete = locator.files_of(id_ for ids in instance.lists.values() for id_ in ids)
    selected, _ = locator.files_of(instance.selected_tests or ())
    named = project._replace(tests=list(dict.fromkeys([*listed, *selected])))
    if is_complete and instance.fail_to_pass and instance.pass_to_pass is not None:
        return named
    with_changed = named._replace(changed_tests=True)
    try:
        detector_of(with_changed)
    except MalformedError:
        return named  # The test patch changes only data, so every test runs.
    return with_changed


def _named(fields: list[str]) -> str:
    more = f" and {len(fields) - _MOST_NAMED:,} more" if len(fields) > _MOST_NAMED else ""
    return ", ".join(f'"{field}"' for field in fields[:_MOST_NAMED]) + more
