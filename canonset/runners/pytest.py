"""The runner "pytest"."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from canonset.guest import inline
from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import pytest_settings, python_modules
from canonset.runners.base import InlineTests, Runner, Suite
from canonset.sandbox.base import Request

_CODE_SUFFIXES = (".py", ".pyi", ".pyx")
_NAMED_FOR_TESTS = re.compile(r"(?:^|/)(?:(?:tests?|check)_[^/]*|(?:[^/]*_)?(?:tests?|spec))\.py$")
_DEFINES_TESTS = re.compile(rb"(?m)^\s*(?:(?:async )?def test|class \w*Test)|TestCase")
_SOURCES = re.compile(r"lib|python|(?:[^/]+/){0,2}src")
_OWN_PYTEST = ("_pytest", "pluggy")  # A tree that has one of these packages runs on it.
_HOOKS = re.compile(
    r"(?:^|/)(?:conftest|sitecustomize|usercustomize)(?:\.|/|$)"
    r"|\.pth$|\.pyc$|(?i:\.(?:dist|egg)-info)(?:/entry_points\.txt)?$"
)


class PytestRunner(Runner):
    """Runs pytest, and protects its settings, conftests and plugins."""

    toolchain_class = "canonset.toolchains.python:Python"
    takes_bytecode = rewrites_tests = is_inspected = True
    supports = frozenset({"hash-seed", "order", "clock", "fail-fast", "coverage"})

    def is_test_file(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))

    def holds_tests(self, path: str, data: bytes) -> bool:
        is_module = path.endswith(".py") and not path.endswith("conftest.py")
        # A method may belong to a mixin, which other files run.
        pattern = rb"(?m)^\s*(?:async )?def test" if self.is_test_file(path) else rb"(?m)^def test_"
        return is_module and bool(re.search(pattern, data))

    def is_source(self, path: str, reference: Tree, is_fixed: bool) -> bool:
        if not _NAMED_FOR_TESTS.search(path):
            return path.endswith(_CODE_SUFFIXES)
        data = reference[path].data
        if not _DEFINES_TESTS.search(data) and (is_fixed or b">>>" in data):
            return True
        # The reference may also change a test file, but nothing imports one.
        name = path.rpartition("/")[2][: -len(".py")]
        return is_fixed and (
            not self.is_test_file(path) or python_modules.is_imported(reference, name)
        )

    def with_inline_tests(self, path: str, answer: Tree, tests: InlineTests) -> File | None:
        # If the module has become a package, an empty file that nothing imports keeps the ids.
        is_package = re.sub(r"\.py$", "/__init__.py", path) in answer
        return answer.get(path, File(b"") if is_package else None)

    def unprotected(self, path: str, tests: InlineTests) -> Sequence[str]:
        try:
            module = ast.parse(tests.original)
        except (SyntaxError, ValueError):
            # The driver parses a module with the task's own Python, which may be newer than ours.
            return [] if path.endswith(".py") else tests.ids
        stem = re.sub(r"(?:/__init__)?\.\w+$", "", path).rpartition("/")[2]
        doctests = [f".{name}" for name in inline.doctests(module, stem)]
        defined = {getattr(statement, "name", "") for statement in module.body}

        def is_exposed(name: str) -> bool:
            if stem in name.split("."):
                return not f".{name}".endswith(tuple(doctests))
            # Any other name is a plugin's check of the whole file, which has no text.
            return "test" in name.lower() and name not in defined

        return [test for test in tests.ids if is_exposed(inline.name_of(test))]

    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        name, original = path.rpartition("/")[2], task.get(path)
        if name in pytest_settings.SHARED:
            before, after = (file.data if file else b"" for file in (original, edited))
            is_link = bool(edited and edited.mode == "link")
            kept = before if is_link else pytest_settings.with_settings_of(name, before, after)
            return edited if kept == after else File(kept) if kept != before else original
        module = re.sub(r"(?:/__init__)?\.py$", "", path)
        package = path.split("/")[-2:][0]
        if package in _OWN_PYTEST and name == "__init__.py" and original:
            # Without this file, the tests would run on the installed copy.
            return edited if edited and edited.mode != "link" else original
        # `-p pytester` names a part of pytest, which in pytest's own tree is the code under test.
        is_plugin = package != "_pytest" and any(
            f"/{module}".endswith(f"/{one}") for one in pytest_settings.plugin_paths(task)
        )
        is_hook = name in pytest_settings.OWN or _HOOKS.search(path)
        return (
            original
            if is_hook or is_plugin or python_modules.shadows(path, task, suite, packages)
            else edited
        )

    def loaded_first(self, files: Tree, suite: Suite) -> Iterable[str]:
        folders = tuple("" if place == "." else f"{place}/" for place in suite.places or ["."])
        tests = [path for path in files if path.startswith(folders) and self.is_test_file(path)]
        tests += (place for place in suite.places if place in files and place.endswith(".py"))
        conftests = ["conftest.py", *(f"{up}/conftest.py" for up in tree.folders_of(tests))]
        return [*tests, *files.keys() & conftests]

    def request(self, files: Tree, suite: Suite) -> Request | None:
        paths = [f"./{place}" for place in suite.places if tree.holds(files, place)]
        if suite.tests and not paths:
            return None
        roots = [".", *suite.pythonpath]
        modules = set(python_modules.found_in(files))
        shadows = sorted({name for folder, name in modules if (folder or ".") in roots})
        # pytest puts the folder of a test on the path, unless that folder is a package.
        exposed = {name for folder, name in modules if f"{folder}/__init__.py" not in files}
        own_pytest = _own_pytest(files, suite, roots)
        exposed |= own_pytest
        sources: dict[str, list[str]] = {}
        for folder, name in sorted(modules):
            is_source = _SOURCES.fullmatch(folder) and folder not in roots
            if is_source and name in exposed and name not in sys.stdlib_module_names:
                sources.setdefault(folder, []).append(name)
        arguments: dict[str, Any] = {
            "paths": paths,
            "roots": roots,
            "shadows": shadows,
            "sources": sources,
            "own_pytest": bool(own_pytest),
            "watched": suite.watched,
            "selected": suite.selected,
        }
        arguments.update(_about_the_answer(files, suite))
        return Request("pytest", arguments, suite.limits, files, modules=exposed.union(shadows))


def _own_pytest(files: Tree, suite: Suite, roots: Sequence[str]) -> set[str]:
    """Return the packages of pytest that the task is about. An answer's copy does not count."""
    found = (path.rpartition("/") for path in files.keys() - suite.added)
    packages = (folder.rpartition("/") for folder, _, name in found if name == "__init__.py")
    return {
        name
        for folder, _, name in packages
        if name in _OWN_PYTEST and ((folder or ".") in roots or _SOURCES.fullmatch(folder))
    }


def _about_the_answer(files: Tree, suite: Suite) -> dict[str, Any]:
    """Return the arguments of `guest.namesakes` and `guest.drivers.pytest_inline`."""
    added = python_modules.added_by_folder(files, suite)
    originals = {
        path: {"text": tests.original.decode("latin-1"), "tests": tests.ids}
        for path, tests in suite.inline.items()
        if path.endswith(".py") and path in files and files[path].data != tests.original
    }
    return {"added": added, "written": list(suite.written), "inline": originals}
