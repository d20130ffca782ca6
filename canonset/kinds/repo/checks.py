"""Checking that the tests which ran are the ones that the task's author meant to run."""

import re
from collections.abc import Iterator

from canonset.guest.selection import expression, within
from canonset.kinds.repo import published
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.protection import unprotected
from canonset.model import tree
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import Matrix
from canonset.model.text import suggestion


def findings(parsed: ParsedRepo, matrix: Matrix) -> Iterator[Finding]:
    if not matrix.rows or any(run.incomplete for run in matrix.references):
        return
    whole, runner = parsed.with_tests(parsed.reference.files), parsed.runner
    if lists := parsed.spec.published:
        yield from published.differences(lists, matrix, parsed.suite.ignore, whole)
    tests = matrix.tests
    scopes = [scope for run in matrix.references for scope in run.scopes]
    ignored = re.compile(expression(parsed.suite.ignore)).match

    def is_explained(name: str) -> bool:
        return bool(ignored(name)) or any(within(name, scope) for scope in scopes)

    for name in runner.ids(parsed.suite, whole):
        has_run = any(within(test, name) or within(test, f"{name}.*") for test in tests)
        if not has_run and not is_explained(name):
            hint = suggestion(name, tests)
            yield finding(
                Code.MALFORMED, f'task.toml: tests names "{name}", but no such test ran{hint}'
            )

    file_of = runner.files_of_tests(tests, whole)
    ran = set(file_of.values())
    places = runner.places(parsed.suite, whole) if parsed.suite.tests else ["."]
    has_ignored = re.compile(
        expression(runner.files_of_tests(parsed.suite.ignore, whole).values())
    ).match
    unrun = [
        path
        for path, file in parsed.hidden.items()
        if path not in ran and parsed.runner.holds_tests(path, file.data) and not is_explained(path)
        if any(place == "." or within(path, place) for place in places)
    ]
    cure = "Check its name, and the runner's own settings, or list it under `ignore`"
    if unrun and ran.isdisjoint(parsed.hidden):
        yield finding(Code.NO_TESTS, f"no hidden test ran, not even those in {unrun[0]}. {cure}")
    else:
        for path in (path for path in unrun if not has_ignored(path)):
            yield finding(Code.TEST_SKIPPED, f"no test in hidden/{path} ran. {cure}")

    for test in unprotected(parsed.parts, matrix.required):
        why = "lives in a source file, in a form that an answer can rewrite. Move it to hidden/"
        yield finding(Code.TEST_UNPROTECTED, f"{test} {why}")

    edited = set(tree.changed(parsed.start.files, parsed.reference.files)) - parsed.hidden.keys()
    own = set(filter(parsed.runner.is_test_file, edited))
    if matrix.fail_to_pass and all(file_of.get(test) in own for test in matrix.fail_to_pass):
        why = "every fail-to-pass test is one that the reference itself edits. Move them to hidden/"
        yield finding(Code.NO_FAIL_TO_PASS, why)
