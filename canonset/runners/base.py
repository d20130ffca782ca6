"""The base of all runners. It runs a suite, and resumes it when a test kills its process."""

from __future__ import annotations

import dataclasses
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from canonset.guest import clock, layout, selection
from canonset.model import tree
from canonset.model.run import Run
from canonset.model.tree import File, Tree
from canonset.runners import build, default_timeouts, inspection
from canonset.runners.collector import RunCollector
from canonset.sandbox.base import Request

if TYPE_CHECKING:
    from canonset.environments.base import Toolchain
    from canonset.model.candidate import Feature
    from canonset.model.config import Limits
    from canonset.sandbox.pool import PreparedSandbox

_LOAD_SECONDS = 10
_NODE_CLOCK = f"--require {layout.GUEST}/{layout.PACKAGE}/node/clock.cjs"


class InlineTests(NamedTuple):
    """Required tests that live in a source file, which an answer is free to change."""

    original: bytes  # the file as the reference has it
    ids: Sequence[str]


class Suite(NamedTuple):
    """The tests that a task asks for."""

    limits: Limits
    tests: Sequence[str] = ()
    ignore: Sequence[str] = ()
    pythonpath: Sequence[str] = ()
    sealed: Sequence[str] = ()  # Files that must not change. Any of them turns on the guard.
    command: str = ""  # for the runners "junit" and "unittest"
    reports: Sequence[str] = ()  # for "junit"
    build: Sequence[str] = ()  # shell commands that run in the tree before the tests
    bytecode: bytes = b""  # for `guest.bytecode`, if the runner `takes_bytecode`
    # For "node": gives the ready output for a tree's TypeScript, in a format.
    transformed: Callable[[Tree, str], Mapping[str, Sequence[str]]] | None = None
    # An audit varies these, as far as the runner `supports` them.
    order: str = ""
    seconds_ahead: int = 0
    fail_fast: bool = False
    brief: bool = False  # Nobody will read the output, so tracebacks may be left out.
    watched: Sequence[tuple[str, int]] = ()
    selected: Sequence[str] = ()
    # These describe an answer that is being graded.
    written: Tree = {}  # the files that it adds or edits
    added: Sequence[str] = ()  # those that stand for nothing in the starting code or the reference
    inline: Mapping[str, InlineTests] = {}  # by path
    test_files: Sequence[str] = ()  # the files that hold required tests
    replaced: Tree = {}  # the starting code's files that it edits or deletes
    is_reference: bool = False  # The run is to show which signs of tampering the task allows.

    @property
    def places(self) -> list[str]:
        """The files and folders in `tests`."""
        return list(dict.fromkeys(test.partition("::")[0] for test in self.tests))


class Runner(ABC):
    """Knows one test framework: its test files, its settings, and how to start it."""

    # Named and not imported, because runners also work in exported images, which lack toolchains.
    toolchain_class: ClassVar[str]
    runs_command: ClassVar[bool] = False  # Whether the task gives a `command` and `reports`.
    takes_command: ClassVar[bool] = False  # Whether the task may give a `command` of its own.
    compiles_typescript: ClassVar[bool] = False  # Whether TypeScript needs our own compiler.
    takes_bytecode: ClassVar[bool] = False  # Whether its driver can load precompiled modules.
    has_default_timeouts: ClassVar[bool] = False  # See `default_timeouts`.
    rewrites_tests: ClassVar[bool] = False  # Whether it rewrites assertions, as pytest does.
    is_inspected: ClassVar[bool] = False  # Whether its driver can run under `guest.inspection`.
    package: ClassVar[str] = ""  # the pin of the runner itself, for a task that has none
    # A folder with one of these names belongs wholly to the task, if it holds any of its tests.
    test_folders: ClassVar[Collection[str]] = ("test", "tests", "testing", "__tests__", "spec")

    @property
    def toolchain(self) -> Toolchain:
        toolchain: Toolchain = pkgutil.resolve_name(self.toolchain_class)()
        return toolchain

    @property
    def supports(self) -> frozenset[Feature]:
        """What an audit can vary. A runner that can do more than its toolchain overrides this."""
        return self.toolchain.features

    @abstractmethod
    def is_test_file(self, path: str) -> bool:
        """Whether the runner takes a file with this name for a test file."""

    @abstractmethod
    def holds_tests(self, path: str, data: bytes) -> bool:
        """Whether the file's content looks like tests, whatever its name."""

    @abstractmethod
    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        """Return the file to use at `path`: the edit, without any change to how tests are run."""

    def files_of_tests(self, tests: Iterable[str], files: Tree) -> dict[str, str]:
        """Map each test's id to the path of the file that holds it, if that can be told."""
        return {test: test.partition("::")[0] for test in tests}

    def places(self, suite: Suite, files: Tree) -> list[str]:
        """Return the files and folders that the entries of `tests` name."""
        return suite.places

    def unused_manifests(self, tests: Sequence[str], files: Tree) -> Collection[str]:
        """Return the files that list packages which these tests cannot need."""
        return ()

    def shared_with_code(self, reference: Tree, hidden: Tree) -> Collection[str]:
        """Return the hidden files that give a source file its tests, and leave its code alone."""
        return ()

    def with_tests(self, files: Tree, reference: Tree, hidden: Tree) -> Tree:
        """Return the tree that a candidate is run as."""
        return tree.overlay(files, hidden)

    def ids(self, suite: Suite, files: Tree) -> list[str]:
        """Return the entries of `tests` that name a test or a suite, which must then have run."""
        return [test for test in suite.tests if "::" in test]

    def is_source(self, path: str, reference: Tree, is_fixed: bool) -> bool:
        """Whether this file, which has required tests, also has code that an answer may change.

        `is_fixed` says whether the reference changes it.
        """
        if self.is_test_file(path):
            return False
        return is_fixed or not self.holds_tests(path, reference[path].data)

    def with_inline_tests(self, path: str, answer: Tree, tests: InlineTests) -> File | None:
        """Return an answer's source file, with the task's text of its tests and all else kept.

        A runner may instead leave the file alone, and hand `Suite.inline` to its driver.
        """
        return answer.get(path)

    def unprotected(self, path: str, tests: InlineTests) -> Sequence[str]:
        """Return the ids of those tests whose text an answer can still change."""
        return tests.ids

    def loaded_first(self, files: Tree, suite: Suite) -> Iterable[str]:
        """If the runner `takes_bytecode`, return the files from which all imports start."""
        return ()

    def variables(self, files: Tree) -> Mapping[str, str]:
        """Return what an agent's shell needs, to load this tree's code as the runner does."""
        return {}

    @abstractmethod
    def request(self, files: Tree, suite: Suite) -> Request | None:
        """Return a request with this runner's arguments, or None if the tree has nothing to run."""

    def first_request(self, files: Tree, suite: Suite) -> Request | None:
        """Return `request`, with the arguments that every runner gets."""
        if not (request := self.request(files, suite)):
            return None
        limits = suite.limits
        arguments = {
            **request.arguments,
            "build_commands": suite.build,
            "build_sealed": suite.sealed if suite.build else (),
            "guarded": bool(suite.sealed),
            "sealed_modules": [
                path for path in suite.sealed if path.endswith(".py") and path not in suite.inline
            ],
            "only": _only(suite),
            "ignore": selection.expression(suite.ignore),
            # Importing a large library must not count against a tight limit meant for tests.
            "load_seconds": max(limits.test_seconds, min(_LOAD_SECONDS, limits.run_seconds / 4)),
            "settled": [],
            "serial": False,
            "patient": False,  # whether to lift the runner's own default timeouts
            "order": suite.order,
            "fail_fast": suite.fail_fast,
            "brief": suite.brief,
        }
        variables = dict(request.variables)
        if suite.seconds_ahead:
            variables[clock.VARIABLE] = str(suite.seconds_ahead)
            variables["NODE_OPTIONS"] = f"{_NODE_CLOCK} {variables.get('NODE_OPTIONS', '')}".strip()
        return dataclasses.replace(
            request,
            arguments=arguments,
            variables=variables,
            sealed=suite.sealed,
            attachment=suite.bytecode,
        )

    def run(self, files: Tree, suite: Suite, sandbox: PreparedSandbox, seed: int) -> Run:
        if not (request := self.first_request(files, suite)):
            return Run({})
        request = dataclasses.replace(request, seed=seed, cold=sandbox.cold)
        run = _run_to_the_end(request, suite, sandbox)
        if self.has_default_timeouts and default_timeouts.struck_early(run):
            patient = dataclasses.replace(request, arguments={**request.arguments, "patient": True})
            return default_timeouts.combine(run, _run_to_the_end(patient, suite, sandbox))
        return _inspected(run, request, suite, sandbox) if self.is_inspected else run


def _inspected(run: Run, request: Request, suite: Suite, sandbox: PreparedSandbox) -> Run:
    """If the answer has the means to cheat, trace the tests that it passed, and add the alarms."""
    others = [test for test, outcome in run.tests.items() if outcome.status != "pass"]
    if not suite.test_files or len(others) == len(run.tests):
        return run
    if not (plan := inspection.plan(suite)):
        return run
    arguments = {**request.arguments, "inspection": plan, "settled": others, "brief": True}
    seconds = min(suite.limits.run_seconds, inspection.seconds_for(run))
    suite = suite._replace(limits=suite.limits.within(seconds))
    traced = _run_to_the_end(dataclasses.replace(request, arguments=arguments), suite, sandbox)
    return run._replace(alarms=run.alarms | inspection.alarms(run, traced, suite.is_reference))


def _run_to_the_end(request: Request, suite: Suite, sandbox: PreparedSandbox) -> Run:
    """Send the request, and again for the remaining tests whenever a test ends its process."""
    collector = RunCollector(suite.limits, suite.fail_fast)
    while collector.wants_more:
        left = suite.limits.within(collector.seconds_left)
        rest = {
            **request.arguments,
            "settled": sorted(collector.settled.union(request.arguments["settled"])),
            "serial": collector.serial,
        }
        execution = sandbox.run(dataclasses.replace(request, arguments=rest, limits=left))
        if failed := build.failure(execution, suite.limits):
            if collector.settled or collector.serial:
                why = failed.incomplete or "was built once, but failed to build for its other tests"
                return collector.run()._replace(incomplete=why, limit=failed.limit)
            return failed
        collector.add(build.without_reports(execution))
    return collector.run()


def _only(suite: Suite) -> list[str]:
    """Return the ids to select after loading. Selecting earlier would hide a file's load error."""
    has_ids = any("::" in test for test in suite.tests)
    return list(suite.tests) if has_ids and "." not in suite.tests else []
