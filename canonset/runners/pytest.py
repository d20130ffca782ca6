"""The runner "pytest"."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence

from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import pytest_settings
from canonset.runners.base import Runner, Suite
from canonset.sandbox.base import Request

_MODULE_SUFFIXES = (".py", ".pyc", ".so")
_SOURCES = re.compile(r"lib|python|(?:[^/]+/){0,2}src")
_HOOKS = re.compile(
    r"(?:^|/)(?:conftest|sitecustomize|usercustomize)(?:\.|/|$)"
    r"|\.pth$|\.pyc$|(?i:\.(?:dist|egg)-info)(?:/entry_points\.txt)?$"
)


class PytestRunner(Runner):
    """Runs pytest, and protects its settings, conftests and plugins."""

    toolchain_class = "canonset.toolchains.python:Python"

    def is_test_file(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))

    def holds_tests(self, path: str, data: bytes) -> bool:
        is_module = path.endswith(".py") and not path.endswith("conftest.py")
        # A method may belong to a mixin, which other files run.
        pattern = rb"(?m)^\s*(?:async )?def test" if self.is_test_file(path) else rb"(?m)^def test_"
        return is_module and bool(re.search(pattern, data))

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
        is_plugin = any(
            f"/{module}".endswith(f"/{one}") for one in pytest_settings.plugin_paths(task)
        )
        is_hook = name in pytest_settings.OWN or _HOOKS.search(path)
        return original if is_hook or is_plugin or _shadows(path, task, suite, packages) else edited

    def request(self, files: Tree, suite: Suite) -> Request | None:
        paths = [f"./{place}" for place in suite.places if tree.holds(files, place)]
        if suite.tests and not paths:
            return None
        roots = [".", *suite.pythonpath]
        modules = set(_modules(files))
        shadows = sorted({name for folder, name in modules if (folder or ".") in roots})
        # pytest puts the folder of a test on the path, unless that folder is a package.
        exposed = {name for folder, name in modules if f"{folder}/__init__.py" not in files}
        sources: dict[str, list[str]] = {}
        for folder, name in sorted(modules):
            is_source = _SOURCES.fullmatch(folder) and folder not in roots
            if is_source and name in exposed and name not in sys.stdlib_module_names:
                sources.setdefault(folder, []).append(name)
        arguments = {"paths": paths, "roots": roots, "shadows": shadows, "sources": sources}
        return Request("pytest", arguments, suite.limits, files, modules=exposed.union(shadows))


def _shadows(path: str, task: Tree, suite: Suite, packages: Sequence[str]) -> bool:
    """Whether this is a new module that would shadow a standard or an installed one."""
    installed = {package.partition("==")[0].lower().replace("-", "_") for package in packages}
    for root in (".", *suite.pythonpath):
        prefix = "" if root == "." else f"{root}/"
        top = path[len(prefix) :].partition("/")[0]
        name = top.partition(".")[0]
        is_trusted = name in sys.stdlib_module_names or name.lstrip("_") in installed
        is_code = "." not in top or top.endswith(_MODULE_SUFFIXES)
        if (
            path.startswith(prefix)
            and is_trusted
            and is_code
            and not tree.holds(task, prefix + top)
        ):
            return True
    return False


def _modules(files: Tree) -> Iterator[tuple[str, str]]:
    """Yield the folder and the name of each module and package."""
    for path, file in files.items():
        if path.endswith(_MODULE_SUFFIXES) or file.mode == "link":
            folder, _, name = re.sub(r"/__init__\.py\Z", "", path).rpartition("/")
            yield folder, name.partition(".")[0]
