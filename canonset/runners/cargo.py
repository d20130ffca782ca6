"""The runner "cargo"."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from canonset.model import lenient, tree
from canonset.model.run import Run
from canonset.model.tree import File, Tree
from canonset.runners import cargo_manifest, rust_source
from canonset.runners.base import InlineTests, Runner, Suite
from canonset.runners.rust_modules import Modules, tests_in
from canonset.sandbox.base import Request

if TYPE_CHECKING:
    from canonset.sandbox.pool import PreparedSandbox

_SETTINGS = re.compile(r"(?:^|/)(?:\.cargo(?:/.*)?|rust-toolchain(?:\.toml)?)$")
_TEST_ATTRIBUTE = re.compile(rb"(?m)^\s*#\[(?:\w+::)*test\b")
_CHECKS = rb"((?:debug_)?assert(?:_eq|_ne)?|panic|matches|unreachable)"
_MAY_REDEFINE = re.compile(rb"macro_rules|\bas\s+(?:/|(?:r#)?%s)" % _CHECKS)
_REDEFINITION = re.compile(rb"(?:macro_rules !|\bas) (?:r#)?%s [;,({\[}]" % _CHECKS)


class CargoRunner(Runner):
    """Runs the unit and integration tests of a Cargo package or workspace."""

    toolchain_class = "canonset.toolchains.rust:Rust"
    test_folders = ("tests",)  # A module called spec or test has its tests inside its code.

    def is_test_file(self, path: str) -> bool:
        is_named = cargo_manifest.is_in_tests(path) or posixpath.basename(path) == "tests.rs"
        return is_named and path.endswith(".rs")

    def holds_tests(self, path: str, data: bytes) -> bool:
        return path.endswith(".rs") and bool(_TEST_ATTRIBUTE.search(data))

    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        folder, name = posixpath.split(path)
        if name == cargo_manifest.NAME and edited:
            keys = (*cargo_manifest.FOR_TESTS, *cargo_manifest.FOR_BUILDS)
            return cargo_manifest.with_keys(edited, task.get(path), keys)
        if name == "Cargo.lock" and edited:
            return task.get(path)  # Other versions of a crate were never fetched.
        is_build_script = name == "build.rs" and posixpath.join(folder, cargo_manifest.NAME) in task
        return task.get(path) if is_build_script or _SETTINGS.search(path) else edited

    def files_of_tests(self, tests: Iterable[str], files: Tree) -> dict[str, str]:
        modules = Modules(files)
        return {test: modules.file_of(test) for test in tests}

    def is_source(self, path: str, reference: Tree, is_fixed: bool) -> bool:
        return True  # `with_tests` restores a file that has nothing but tests.

    def unprotected(self, path: str, tests: InlineTests) -> Sequence[str]:
        """Return the tests that a macro makes, in a file that also has code."""
        block = rust_source.parse(tests.original)
        if block.is_test or self.is_test_file(path):
            return []
        known = set(tests_in(block))
        return [test for test in tests.ids if known.isdisjoint(test.replace("r#", "").split("::"))]

    def shared_with_code(self, reference: Tree, hidden: Tree) -> Collection[str]:
        both = [p for p in hidden.keys() & reference.keys() if p.endswith(".rs")]
        blocks = {p: rust_source.parse(hidden[p].data) for p in both if not self.is_test_file(p)}
        shared = {
            path for path, block in blocks.items() if [*tests_in(block)] and not block.is_test
        }
        return shared - Modules(reference).test_files if shared else ()

    def with_tests(self, files: Tree, reference: Tree, hidden: Tree) -> Tree:
        """Give the tree the task's test items, test files and settings, in place of its own."""
        shared = self.shared_with_code(reference, hidden)
        whole = {path: file for path, file in hidden.items() if path not in shared}
        task = dict(tree.overlay(reference, whole))
        task.update({path: _with_test_items(task[path], hidden[path]) for path in shared})
        if files == reference:
            return task
        modules = Modules(task)
        fixed = {
            p: file for p, file in task.items() if p in modules.test_files or _SETTINGS.search(p)
        }
        fixed.update(whole)
        # A manifest above the task's workspace would take its place.
        above = {
            posixpath.join(folder, cargo_manifest.NAME)
            for path in task
            if posixpath.basename(path) == cargo_manifest.NAME and cargo_manifest.NAME not in task
            for folder in ("", *tree.parents(path))
        }
        kept = {
            path: file
            for path, file in files.items()
            if not _SETTINGS.search(path) and (path in task or not path.startswith("target/"))
            if path in task or path not in above
        }
        result = dict(tree.overlay(kept, fixed))
        for path in result.keys() - fixed.keys():
            if posixpath.basename(path) == cargo_manifest.NAME:
                keys = cargo_manifest.FOR_TESTS
                result[path] = cargo_manifest.with_keys(result[path], task.get(path), keys)
        # Tests follow their module, even if the tree keeps it in another file.
        origins = {path: path for path in result if path.endswith(".rs") and path in task}
        for module, path in Modules(result).paths.items():
            origins.setdefault(path, modules.paths.get(module, ""))
        for path in origins.keys() - fixed.keys():
            result[path] = _with_test_items(result[path], task.get(origins[path], File(b"")))
        return result

    def request(self, files: Tree, suite: Suite) -> Request | None:
        root = tree.outermost(files, cargo_manifest.NAME, [*suite.places, ""])
        if root is None:
            return None
        settings = lenient.toml(files.get(".cargo/config") or files.get(".cargo/config.toml"))
        arguments = {
            "root": root or ".",
            "tests": _as_ids(suite.tests, files),
            "own_harnesses": cargo_manifest.own_harnesses(files),
            "variables": settings.get("env", {}),
        }
        return Request("cargo", arguments, suite.limits, files)

    def run(self, files: Tree, suite: Suite, sandbox: PreparedSandbox, seed: int) -> Run:
        run = super().run(files, suite, sandbox, seed)
        return run._replace(alarms=run.alarms.union(_redefinitions(files))) if suite.sealed else run


def _with_test_items(code: File, tests: File) -> File:
    if code.mode == "link" or tests.mode == "link":
        return tests if tests.data else code  # A link could lead to tests of the answer's own.
    return code._replace(data=rust_source.with_tests(code.data, tests.data))


def _as_ids(entries: Sequence[str], files: Tree) -> list[str]:
    """Return the entries of `tests`, and the modules whose files they name."""
    if not entries or "." in entries:
        return [""]
    named = tuple(f"{entry}/" for entry in entries)
    modules = Modules(files).paths.items()
    return [*entries, *(module for module, path in modules if f"{path}/".startswith(named))]


def _redefinitions(files: Tree) -> Iterator[str]:
    """Tests see the macros of the code above them, so these would replace their assertions.

    Every module is read, so that the reference raises the same alarm for the project's own macros.
    """
    for path in set(Modules(files).paths.values()):
        if _MAY_REDEFINE.search(files[path].data):
            words = (token.text for token in rust_source.tokens(files[path].data))
            code = b" ".join(word for word in words if b'"' not in word and word[:1] != b"/")
            for name in _REDEFINITION.findall(code):
                yield f"{path} redefines {name.decode()}!"
