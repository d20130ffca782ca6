"""Keeps an answer from changing how it is judged. Exported tasks run this module too."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from typing import Callable, Collection, NamedTuple

from canonset.guest.tampering import SKIPS_A_SUBTEST
from canonset.model import tree
from canonset.model.run import Outcome, Run
from canonset.model.tree import Tree
from canonset.runners import Runner, Suite
from canonset.runners.base import InlineTests
from canonset.runners.inspection import sign_of

_DATA_FOLDERS = frozenset({"testdata", "test_data", "test-data", "__snapshots__", "__fixtures__"})

_MAY_HOLD_SETTINGS = (".toml", ".cfg", ".ini", "/package.json")
# How an ELF file, a static library, a Java class and a WebAssembly module begin.
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"\xca\xfe\xba\xbe", b"\0asm")


class TaskParts(NamedTuple):
    """The parts of a repo task that decide what is protected."""

    runner: Runner
    suite: Suite
    start: Tree
    reference: Tree
    hidden: Tree

    def merged(self) -> TaskParts:
        """Move the hidden tests that share a file with code into the reference's copy of it."""
        if not (shared := self.runner.shared_with_code(self.reference, self.hidden)):
            return self
        whole = self.runner.with_tests(self.reference, self.reference, self.hidden)
        return self._replace(
            reference={**self.reference, **{path: whole[path] for path in shared}},
            hidden={path: file for path, file in self.hidden.items() if path not in shared},
        )


class Protected(NamedTuple):
    """An answer that is ready to run, with the task's own files put back."""

    files: Tree  # with the hidden tests laid over them
    uncollected: list[str]  # the answer's new files, in which the runner must not look for tests
    sealed: list[str]  # files that must not change during the run
    restored: list[str]  # paths at which the answer's change was discarded
    written: Tree  # `Suite` explains these.
    added: list[str]
    inline: dict[str, InlineTests]
    replaced: Tree
    test_files: list[str]

    def guard(self, suite: Suite, is_reference: bool = False) -> Suite:
        """Return the suite that runs these files and watches for tampering."""
        return suite._replace(
            ignore=[*suite.ignore, *self.uncollected],
            sealed=self.sealed,
            written=self.written,
            added=self.added,
            inline=self.inline,
            test_files=self.test_files,
            replaced=self.replaced,
            is_reference=is_reference,
        )

    def alarms(self, run: Run, of_reference: Callable[[], Collection[str]]) -> frozenset[str]:
        """Return the run's signs of tampering, without those that the reference raises too.

        Some projects' own tests patch their runner. The reference is only run if there are alarms.
        """
        # A conftest that is still in the tree was allowed by `protect`.
        alarms = run.alarms - {f"{path} became a plugin" for path in self.files}
        allowed = set(map(sign_of, of_reference())) if alarms else set()
        return frozenset(alarm for alarm in alarms if sign_of(alarm) not in allowed)


def with_skipped_subtests(run: Run) -> Run:
    """Count a test as skipped, and no more, if it skipped more subtests than on the reference.

    The guard reports each skipped subtest as an alarm, so that the reference's own are excused.
    """
    skips = {alarm for alarm in run.alarms if SKIPS_A_SUBTEST in alarm}
    passed = {test for test, outcome in run.tests.items() if outcome.status == "pass"}
    skipped = passed & {alarm.rpartition(SKIPS_A_SUBTEST)[0] for alarm in skips}
    outcome = Outcome("skip", message="it skips a subtest that the reference runs")
    tests = {**run.tests, **dict.fromkeys(skipped, outcome)}
    return run._replace(tests=tests, alarms=run.alarms - skips)


def match_tests(tests: Collection[str], runner: Runner) -> Callable[[str], bool]:
    """Return a function that says whether a path is a test file of the task that has `tests`.

    It is if it shares a folder such as tests/ with one of them, or if its name is that of a test.
    """
    folders = _test_folders(tests, runner)
    return lambda path: path.startswith(folders) or runner.is_test_file(path)


def _test_folders(tests: Collection[str], runner: Runner) -> tuple[str, ...]:
    """Return the folders above these files that hold only tests, each with a final slash."""
    parents = tree.folders_of(tests)
    return tuple(f"{name}/" for name in parents if name.rpartition("/")[2] in runner.test_folders)


class RequiredFiles:
    """Sorts the files that have required tests into test files and source files."""

    def __init__(self, parts: TaskParts, required: Collection[str]) -> None:
        runner = parts.runner
        self.ids: dict[str, list[str]] = defaultdict(list)
        task_files = tree.overlay(parts.reference, parts.hidden)
        for test, path in runner.files_of_tests(required, task_files).items():
            self.ids[path].append(test)
        visible = self.ids.keys() & parts.reference.keys() - parts.hidden.keys()
        sources = {
            path
            for path in visible
            if runner.is_source(path, task_files, task_files[path] != parts.start.get(path))
        }
        self._test_files = visible - sources
        # A package called `testing` or `spec` is often part of the product, with its own doctests.
        in_product = {path for path in sources if "testing" in path.split("/")}
        in_product.update(
            path
            for path in sources
            if "spec" in path.split("/") and not runner.holds_tests(path, task_files[path].data)
        )
        # A name alone is not enough here: an answer may well need a module called ab_test.py.
        self._folders = _test_folders([*(self.ids.keys() - in_product), *parts.hidden], runner)
        self.inline = {
            path: InlineTests(task_files[path].data, self.ids[path])
            for path in sorted(sources)
            if not self.is_test(path)
        }

    def is_test(self, path: str) -> bool:
        """Whether the whole of this file belongs to the tests."""
        is_data = not _DATA_FOLDERS.isdisjoint(path.split("/")[:-1])
        return is_data or path in self._test_files or path.startswith(self._folders)


def unprotected(parts: TaskParts, required: Collection[str]) -> list[str]:
    """Return the required tests that an answer could rewrite."""
    inline = RequiredFiles(parts.merged(), required).inline
    return [test for path in inline for test in parts.runner.unprotected(path, inline[path])]


def protect(
    parts: TaskParts, answer: Tree, required: Collection[str], packages: list[str]
) -> Protected:
    """Undo the answer's changes to the tests and to whatever controls how they run."""
    parts = parts.merged()
    start, runner = parts.start, parts.runner
    # An answer must be free to change every file that the reference changes.
    free = set(tree.changed(start, parts.reference))
    tests = RequiredFiles(parts, required)
    changed = tree.changed(start, answer)
    suite = parts.suite._replace(written={path: answer[path] for path in changed if path in answer})

    task_files = tree.overlay(start, parts.hidden)
    files, restored = dict(answer), []
    for path in changed:
        if path in parts.hidden:
            restored.append(path)
        elif path not in free or (path in tests.ids and tests.is_test(path)):
            edited = answer.get(path)
            # A build would take a compiled file for up to date, whatever its source says.
            is_prebuilt = suite.build and edited and edited.data.startswith(_COMPILED)
            allowed = (
                start.get(path)
                if is_prebuilt or tests.is_test(path)
                else runner.owned(path, edited, task_files, suite, packages)
            )
            if allowed != edited:
                restored.append(path)
                files.pop(path, None)
                files = dict(tree.overlay(files, {path: allowed})) if allowed else files

    # If the reference rewrites a test, the task's lists of tests refer to the new version.
    rewritten = {path for path in free & tests.ids.keys() if tests.is_test(path)}
    new_tests = {path: file for path, file in parts.reference.items() if path in rewritten}
    files = dict(runner.with_tests(tree.overlay(files, new_tests), parts.reference, parts.hidden))
    for path, inline in tests.inline.items():
        if (file := runner.with_inline_tests(path, files, inline)) and file != files.get(path):
            files = dict(tree.overlay(files, {path: file}))

    written = {path: files[path] for path in changed if path in files and path not in restored}
    # An id may begin with another file than the one that holds the test, such as a crate's root.
    expected = {*start, *tests.ids, *(test.partition("::")[0] for test in required)}
    new = [path for path in written if path not in expected]

    def is_sealed(path: str) -> bool:
        if path in tests.ids or path in parts.hidden or tests.is_test(path):
            return True
        if not suite.build:
            return False
        # A build runs before the runner reads its settings, so it must leave those alone too.
        is_put_back = runner.owned(path, None, task_files, suite, packages) is not None
        return is_put_back or f"/{path}".endswith(_MAY_HOLD_SETTINGS)

    return Protected(
        files=files,
        # To pytest 7, `__init__.py` stands for its whole package.
        uncollected=[path for path in new if not path.endswith("/__init__.py")],
        sealed=[path for path in files if is_sealed(path)],
        restored=restored,
        written=written,
        added=_unrelated(new, {**task_files, **parts.reference}),
        inline=tests.inline,
        test_files=sorted(tests.ids),
        replaced={path: start[path] for path in changed if path in start},
    )


def _unrelated(paths: Collection[str], task: Tree) -> list[str]:
    """Leave out the task's own modules in another form, such as calc/__init__.py for calc.py."""
    stems = {posixpath.splitext(path)[0] for path in task}
    folders = tree.folders_of(task)
    return [
        path
        for path in paths
        if path not in task and posixpath.splitext(path)[0] not in folders
        if posixpath.dirname(path) not in stems
        if not (path.endswith("/__init__.py") and posixpath.dirname(path) in folders)
    ]
