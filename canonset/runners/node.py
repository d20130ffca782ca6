"""The runner "node"."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from canonset.guest.layout import NODE_LOADERS
from canonset.guest.selection import expression, within
from canonset.model.tree import File, Tree
from canonset.runners import node_clues, npm_script
from canonset.runners.base import Runner, Suite
from canonset.sandbox.base import Request

_SCRIPT = re.compile(r"(?<!\.d)\.(?:[cm]?[jt]s|tsx)$")
_TYPESCRIPT = re.compile(r"(?<!\.d)\.(?:[cm]?ts|tsx)$")
_VENDORED_OR_HIDDEN = re.compile(r"(?:^|/)(?:node_modules/|\.)")
# What `node --test` looks for: test/**, test.js, test-*.js, *.test.js, *-test.js, *_test.js.
_TEST = re.compile(r"(?:^|/)test/|(?:^|/)(?:test|test-[^/]*|[^/]*[._-]test)\.\w+$")
_SETS_UP = re.compile(r"(?:^|/)(?:node_modules(?:/|$)|tsconfig[^/]*\.json$)")
_CALLS_TEST = re.compile(rb"^(?:test|describe|it|suite)\(", re.MULTILINE)
_SPECIFIER = re.compile(rb"""/([^/."'`\s]+)[\w.]*["'`]""")  # the file's name, up to its first dot
_IS_MODULE = re.compile(rb'"type"\s*:\s*"module"')
_ONLY_IN_A_MODULE = re.compile(rb"\bimport\.meta\b|^(?![\s/]|.*\basync\b).*\bawait\b", re.MULTILINE)
_ONLY_IN_COMMONJS = re.compile(rb"\brequire(?:\(|\.main)|\bmodule\.exports\b")


def has_typescript(files: Tree) -> bool:
    return any(_TYPESCRIPT.search(path) and not _VENDORED_OR_HIDDEN.search(path) for path in files)


class NodeRunner(Runner):
    """Runs tests that are written for node:test, in JavaScript or TypeScript."""

    toolchain_class = "canonset.toolchains.node:Node"
    compiles_typescript = True
    supports = frozenset({"order", "clock", "fail-fast"})

    def is_test_file(self, path: str) -> bool:
        return _is_script(path) and bool(_TEST.search(path))

    def holds_tests(self, path: str, data: bytes) -> bool:
        return _is_script(path) and bool(
            re.search(r"\.(?:test|spec)\.", path) or _CALLS_TEST.search(data)
        )

    def is_source(self, path: str, reference: Tree, is_fixed: bool) -> bool:
        return ".spec." not in path and super().is_source(path, reference, is_fixed)

    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        if _SETS_UP.search(path):
            return task.get(path)
        return npm_script.owned(path, edited, task, "node")

    def variables(self, files: Tree) -> Mapping[str, str]:
        if not has_typescript(files):
            return {}
        return {"NODE_OPTIONS": " ".join(["--enable-source-maps", *NODE_LOADERS[_format(files)]])}

    def request(self, files: Tree, suite: Suite) -> Request | None:
        found = {path for place in suite.places or ["."] for path in _under(files, place)}
        ignored = re.compile(expression(suite.ignore)).match
        paths = [path for path in sorted(found) if not ignored(path)]
        used = _without_scratch(files, suite.added)
        form = has_typescript(used) and _format(used)
        transformed = suite.transformed(files, form) if paths and form and suite.transformed else {}
        arguments = {
            "paths": paths,
            "typescript": form,
            "transformed": transformed,
            **node_clues.arguments(files, suite),
            **npm_script.invocation(files.get("package.json"), "node").arguments(files),
        }
        return Request("node", arguments, suite.limits, files) if paths else None


def _without_scratch(files: Tree, added: Sequence[str]) -> Tree:
    """Leave out an answer's new scripts that nothing imports. They must not decide the format."""
    if not added:
        return files
    scripts = (file.data for path, file in files.items() if _is_script(path))
    named = {name for data in scripts for name in _SPECIFIER.findall(data)}
    scratch = {
        path
        for path in filter(_is_script, added)
        if (stem := path.rpartition("/")[2].partition(".")[0]) != "index"
        if stem.encode() not in named
    }
    return {path: file for path, file in files.items() if path not in scratch}


def _format(files: Tree) -> str:
    """TypeScript becomes ES modules, unless the tree is written for CommonJS."""
    scripts = {path: file.data for path, file in files.items() if _is_script(path)}
    package = files.get("package.json", File(b"")).data
    if _IS_MODULE.search(package) or any(path.endswith((".mjs", ".mts")) for path in scripts):
        return "esm"
    if any(map(_ONLY_IN_A_MODULE.search, scripts.values())):
        return "esm"
    return "cjs" if package or any(map(_ONLY_IN_COMMONJS.search, scripts.values())) else "esm"


def _under(files: Tree, place: str) -> list[str]:
    if place in files:
        return [place]
    scripts = [path for path in files if _is_script(path) and (place == "." or within(path, place))]
    tests = [path for path in scripts if _TEST.search(path)]
    # A folder that the task names holds tests, whatever they are called.
    return tests or (scripts if place != "." else [])


def _is_script(path: str) -> bool:
    return bool(_SCRIPT.search(path)) and not _VENDORED_OR_HIDDEN.search(path)
