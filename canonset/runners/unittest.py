"""The runner "unittest"."""

from __future__ import annotations

import ast
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from canonset.guest import inline
from canonset.guest.selection import within
from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import python_modules, unittest_command
from canonset.runners.base import InlineTests, Runner, Suite
from canonset.sandbox.base import Request

_TEST_FILE = re.compile(r"(?:^|/)(?:tests|tests?_\w*|\w*_tests?)\.py$")
_DISCOVERED = re.compile(r"(?:^|/)test\w*\.py$")
_DEFINES_TESTS = re.compile(rb"(?m)^[ \t]+(?:async )?def test")
_LOADS_TESTS = re.compile(rb"(?m)^def load_tests\b")
_HOOKS = re.compile(
    r"(?:^|/)(?:sitecustomize|usercustomize)(?:\.|/|$)|\.pth$|\.pyc$|(?:^|/)\.coveragerc$"
)


class UnittestRunner(Runner):
    """Runs `python -m unittest`, or any command that runs unittest's tests, such as Django's."""

    toolchain_class = "canonset.toolchains.python:Python"
    takes_command = takes_bytecode = is_inspected = True

    def __init__(self) -> None:
        self._last_asked: tuple[str, Tree, set[str]] = ("", {}, set())

    def is_test_file(self, path: str) -> bool:
        return bool(_TEST_FILE.search(path))

    def holds_tests(self, path: str, data: bytes) -> bool:
        is_named = self.is_test_file(path) or bool(_DISCOVERED.search(path))
        is_module = is_named or (path.endswith(".py") and b"TestCase)" in data)
        return is_module and bool(_DEFINES_TESTS.search(data))

    def files_of_tests(self, tests: Iterable[str], files: Tree) -> dict[str, str]:
        modules = ModuleIndex(files)
        found = {test: test if test in files else modules.find(test)[1] for test in tests}
        return {test: path for test, path in found.items() if path}

    def places(self, suite: Suite, files: Tree) -> list[str]:
        modules = ModuleIndex(files)
        return [one for one in suite.tests if tree.holds(files, one) or not modules.find(one)[1]]

    def ids(self, suite: Suite, files: Tree) -> list[str]:
        # A module is left out, because the tests that it loads may be named after another.
        modules = ModuleIndex(files)
        entries = (entry for entry in suite.tests if not tree.holds(files, entry))
        return [entry for entry in entries if modules.find(entry)[0] != entry]

    def unprotected(self, path: str, tests: InlineTests) -> Sequence[str]:
        docstrings = _docstrings(path, tests)
        return [test for test in tests.ids if test not in docstrings]

    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        # This may be asked for each file of a tree in turn.
        command, known_task, controlling = self._last_asked
        if command != suite.command or known_task is not task:
            controlling = unittest_command.controlling_files(suite.command, task)
            self._last_asked = suite.command, task, controlling
        # A package or a compiled module would be imported in place of a module of its name.
        as_module = re.sub(r"(?:/__init__)?(?:\.[\w-]+)?\.(?:py|so)$", ".py", path)
        is_protected = (
            not controlling.isdisjoint([path, as_module])
            or (self.is_test_file(path) and path in task and _LOADS_TESTS.search(task[path].data))
            or _HOOKS.search(path)
            or python_modules.shadows(path, task, suite, packages)
        )
        return task.get(path) if is_protected else edited

    def loaded_first(self, files: Tree, suite: Suite) -> Iterable[str]:
        index = ModuleIndex(files)
        named = [index.find(module)[1] for module in self._modules(files, suite)]
        paths = [*named, *unittest_command.controlling_files(suite.command, files)]
        return [path for path in paths if path.endswith(".py") and path in files]

    def request(self, files: Tree, suite: Suite) -> Request | None:
        command = suite.command
        if not command:
            modules = list(dict.fromkeys(self._modules(files, suite)))
            if suite.tests and not modules:
                return None
            command = shlex.join(["python3", "-m", "unittest", *modules])
        roots = [".", *suite.pythonpath]
        found = python_modules.found_in(files)
        arguments = {
            "command": command,
            "roots": roots,
            "chosen": suite.tests,
            "shadows": sorted({name for folder, name in found if (folder or ".") in roots}),
            "added": python_modules.added_by_folder(files, suite),
            "written": list(suite.written),
            "new_packages": [
                _without_suffix(path) for path in suite.added if path.endswith("/__init__.py")
            ],
            "doctests": {
                test: text
                for path, tests in suite.inline.items()
                if path not in files or files[path].data != tests.original
                for test, text in _docstrings(path, tests).items()
            },
        }
        return Request("unittest", arguments, suite.limits, files)

    def _modules(self, files: Tree, suite: Suite) -> Iterator[str]:
        """Yield the modules that hold the entries of `tests`."""
        index = ModuleIndex(files)
        tests = sorted(
            path for path in files if self.is_test_file(path) or _DISCOVERED.search(path)
        )
        for entry in suite.tests:
            if entry in files:
                yield _module_name(entry, suite)
            elif tree.holds(files, entry):
                paths = (path for path in tests if entry == "." or within(path, entry))
                yield from (_module_name(path, suite) for path in paths)
            else:
                module, path = index.find(entry)
                if path.endswith("/__init__.py") and module == entry:
                    folder = path[: -len("/__init__.py")]
                    yield from (_module_name(one, suite) for one in tests if within(one, folder))
                elif path and b"TestCase" not in files[path].data and b">>>" in files[path].data:
                    # A doctest is loaded by another module.
                    loaders = (one for one in tests if _LOADS_TESTS.search(files[one].data))
                    yield from (_module_name(one, suite) for one in loaders)
                elif path:
                    yield module


class ModuleIndex:
    """Finds a test's module in a tree. A command may put any folder on the path."""

    def __init__(self, files: Tree) -> None:
        self._files = files
        self._paths: dict[str, list[tuple[bool, int, str]]] = defaultdict(list)
        for path in (path for path in files if path.endswith(".py")):
            parts = _without_suffix(path).split("/")
            for depth in range(len(parts)):
                is_in_package = "/".join([*parts[:depth], "__init__.py"]) in files
                self._paths[".".join(parts[depth:])].append((is_in_package, depth, path))

    def find(self, test: str) -> tuple[str, str]:
        """Return the name and the path of the module that an id begins with, or empty strings."""
        parts = test.split(".")
        for length in range(len(parts), 0, -1):
            module = ".".join(parts[:length])
            paths = [path for *_, path in sorted(self._paths.get(module, ()))]
            if len(paths) > 1 and parts[length:]:
                inner = parts[length].encode()
                paths = [path for path in paths if inner in self._files[path].data] or paths
            if paths:
                return module, paths[0]
        return "", ""


def _docstrings(path: str, tests: InlineTests) -> dict[str, str]:
    """Return the task's text of those tests that are doctests, by id."""
    try:
        module = ast.parse(tests.original)
    except (SyntaxError, ValueError):
        return {}
    parts = _without_suffix(path).split("/")
    known: dict[str, str] = {}
    for depth in reversed(range(len(parts))):
        known.update(inline.doctests(module, ".".join(parts[depth:])))
    return {test: known[test] for test in tests.ids if test in known}


def _without_suffix(path: str) -> str:
    return re.sub(r"(?:/__init__)?\.py$", "", path)


def _module_name(path: str, suite: Suite) -> str:
    roots = [f"{root}/" for root in suite.pythonpath if path.startswith(f"{root}/")]
    return _without_suffix(path[max(map(len, roots), default=0) :]).replace("/", ".")
