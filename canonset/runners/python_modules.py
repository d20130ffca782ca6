"""What a tree's Python modules are called, who imports them, and which would shadow another."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence

from canonset.model import tree
from canonset.model.tree import Tree
from canonset.runners.base import Suite

_MODULE_SUFFIXES = (".py", ".pyc", ".so")
_RUN_AS_A_PROGRAM = re.compile(rb"""-m["',\s]+(\w+)|run(pytest)_subprocess""")


def found_in(files: Tree) -> Iterator[tuple[str, str]]:
    """Yield the folder and the name of each module and package."""
    for path, file in files.items():
        if path.endswith(_MODULE_SUFFIXES) or file.mode == "link":
            folder, _, name = re.sub(r"/__init__\.py\Z", "", path).rpartition("/")
            yield folder, name.partition(".")[0]


def added_by_folder(files: Tree, suite: Suite) -> dict[str, list[str]]:
    """Return the names of an answer's new top-level modules, for `guest.namesakes`."""
    added: dict[str, list[str]] = {}
    for folder, name in found_in({path: files[path] for path in suite.added}):
        if f"{folder}/__init__.py" not in files:
            added.setdefault(folder, []).append(name)
    return added


def is_imported(files: Tree, name: str) -> bool:
    """Whether one of these files imports a module of this name, or runs it with `-m`."""
    word = re.escape(name)
    statement = rf"\b(?:from\s+\.*|import\s+(?:[\w. ]+,\s*)*)(?:\w+\.)*{word}\b"
    by_string = rf"""(?:import\w*\(|-m)["',\s]+{word}\b"""
    search = re.compile(f"{statement}|{by_string}".encode()).search
    return any(search(file.data) for path, file in files.items() if path.endswith(".py"))


def shadows(path: str, task: Tree, suite: Suite, packages: Sequence[str]) -> bool:
    """Whether this is a new module that would shadow a standard or an installed one.

    A helper that only the answer imports may stay, because `guest.namesakes` sets it apart.
    """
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
            and f"{prefix}{name}.py" not in task
        ):
            is_helper = is_imported(suite.written, name) and not is_imported(task, name)
            return not is_helper or _starts_a_tool(task, installed)
    return False


def _starts_a_tool(task: Tree, installed: set[str]) -> bool:
    """Whether the tests start a trusted module in a new process, where no helper is set apart."""
    tests = (file.data for path, file in task.items() if path.endswith(".py") and "test" in path)
    names = {
        b"".join(found).decode() for data in tests for found in _RUN_AS_A_PROGRAM.findall(data)
    }
    own = {name for _, name in found_in(task)}
    return any(name in installed or name in sys.stdlib_module_names for name in names - own)
