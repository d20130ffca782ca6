"""The detector of JavaScript and TypeScript projects."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any

from canonset.errors import MalformedError
from canonset.guest import layout
from canonset.lazy import lazy
from canonset.projects.detector import Detector, Failure, Recipe, Repair, text_of
from canonset.projects.node import locks, needs, pins, repairs, suites
from canonset.projects.node.workspace import Workspace
from canonset.projects.resolving import first_pins
from canonset.runtime import Runtime

_GIVES_PACKAGES = frozenset({"packages", "setup", "image"})
_IN_THE_TREE = re.compile(r"workspace:|file:|link:|portal:|patch:|\.")
_PACKAGE = r"(?:@\w[\w.-]*/)?\w[\w.-]*"


@dataclass(frozen=True)
class NodeDetector(Detector):
    """Chooses the runner, and installs what the tests can reach, from the lock if there is one."""

    added: frozenset[str] = frozenset()
    dropped: frozenset[str] = frozenset()
    releases: Mapping[str, str] = field(default_factory=dict)  # in place of the project's own
    takes_all: bool = False
    runs_scripts: bool = False
    builds: bool = False
    leaves_lock: bool = False
    day: date | None = None  # in place of the project's days

    sources = re.compile(r"\.[cm]?[jt]sx?$")
    has_offline_repairs = True  # Only the lock, or a development package, may need that host.

    def changed_tests(self) -> list[str]:
        return self._changed

    def outline(self) -> Recipe:
        environment = {"build": self.build, **self.project.environment}
        if self.framework in suites.NATIVE:
            return Recipe(self.framework, environment, self._places)
        if self.framework not in suites.TAP_COMMANDS or not self._suite_files:
            return Recipe("node", environment, self.tests)
        folder = self.workspace.chain[-1].folder
        command, reports = suites.tap_command(self.framework, folder, self._suite_files)
        return Recipe("junit", environment, (), command, reports)

    def recipe(self, runtime: Runtime) -> Recipe:
        outline, notes = self.outline(), list[str]()
        if not self.project.command:
            self._check_runner(outline)
        if not self.installs:
            return outline
        found = self._locked(self.lock, notes) if self.lock else self._pinned(runtime, notes)
        found["setup"] = [*found.get("setup", ()), *self._link_commands]
        if found["setup"]:
            found.setdefault("setup_files", [])
        return outline._replace(environment={**found, **outline.environment}, notes=notes)

    def repairs(self, failure: Failure, runtime: Runtime) -> Iterator[Repair]:
        return repairs.proposed(self, failure)

    @lazy
    def workspace(self) -> Workspace:
        change = self.project.change
        named = [test.partition("::")[0] for test in self.tests]
        tests = suites.suite_files(change.solved, named) if named else self._changed
        return Workspace(change.solved, tuple(tests or change.hidden))

    @lazy
    def framework(self) -> str:
        return suites.framework_of(self.workspace)

    @property
    def installs(self) -> bool:
        """Whether the packages are ours to choose."""
        return _GIVES_PACKAGES.isdisjoint(self.project.environment)

    @lazy
    def build(self) -> list[str]:
        is_needed = self.builds or needs.imports_unbuilt(self.workspace)
        return needs.build_commands(self.workspace) if is_needed else []

    @lazy
    def chosen(self) -> set[str]:
        """The declared packages to install."""
        names = needs.reachable(self.workspace, self.framework, self.project.command)
        if self.takes_all:
            names.update(self.workspace.declared)
        elif self.build:
            names.update(needs.for_building(self.workspace))
        # A download from elsewhere may well fail, so it is made only for a plain need.
        names -= self._remote - needs.essential(self.workspace, self.framework)
        return (names | self.added) - self.dropped

    @lazy
    def lock(self) -> locks.LockFile | None:
        """The lock to install from. `setup` sees only the starting code, so it must fit that."""
        if self.leaves_lock or self.releases or not (lock := locks.lock_of(self.workspace)):
            return None
        start, declared = self.project.change.start, self.workspace.declared
        before = Workspace(start, self.workspace.tests).declared
        if lock.path not in start or any(before.get(n) != declared.get(n) for n in self.chosen):
            return None
        is_forced = not lock.can_leave_out and (self.dropped or self._remote - self.chosen)
        return None if is_forced else lock

    @lazy
    def _changed(self) -> list[str]:
        return suites.changed(self.project.change)

    @property
    def _places(self) -> list[str]:
        """With none named, it is the whole suite of the package that holds the changed tests."""
        folder = self.workspace.chain[-1].folder
        if self.tests:
            return self.tests
        if self.framework == "node":  # Node's own rule would take every helper in test/ for a test.
            return self._suite_files
        return [folder.rstrip("/")] if folder else []

    @lazy
    def _suite_files(self) -> list[str]:
        whole = self.workspace.chain[-1].folder.rstrip("/") or "."
        return suites.suite_files(self.workspace.files, self.tests or [whole])

    def _check_runner(self, outline: Recipe) -> None:
        cure = "Give --command, which runs them and writes JUnit XML or TAP, and --reports"
        if self.framework not in (outline.runner, *suites.TAP_COMMANDS):
            raise MalformedError(f"its tests use {self.framework}, which has no runner. {cure}")
        names_whole_files = self._suite_files and not any("::" in test for test in self.tests)
        if self.framework in suites.TAP_COMMANDS and not names_whole_files:
            raise MalformedError(
                f"its tests use {self.framework}, and no whole file of them is chosen. "
                "Name some with --tests, or give --command and --reports"
            )

    @property
    def _remote(self) -> set[str]:
        """The packages that come from git or from an address."""
        declared = self.workspace.declared.items()
        return {
            name
            for name, versions in declared
            if not self.workspace.is_on_the_index(name, versions)
            if not _IN_THE_TREE.match(versions) and re.search("[:/]", versions)
        }

    @property
    def _undeclared(self) -> dict[str, str]:
        """The framework, if the project expects to find it installed."""
        is_missing = self.framework not in ("node", *self.workspace.declared)
        return {self.framework: "*"} if is_missing and not self.project.command else {}

    def _locked(self, lock: locks.LockFile, notes: list[str]) -> dict[str, Any]:
        unwanted = self.workspace.declared.keys() - self.chosen - {"patch-package"}
        notes.append(f"Packages are installed from {lock.path}.")
        return {
            "packages": lock.packages,
            "setup": lock.commands(unwanted, self.takes_all, self.runs_scripts),
            "setup_files": lock.files(self.project.change.start),
        }

    def _pinned(self, runtime: Runtime, notes: list[str]) -> dict[str, Any]:
        workspace, overrides = self.workspace, pins.overrides_of(self.workspace)
        declared = {name: workspace.declared[name] for name in sorted(self.chosen)}
        served = {
            name: one for name, one in declared.items() if workspace.is_on_the_index(name, one)
        }
        served |= {n: one for n, one in overrides.items() if n in served and isinstance(one, str)}
        if left_out := declared.keys() - served.keys() - self._links.keys():
            notes.append(f"Left out, as not from the index: {', '.join(sorted(left_out))}.")
        lock = locks.lock_of(workspace)
        if lock and not self.leaves_lock:
            notes.append(f"{lock.path} cannot give just what the reference and its tests need.")
        keeps_versions = lock and lock.tool == "npm" and not (self.leaves_lock or workspace.members)
        wanted = pins.Wanted(
            served | self._undeclared | dict(self.releases),
            overrides,
            ignores_peers=workspace.npmrc.get("legacy-peer-deps") == "true",
            runs_scripts=self.runs_scripts,
            lock=text_of(workspace.files, lock.path) if lock and keeps_versions else "",
        )
        if lock and self.build:  # The project's scripts may call its package manager.
            tools = dict(package.rsplit("@", 1) for package in lock.packages)
            wanted = wanted._replace(dependencies={**tools, **wanted.dependencies})
        if not wanted.dependencies:
            return {}
        days = [self.day] if self.day else self.project.days
        return first_pins(partial(wanted.environment, runtime), days, notes)

    @property
    def _links(self) -> dict[str, str]:
        """The packages that are folders of the tree, and that no tool is sure to link."""
        workspace = self.workspace
        is_linked = self.lock and workspace.members
        links = {one.name: one.folder for one in workspace.members if one.name and not is_linked}
        root = workspace.root
        # Node lets a package import itself by name only if it has `exports`.
        is_unreachable = "exports" not in root.fields and root.name not in workspace.declared
        if is_unreachable and root.name in needs.imported_by_tests(workspace):
            links.setdefault(root.name, root.folder)
        # pnpm and yarn copy a `file:` folder, and a copy would not be the candidate's code.
        links |= {
            name: path for name, path in workspace.paths.items() if path not in workspace.files
        }
        return {name: path for name, path in links.items() if re.fullmatch(_PACKAGE, name)}

    @property
    def _link_commands(self) -> list[str]:
        commands = []
        for name, path in sorted(self._links.items()):
            owners = [one for one in self.workspace.used if self.lock and name in one.declared]
            for owner in owners or [self.workspace.root]:
                link = f"{owner.folder}node_modules/{name}"
                words = (link.rpartition("/")[0], link, f"{layout.TREE}/{path}".rstrip("/."))
                folder, link, target = map(shlex.quote, words)
                commands.append(f"mkdir -p {folder} && rm -rf {link} && ln -s {target} {link}")
        return commands
