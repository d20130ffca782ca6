"""Where a Python project keeps its code, and which of its tests a change touches."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from posixpath import basename, dirname

from canonset.guest.selection import within
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.projects.changes import SplitChange, is_test, is_test_module
from canonset.projects.detector import text_of
from canonset.runners import pytest_settings

PYTEST_SETTINGS = (*pytest_settings.OWN, *pytest_settings.SHARED)
_IMPORT = re.compile(rb"(?m)^\s*(?:import|from) +(\w+)")
_DEFINES_TESTS = re.compile(rb"(?m)^\s*(?:(?:async )?def test|class \w*Test)|TestCase")
_MOST_USERS = 8  # A word that more test modules hold is too common to be a file's name.


def source_folders(change: SplitChange) -> list[str]:
    """The folders, besides the root, from which the tests import the project."""
    files = change.solved
    usual = [
        folder
        for folder in ("src", "lib", "python")
        if f"{folder}/__init__.py" not in files
        and any(re.fullmatch(rf"{folder}/(?:\w+/){{0,2}}\w+\.py", path) for path in files)
    ]
    # In a repository of several projects, the change shows which one is meant.
    imported = imports(files, change.hidden)
    changed = tree.changed(change.start, change.reference)
    packages = (_top_package(files, path) for path in changed if path in files)
    nested = [
        dirname(package)
        for package in packages
        if basename(package) in imported and not _is_importable(files, basename(package), usual)
    ]
    return list(dict.fromkeys([*usual, *nested]))


def import_folder(files: Tree, project: str) -> str:
    """The folder from which the code of a path dependency is imported."""
    source = f"{project}/src"
    return source if tree.holds(files, source) and f"{source}/__init__.py" not in files else project


def project_folder(change: SplitChange) -> str:
    """The folder of the one project that holds all the changed Python tests. The root's is ""."""
    files = change.start
    tests = [path for path in change.hidden if path.endswith(".py")] or list(change.hidden)
    return next(
        (
            folder
            for folder in tree.parents(tests[0] if tests else "")
            if f"{folder}/pyproject.toml" in files or f"{folder}/setup.py" in files
            if not is_test(f"{folder}/") and f"{folder}/__init__.py" not in files
            if all(within(path, folder) for path in tests)
        ),
        "",
    )


def inside(change: SplitChange, folder: str) -> SplitChange:
    """The change as the project in this folder sees it."""
    if not folder:
        return change
    start, reference, hidden = (tree.subtree(files, folder) for files in change[:3])
    return change._replace(start=start, reference=reference, hidden=hidden)


def _top_package(files: Tree, path: str) -> str:
    package, folder = "", dirname(path)
    while folder and f"{folder}/__init__.py" in files:
        package, folder = folder, dirname(folder)
    return package


def _is_importable(files: Tree, module: str, folders: list[str]) -> bool:
    return any(f"{folder}/{module}/__init__.py".lstrip("/") in files for folder in ("", *folders))


def homes(files: Tree, module: str) -> list[str]:
    """The folders from which this top-level module could be imported, nearest to the root first."""
    place = re.compile(rf"(?:(.*?)/)??{re.escape(module)}(?:\.pyx?|/__init__\.py)")
    found = {match[1] or "" for path in files if (match := place.fullmatch(path))}
    for folder in ("", "src/", "lib/"):  # In these, it may be a namespace package.
        if any(p.startswith(f"{folder}{module}/") and p.endswith(".py") for p in files):
            found.add(folder.rstrip("/"))
    outside = (folder for folder in found if f"{folder}/__init__.py" not in files)
    return sorted(outside, key=lambda folder: (folder.count("/"), folder))


def is_shipped(path: str) -> bool:
    """Whether it is the project's code or tests, and not its docs, examples or build script."""
    return not re.match(r"(?:docs?|examples?|benchmarks?)/|setup\.py$", path)


def imports(files: Tree, paths: Iterable[str]) -> set[str]:
    """The top-level modules that these files import."""
    sources = (files[path].data for path in paths if path.endswith(".py"))
    return {name.decode() for source in sources for name in _IMPORT.findall(source)}


def loaded_by(files: Tree, tests: Iterable[str]) -> list[str]:
    """The test files that these entries of `tests` load. With no entry, that is all of them."""
    places = [entry.partition("::")[0] for entry in tests] or [""]
    return [
        path
        for path in files
        if path.endswith(".py") and is_test(path)
        if any(within(path, place) or _is_conftest_of(path, place) for place in places)
    ]


def _is_conftest_of(path: str, place: str) -> bool:
    return basename(path) == "conftest.py" and within(place, dirname(path))


def changed_tests(change: SplitChange) -> list[str]:
    """The test modules that the change edits, and those that use a helper or data that it edits."""
    files = change.solved
    modules = _test_modules(files)
    changed = [path for path in change.hidden if path in modules]
    others = [path for path in change.hidden if path not in modules and is_test(path)]
    users = [user for path in others for user in _users(path, modules, changed)]
    # A project may collect files by rules of its own, in a conftest.
    unusual = [
        path
        for path in others
        if path.endswith(".py") and basename(path) != "conftest.py"
        if is_test_module(path) or _DEFINES_TESTS.search(files[path].data)
    ]
    return list(dict.fromkeys([*changed, *users])) or unusual


def _test_modules(files: Tree) -> Tree:
    patterns, skipped = (_setting(files, key) for key in ("python_files", "norecursedirs"))

    def is_collected(path: str) -> bool:
        is_named = is_test_module(path) or _matches(path, patterns)
        return is_named and not any(_matches(folder, skipped) for folder in tree.parents(path))

    return {
        path: file
        for path, file in files.items()
        if path.endswith(".py") and basename(path) not in ("conftest.py", "__init__.py")
        if is_collected(path) and _DEFINES_TESTS.search(file.data)
    }


def _setting(files: Tree, key: str) -> list[str]:
    """The words of one of pytest's settings, whether it is written in INI or in TOML."""
    assignment = re.compile(rf"(?m)^{key}\s*[=:][ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)")
    for name in PYTEST_SETTINGS:
        if found := assignment.search(text_of(files, name)):
            return re.findall(r"""[^\s"',\[\]]+""", re.sub(r"#.*", "", found[1]))
    return []


def _matches(path: str, patterns: list[str]) -> bool:
    return any(
        fnmatchcase(f"/{path}", f"*/{one}") if "/" in one else fnmatchcase(basename(path), one)
        for one in patterns
    )


def _users(path: str, modules: Tree, changed: list[str]) -> list[str]:
    """The test modules that name this file, or else the nearest folder of it that any names."""
    if basename(path) in ("conftest.py", "__init__.py"):
        return [] if changed else [one for one in modules if within(one, dirname(path))]
    folders = [folder for folder in tree.parents(path) if is_test(f"{folder}/")]
    beside = [one for one in modules if not folders or within(one, folders[-1])]
    for name in (basename(path), basename(path).split(".")[0], *map(basename, folders[:-1])):
        name = re.sub(r"^test[_-]", "", name)
        if len(name) < 3:
            continue
        word = re.compile(rb"(?<![\w-])(?:test[_-])?%s(?![\w-])" % re.escape(name).encode())
        named_after = [one for one in beside if basename(one) == f"test_{name}.py"]
        users = named_after or [one for one in beside if word.search(modules[one].data)]
        if not set(users).isdisjoint(changed):
            return []
        if 0 < len(users) <= _MOST_USERS:
            return users
    return []
