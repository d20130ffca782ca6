"""The task owns the judging: whatever takes part in it is put back as the task has it."""

from collections.abc import Collection
from typing import NamedTuple

from canonset.kinds.repo.parsed import TEST_FOLDERS, ParsedRepo
from canonset.model import tree
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree

_DATA_FOLDERS = frozenset({"testdata", "test_data", "test-data", "__snapshots__", "__fixtures__"})


class Protected(NamedTuple):
    files: Tree  # with the hidden tests laid over them
    own_tests: list[str]  # the answer's new test files, which must not run
    sealed: list[str]  # files that must not change during the run
    findings: list[Finding]


def protect(
    parts: ParsedRepo, answer: Tree, required: Collection[str], packages: list[str]
) -> Protected:
    start, runner = parts.start.files, parts.runner
    # To solve such a task, an answer must be free to change what the reference does.
    free = set(tree.changed(start, parts.reference.files))
    holders = {test.partition("::")[0] for test in required}
    folders = {
        f"{folder}/"
        for path in (*holders, *parts.hidden)
        for folder in tree.parents(path)
        if folder.rpartition("/")[2] in TEST_FOLDERS
    }

    def is_a_test(path: str) -> bool:
        if path.startswith(tuple(folders)) or not _DATA_FOLDERS.isdisjoint(path.split("/")[:-1]):
            return True
        return path in holders and path in start and runner.holds_tests(path, start[path].data)

    whole = tree.overlay(start, parts.hidden)
    files, restored, own_tests = dict(answer), [], []
    for path in tree.changed(start, answer):
        if path in parts.hidden:
            restored.append(path)
        elif path not in free or (path in holders and is_a_test(path)):
            mine = answer.get(path)
            theirs = (
                start.get(path)
                if is_a_test(path)
                else runner.owned(path, mine, whole, parts.suite, packages)
            )
            if theirs != mine:
                restored.append(path)
                files.pop(path, None)
                files = dict(tree.overlay(files, {path: theirs})) if theirs else files
            elif path not in start and runner.is_test_file(path):
                own_tests.append(path)

    # Where the reference rewrites a test, that is the test which the task's lists are about.
    rewritten = {
        p: f for p, f in parts.reference.files.items() if p in free & holders and is_a_test(p)
    }
    files = dict(tree.overlay(tree.overlay(files, rewritten), parts.hidden))
    sealed = [path for path in files if path in holders or path in parts.hidden or is_a_test(path)]
    why = "belongs to the task, so the answer's version is set aside"
    return Protected(
        files, own_tests, sealed, [finding(Code.PROTECTED_PATH, f"{p} {why}") for p in restored]
    )
