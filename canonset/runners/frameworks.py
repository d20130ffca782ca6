"""The runners "vitest" and "jest". Each finds its own tests, using the tree's configuration."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import ClassVar

from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import node_clues, npm_folders, npm_script, vitest_inline
from canonset.runners.base import InlineTests, Runner, Suite
from canonset.sandbox.base import Request

_SCRIPT = r"(?<!\.d)\.[cm]?[jt]sx?$"
_NAMED_AS_A_TEST = re.compile(rf"(?:^|[/.])(?:test|spec){_SCRIPT}")
_IN_A_TEST_FOLDER = re.compile(rf"(?:^|/)__tests__/.*{_SCRIPT}")
_CALLS_TEST = re.compile(rb"^(?:test|describe|it)[(.]", re.MULTILINE)
_SETS_UP = re.compile(
    r"(?:^|/)(?:node_modules(?:/|$)|__mocks__/|tsconfig[^/]*\.json$|\.(?:babel|swc)rc[^/]*$"
    r"|(?:vite|vitest|jest|babel|postcss)[.-](?:[\w-]+\.)*(?:config|workspace|projects|setup)\b)"
)
_CONFIGURES = ("jest", "babel", "postcss")  # keys of package.json


class Framework(Runner):
    """What vitest, jest and mocha have in common."""

    has_default_timeouts = True
    toolchain_class = "canonset.toolchains.node:Node"
    supports = frozenset({"order", "clock", "fail-fast"})
    name: ClassVar[str]

    def is_test_file(self, path: str) -> bool:
        return bool(_NAMED_AS_A_TEST.search(path)) and "node_modules/" not in path

    def holds_tests(self, path: str, data: bytes) -> bool:
        calls_test = bool(re.search(_SCRIPT, path) and _CALLS_TEST.search(data))
        return bool(_NAMED_AS_A_TEST.search(path)) or (calls_test and ".test-d." not in path)

    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        home = npm_folders.home(task, suite.places, self.name)
        if path.rpartition("/")[2] == npm_script.MANIFEST:
            others = {name: file for name, file in task.items() if name != path}
            answer = {**others, path: edited} if edited else others
            if npm_folders.home(answer, suite.places, self.name) != home:
                return task.get(path)
        if home and path.startswith(home):
            edited = self._owned(path.removeprefix(home), edited, npm_folders.inside(task, home))
        return self._owned(path, edited, task)

    def _owned(self, path: str, edited: File | None, task: Tree) -> File | None:
        """Like `owned`, for a runner that starts at the root of `task`."""
        original, edited = task.get(path), npm_script.owned(path, edited, task, self.name)
        if path.rpartition("/")[2] == "package.json":
            return edited if settings_in(edited) == settings_in(original) else original
        is_protected = _SETS_UP.search(path) or path == config_of(task)
        return original if is_protected or _is_set_up_file(path, task) else edited

    def request(self, files: Tree, suite: Suite) -> Request | None:
        places = [place for place in suite.places if tree.holds(files, place)]
        if suite.tests and not places:
            return None
        home = npm_folders.home(files, suite.places, self.name)
        package = npm_folders.inside(files, home)
        arguments = {
            "framework": self.name,
            "folder": home,
            "packages": npm_folders.folders_above(suite.places),
            "places": [] if "." in places else places,
            **node_clues.arguments(files, suite),
            **npm_script.invocation(package.get("package.json"), self.name).arguments(package),
        }
        return Request("framework", arguments, suite.limits, files)


class VitestRunner(Framework):
    """Runs vitest."""

    name, package = "vitest", "vitest@4.1.12"

    def is_source(self, path: str, reference: Tree, is_fixed: bool) -> bool:
        has_block = vitest_inline.MARK in reference[path].data and not self.is_test_file(path)
        return has_block or super().is_source(path, reference, is_fixed)

    def with_inline_tests(self, path: str, answer: Tree, tests: InlineTests) -> File | None:
        if not (edited := answer.get(path)) or edited.mode == "link":
            return edited
        return edited._replace(data=vitest_inline.with_tests_of(tests.original, edited.data))

    def unprotected(self, path: str, tests: InlineTests) -> Sequence[str]:
        return [] if vitest_inline.blocks_in(tests.original) else tests.ids


class JestRunner(Framework):
    """Runs jest."""

    name, package = "jest", "jest@30.5.2"

    def is_test_file(self, path: str) -> bool:
        return super().is_test_file(path) or bool(_IN_A_TEST_FOLDER.search(path))


def invocations(manifest: File | None) -> list[npm_script.Invocation]:
    """Return how the project's test script starts each of the two frameworks."""
    return [npm_script.invocation(manifest, name) for name in ("vitest", "jest")]


def config_of(files: Tree) -> str:
    """Return the configuration file that the project's test script names, if it names one."""
    return max(one.config(files) for one in invocations(files.get("package.json")))


def settings_in(manifest: File | None) -> object:
    """Return the parts of a package.json that affect how tests are run."""
    try:
        fields = json.loads(manifest.data) if manifest else {}
        return [invocations(manifest), *map(fields.get, _CONFIGURES)]
    except (ValueError, AttributeError, RecursionError):
        return manifest


def _is_set_up_file(path: str, task: Tree) -> bool:
    """Whether a configuration runs this file before the tests."""
    stem = re.escape(re.sub(_SCRIPT, "", path.rpartition("/")[2]))
    keys = r"(?:setupFiles\w*|globalSetup|testEnvironment)"
    names_it = re.compile(rf"""{keys}["']?\s*:\s*(?:\[[^\]]*?|["'][^"']*?)\b{stem}[."']""".encode())
    config = config_of(task)
    return any(
        names_it.search(file.data)
        for name, file in task.items()
        if name.endswith("package.json") or _SETS_UP.search(name) or name == config
    )
