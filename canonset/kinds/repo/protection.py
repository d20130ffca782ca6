"""Keeps an answer from changing how it is judged. Exported tasks run this module too."""

from __future__ import annotations

from typing import Callable, Collection, NamedTuple

from canonset.model import tree
from canonset.model.run import Run
from canonset.model.tree import Tree
from canonset.runners import Runner, Suite

_TEST_FOLDERS = frozenset({"test", "tests", "testing", "__tests__", "spec"})
_DATA_FOLDERS = frozenset({"testdata", "test_data", "test-data", "__snapshots__", "__fixtures__"})


class TaskParts(NamedTuple):
    """The parts of a repo task that decide what is protected."""

    runner: Runner
    suite: Suite
    start: Tree
    reference: Tree
    hidden: Tree


class Protected(NamedTuple):
    """An answer that is ready to run, with the task's own files put back."""

    files: Tree  # with the hidden tests laid over them
    own_tests: list[str]  # the answer's new test files, which must not run
    sealed: list[str]  # files that must not change during the run
    restored: list[str]  # paths at which the answer's change was discarded

    def guard(self, suite: Suite) -> Suite:
        """Return the suite that runs these files and watches for tampering."""
        return suite._replace(ignore=[*suite.ignore, *self.own_tests], sealed=self.sealed)

    def alarms(self, run: Run, of_reference: Callable[[], Collection[str]]) -> frozenset[str]:
        """Return the run's signs of tampering, without those that the reference raises too.

        Some projects' own tests patch their runner. The reference is only run if there are alarms.
        """
        # A conftest that is still in the tree was allowed by `protect`.
        alarms = run.alarms - {f"{path} became a plugin" for path in self.files}
        return alarms.difference(of_reference()) if alarms else alarms


def match_tests(tests: Collection[str], runner: Runner | None = None) -> Callable[[str], bool]:
    """Return a function that says whether a path is a test file of the task that has `tests`.

    It is if it shares a folder such as tests/ with one of them. Given a runner, it also is if its
    name is that of a test.
    """
    parents = {folder for path in tests for folder in tree.parents(path)}
    folders = tuple(f"{name}/" for name in parents if name.rpartition("/")[2] in _TEST_FOLDERS)
    return lambda path: path.startswith(folders) or bool(runner and runner.is_test_file(path))


def protect(
    parts: TaskParts, answer: Tree, required: Collection[str], packages: list[str]
) -> Protected:
    """Undo the answer's changes to the tests and to whatever controls how they run."""
    start, runner = parts.start, parts.runner
    # An answer must be free to change every file that the reference changes.
    free = set(tree.changed(start, parts.reference))
    required_files = {test.partition("::")[0] for test in required}
    # A name alone is not enough here: an answer may well need a module called ab_test.py.
    is_in_test_folder = match_tests([*required_files, *parts.hidden])

    def is_test(path: str) -> bool:
        if is_in_test_folder(path) or not _DATA_FOLDERS.isdisjoint(path.split("/")[:-1]):
            return True
        is_required = path in required_files and path in start
        return is_required and runner.holds_tests(path, start[path].data)

    task_files = tree.overlay(start, parts.hidden)
    files, restored, own_tests = dict(answer), [], []
    for path in tree.changed(start, answer):
        if path in parts.hidden:
            restored.append(path)
        elif path not in free or (path in required_files and is_test(path)):
            edited = answer.get(path)
            allowed = (
                start.get(path)
                if is_test(path)
                else runner.owned(path, edited, task_files, parts.suite, packages)
            )
            if allowed != edited:
                restored.append(path)
                files.pop(path, None)
                files = dict(tree.overlay(files, {path: allowed})) if allowed else files
            elif path not in start and runner.is_test_file(path):
                own_tests.append(path)

    # If the reference rewrites a test, the task's lists of tests refer to the new version.
    rewritten = {path for path in free & required_files if is_test(path)}
    new_tests = {path: file for path, file in parts.reference.items() if path in rewritten}
    files = dict(tree.overlay(tree.overlay(files, new_tests), parts.hidden))
    sealed = [p for p in files if p in required_files or p in parts.hidden or is_test(p)]
    return Protected(files, own_tests, sealed, restored)
