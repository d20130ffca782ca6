"""Finds the files that decide how a command runs unittest: its scripts, and Django's settings."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from canonset.guest import shell
from canonset.model.tree import Tree

_VARIABLE_FOLDER = re.compile(r".*\$(?:\w+|\{[^}]*\}|\([^)]*\))/")
_SETTINGS = re.compile(r"""(?:--settings[= ]|DJANGO_SETTINGS_MODULE\W{1,20})["']?([\w.]+)""")
_RUNNER = re.compile(r"""(?m)^TEST_RUNNER\s*=\s*["']([\w.]+)\.\w+["']""")
_IMPORTS_ALL = re.compile(r"(?m)^\s*from\s+(\.*)([\w.]*)\s+import\s+\*")


def controlling_files(command: str, task: Tree) -> set[str]:
    scripts: set[str] = set()
    _add_scripts(command, [""], task, scripts)
    settings: set[str] = set()
    for text in (command, *(_text(task, path) for path in scripts)):
        for module in _SETTINGS.findall(text):
            for path in _files_of(module, task):
                _add_settings(path, task, settings)
    return scripts | settings


def _add_scripts(text: str, folders: list[str], task: Tree, found: set[str]) -> None:
    """Add the scripts that this shell code names, and those that they name in their turn."""
    for words in shell.commands(text):
        if words[0] == "cd":
            target = _VARIABLE_FOLDER.sub("", words[-1])
            folders = list({*folders, *(posixpath.join(one, target) for one in folders[:8])})
        for name in _named_files(words):
            for path in (posixpath.normpath(posixpath.join(one, name)) for one in folders):
                if path in task and path not in found:
                    found.add(path)
                    if not path.endswith(".py"):
                        inner = [*folders, posixpath.dirname(path)]
                        _add_scripts(_text(task, path), inner, task, found)


def _named_files(words: list[str]) -> Iterator[str]:
    for before, word in zip(["", *words], words):
        if before == "-m":
            yield from (word.replace(".", "/") + end for end in (".py", "/__main__.py"))
        elif word == "make":
            yield from ("GNUmakefile", "makefile", "Makefile")
        elif posixpath.splitext(word)[1] in ("", ".py", ".sh", ".bash"):
            yield re.sub("^/testbed/", "", _VARIABLE_FOLDER.sub("", word))


def _add_settings(path: str, task: Tree, found: set[str]) -> None:
    """Add a module of settings, those whose settings it takes over, and its test runner."""
    if path in found:
        return
    found.add(path)
    text = _text(task, path)
    for module in _RUNNER.findall(text):
        found.update(_files_of(module, task))
    for dots, module in _IMPORTS_ALL.findall(text):
        package = path.split("/")[: -len(dots)] if dots else []
        for other in _files_of(".".join([*package, module]).strip("."), task):
            _add_settings(other, task, found)


def _files_of(module: str, task: Tree) -> list[str]:
    """Return the files nearest to the root that could be this module."""
    endings = tuple(f"/{module.replace('.', '/')}{end}" for end in (".py", "/__init__.py"))
    paths = [path for path in task if f"/{path}".endswith(endings)]
    depths = {path: path.replace("/__init__.py", "").count("/") for path in paths}
    return [path for path in paths if depths[path] == min(depths.values())]


def _text(task: Tree, path: str) -> str:
    return task[path].data.decode(errors="replace")
