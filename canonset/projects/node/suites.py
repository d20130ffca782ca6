"""Which framework a project's tests are written for, and which files hold them."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence

from canonset.guest.selection import within
from canonset.model.tree import Tree
from canonset.projects.changes import SplitChange, is_test
from canonset.projects.node import imports
from canonset.projects.node.workspace import NpmPackage, Workspace

NATIVE = ("vitest", "jest", "mocha", "node")  # the frameworks that have a runner of their own
# How each of these runs one file, and prints TAP.
TAP_COMMANDS = {"ava": "CI=true ava --tap", "qunit": "qunit", "tap": "node", "tape": "tape"}
_OTHERS = ("uvu", "jasmine", "karma", "@hapi/lab", "@playwright/test")
_FRAMEWORKS = (*NATIVE[:3], *TAP_COMMANDS, *_OTHERS)
_BY_IMPORT = {"node:test": "node", "@jest/globals": "jest"}
_BY_PROGRAM = {"_mocha": "mocha", "borp": "node:test", "--test": "node:test"}

_NAMED_AS_A_TEST = re.compile(r"(?:^|[/._-])(?:test|spec)s?\.\w+$|(?:^|/)test-[^/]*$")
_HELPER = re.compile(r"(?:^|/)_*(?:fixtures?|helpers?|support|mocks?|snapshots?|node_modules)_*/")
_DECLARES_TESTS = re.compile(
    rb"(?m)^\s*(?:await )?(?:\w+\.)?(?:test|it|describe|suite|context)(?:\.\w+)*\s*[(`]"
)


def holds_tests(files: Tree, path: str) -> bool:
    """Whether this is a file of tests that run, as opposed to a helper, data or a type test."""
    if not imports.SCRIPT.search(path) or imports.TYPE_TEST.search(path) or not is_test(path):
        return False
    if _NAMED_AS_A_TEST.search(path) and not re.search(r"fixtures?_*/", path):
        return not re.search(r"(?:^|/)test-(?:util|helper|setup)[^/]*$", path)
    data = files[path].data
    is_runnable = _DECLARES_TESTS.search(data) or _imported_framework([data])
    is_helper = _HELPER.search(path) or re.match(
        r"_|(?:util|helper|setup|common)s?\.", posixpath.basename(path)
    )
    return bool(is_runnable) and not is_helper


def suite_files(files: Tree, places: Sequence[str] = (".",)) -> list[str]:
    """The files that `places` name, and the files of tests in the folders that they name."""
    return [
        path
        for path in sorted(files)
        if path in places
        or (any(one == "." or within(path, one) for one in places) and holds_tests(files, path))
    ]


def changed(change: SplitChange) -> list[str]:
    """The files of tests that the change edits, or whose snapshot, fixture or helper it edits."""
    files = change.solved
    own = [path for path in change.hidden if holds_tests(files, path)]
    suite, found = suite_files(files), list(own)
    for path in change.hidden:
        if path.endswith((".snap", ".snapshot", ".md")):
            name = posixpath.basename(path).rpartition(".")[0]
            folder = re.sub(r"_*snapshots_*/$", "", path[: -len(posixpath.basename(path))])
            found += [one for one in suite if one == folder + name]
    data = [path for path in change.hidden if is_test(path) and not imports.TYPE_TEST.search(path)]
    users = (test for path in data for test in _users_of(path, suite, files))
    return list(dict.fromkeys(found or users))


def _users_of(path: str, suite: Sequence[str], files: Tree) -> list[str]:
    """The nearest tests that name this file, or else the closest of its folders that any names."""
    parts = path.split("/")
    for depth in reversed(range(len(parts))):
        name = re.escape(parts[depth].partition(".")[0] or parts[depth]).encode()
        names_it = re.compile(rb"""["'`/]%s[."'`/]""" % name).search
        if users := [test for test in suite if names_it(files[test].data)]:
            nearness = {one: len(posixpath.commonpath([one, path])) for one in users}
            return [one for one in users if nearness[one] == max(nearness.values())]
    return []


def framework_of(workspace: Workspace) -> str:
    """Go by what the tests import, then by the test scripts, and then by the dependencies."""
    files = workspace.files
    if name := _imported_framework(files[path].data for path in workspace.tests if path in files):
        return name
    inner_first = workspace.tested[::-1]
    for package in inner_first:
        started = {_BY_PROGRAM.get(word, word) for word in script_words(package)}
        if name := next((one for one in (*_FRAMEWORKS, "node:test") if one in started), ""):
            return _BY_IMPORT.get(name, name)
    declared = (name for one in inner_first for name in _FRAMEWORKS if name in one.declared)
    return next(declared, "node")


def _imported_framework(scripts: Iterable[bytes]) -> str:
    for data in scripts:
        for name in map(imports.package_of, imports.specifiers(data)):
            if name in _BY_IMPORT or name in _FRAMEWORKS:
                return _BY_IMPORT.get(name, name)
    return ""


def script_words(package: NpmPackage, first: str = "test") -> list[str]:
    """The words of a script and of those that it calls. A path gives each of its parts too."""
    scripts, words = package.scripts, list[str]()
    waiting = [first] if first in scripts else [name for name in scripts if first in name]
    while waiting:
        found = words_of(scripts.pop(waiting.pop(0), ""))
        words += found
        prefixes = tuple(word.rstrip("*") for word in found if word.endswith((":*", ":**")))
        waiting += [name for name in scripts if name in found or name.startswith(prefixes)]
    return words


def words_of(line: str) -> list[str]:
    words = re.findall(r"[\w@:*./-]+", line)
    parts = (re.sub(r"\.[cm]?js$", "", part) for word in words for part in word.split("/"))
    return list(dict.fromkeys([*words, *map(imports.package_of, words), *parts]))


def tap_command(framework: str, folder: str, paths: Sequence[str]) -> tuple[str, list[str]]:
    """A command that writes each file's report beside it, and the globs that find those reports.

    Each file has a run of its own, so that its tests' ids do not depend on which others run.
    """
    program = TAP_COMMANDS[framework]
    if framework == "tap" and any(path.endswith("ts") for path in paths):
        program = "node --import=tsx"
    names = shlex.join(f"./{path.removeprefix(folder)}" for path in paths)
    enter = f'cd {shlex.quote(folder)} && PATH="$PWD/node_modules/.bin:$PATH"; ' if folder else ""
    loop = f'for file in {names}; do {program} "$file" > "$file.tap" || status=1; done'
    globs = (f"{posixpath.dirname(path)}/*{posixpath.splitext(path)[1]}.tap" for path in paths)
    return f"{enter}status=0; {loop}; exit $status", sorted({one.lstrip("/") for one in globs})
