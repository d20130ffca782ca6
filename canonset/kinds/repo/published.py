"""Comparing the tests that a data set lists for a task with those that were proven here.

A data set's ids come from parsing its runner's log, so they are seldom spelled as ours are.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator

from canonset.guest.selection import expression
from canonset.kinds.repo.spec import Published
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import Matrix
from canonset.model.text import count
from canonset.model.tree import Tree
from canonset.runners.unittest import ModuleIndex

_F2P, _P2P = "fail-to-pass", "pass-to-pass"
_UNITTEST = re.compile(r"(\w+) \(([\w.]+)\)")
_SEPARATORS = re.compile(r"(?:::\(\)(?=::)|::|\s[>|›](?=\s)|\s)+")  # noqa: RUF001
_IMAGE_ROOT = re.compile(r"^(?:/app|/testbed|\.)/")
_DURATION = re.compile(r"\s+[(\[]\s*\d+(?:\.\d+)?\s*m?s\s*[)\]]$")
_REPEAT = re.compile(r" #\d+$")
_PATH_PARAMETER = re.compile(r"\[/(?:[^/]+/)+([^/]*)\]$")


def plain(name: str) -> str:
    """A published id without what a log adds, and with unittest's `method (Class)` in order."""
    if printed := _UNITTEST.fullmatch(name):
        method, owner = printed.groups()
        # Since Python 3.11, the part in parentheses ends with the method too.
        return owner if owner.endswith(f".{method}") else f"{owner}.{method}"
    return _DURATION.sub("", _IMAGE_ROOT.sub("", name))


class Spellings:
    """Finds the tests that a published id stands for. `files` is the tree that holds them."""

    def __init__(self, tests: Iterable[str], files: Tree) -> None:
        self._tests, self._files = dict.fromkeys(tests), files
        self._by_spelling: defaultdict[str, list[str]] = defaultdict(list)
        self._by_docstring: dict[str, list[str]] | None = None
        for test in self._tests:
            for spelling in set(map(_loose, _spellings(test))):
                self._by_spelling[spelling].append(test)

    def tests_of(self, name: str) -> list[str]:
        if name in self._tests:
            return [name]
        if tests := self._by_spelling.get(_loose(name), self._by_spelling.get(_loose(plain(name)))):
            return tests
        if self._by_docstring is None:
            self._by_docstring = _by_docstring(self._tests, self._files)
        return self._by_docstring.get(name.strip(), [])


def differences(
    published: Published, matrix: Matrix, ignore: Iterable[str], files: Tree
) -> Iterator[Finding]:
    """Yield a warning for each claim that does not hold. An absent list claims nothing."""
    statuses = {
        row.test: " / ".join(outcome.status for outcome in (row.start, *row.reference))
        for row in matrix.rows
    }
    proven = dict.fromkeys(matrix.fail_to_pass, _F2P) | dict.fromkeys(matrix.pass_to_pass, _P2P)
    lists = {_F2P: published.fail_to_pass, _P2P: published.pass_to_pass}
    unlisted = {test: role for test, role in proven.items() if lists[role] is not None}
    patterns = list(ignore)
    ran, left_out = Spellings(statuses, files), Spellings(patterns, files)
    is_ignored = re.compile(expression(patterns)).match
    for claim, names in lists.items():
        ignored = []
        for name in names or ():
            tests = ran.tests_of(name)
            if not tests and (left_out.tests_of(name) or is_ignored(plain(name))):
                ignored.append(name)
            elif not tests:
                yield finding(Code.LIST_DIFFERS, f"{name} is published as {claim}, but did not run")
            elif name not in statuses and tests[0].startswith(f"{name} "):
                stands_for = f"stands for {count(len(tests), 'test')}, such as {tests[0][:200]}"
                yield finding(Code.ID_CUT, f"{name} is cut at a space, and {stands_for}")
            # A name that several tests share fails on the starting code if any one of them does.
            is_fixed = claim == _F2P and any(proven.get(test) == _F2P for test in tests)
            for test in tests:
                unlisted.pop(test, None)
                if proven.get(test) != claim and not (is_fixed and test in proven):
                    here = f"is {proven[test]}" if test in proven else f"gives {statuses[test]}"
                    yield finding(Code.LIST_DIFFERS, f"{test} is published as {claim}, but {here}")
        if ignored:
            number = count(len(ignored), f"published {claim} test")
            yield finding(Code.LIST_DIFFERS, f"`ignore` leaves out {number}, such as {ignored[0]}")
    for test, role in unlisted.items():
        yield finding(Code.LIST_DIFFERS, f"{test} is {role}, but is in no published list")


def _loose(name: str) -> str:
    """The name with one space wherever a runner would put a separator of its own."""
    return _SEPARATORS.sub(" ", name).strip()


def _spellings(test: str) -> Iterator[str]:
    """The forms that a log parser may have given an id."""
    whole = _REPEAT.sub("", test)
    yield from (whole, whole.partition(" ")[0], _PATH_PARAMETER.sub(r"[/\1]", whole))
    file, *titles = whole.split("::")
    if titles:
        yield from (titles[-1], " ".join(titles), " - ".join(titles))
    if file.endswith(".py") and titles:  # The data set may have run it with unittest.
        modules = file.removesuffix(".py").split("/")
        yield from (".".join([*modules[depth:], *titles]) for depth in range(len(modules)))


def _by_docstring(tests: Iterable[str], files: Tree) -> dict[str, list[str]]:
    """The tests by the first line of their docstrings, which unittest prints after their names."""
    modules, found = ModuleIndex(files), defaultdict(list)
    docstrings: dict[str, dict[str, dict[str, str]]] = {}
    for test in tests:
        path, *names = test.split("::")
        if not names:
            path, names = modules.find(test)[1], test.split(".")
        if len(names) < 2 or not path.endswith(".py") or path not in files:
            continue
        if path not in docstrings:
            docstrings[path] = _docstrings(files[path].data)
        by_class = docstrings[path].get(names[-1], {})
        # If its own class does not define the test, then it is inherited from another.
        for line in [by_class[names[-2]]] if names[-2] in by_class else set(by_class.values()):
            found[line].append(test)
    return {line: tests for line, tests in found.items() if line}


def _docstrings(source: bytes) -> dict[str, dict[str, str]]:
    """The first line of each method's docstring, by the names of the method and of its class."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Old code has invalid escapes.
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    lines: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for owner in (node for node in ast.walk(module) if isinstance(node, ast.ClassDef)):
        for method in owner.body:
            if isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef):
                first_line = (ast.get_docstring(method) or "").partition("\n")[0]
                lines[method.name][owner.name] = first_line.strip()
    return lines
