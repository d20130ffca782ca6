"""Reads a tree's Go packages, and their import paths, from its go.mod and go.work files."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from canonset.model import lenient
from canonset.model.tree import Tree

# `go test ./...` passes over these.
_PASSED_OVER = re.compile(r"(?:^|/)(?:[._]|(?:testdata|vendor)/)")
_COMMENT = re.compile(r"//.*")


class GoPackage(NamedTuple):
    """A folder that has Go tests."""

    folder: str  # "." for the root
    import_path: str
    test_files: list[str]
    in_workspace: bool  # Whether a go.work uses its module.


def is_seen(path: str) -> bool:
    """Whether Go takes this file for a part of the project."""
    return not _PASSED_OVER.search(path)


def packages(files: Tree) -> list[GoPackage]:
    """Return the packages with tests, in every module of the tree."""
    folders: dict[str, list[str]] = {}
    for path in sorted(files):
        if path.endswith("_test.go") and is_seen(path):
            folders.setdefault(posixpath.dirname(path), []).append(path)
    return [_package(folder, tests, files) for folder, tests in sorted(folders.items())]


def directives(verb: str, data: bytes) -> list[str]:
    """Return the first word of each directive with this verb, whether or not it is in a block."""
    text = _COMMENT.sub("", lenient.text(data))
    found = re.findall(rf"(?m)^\s*{verb}\b\s*(?:\(([^)]*)\)|(.*))", text)
    lines = (line for block, single in found for line in (block or single).splitlines())
    return [line.split()[0].strip('"`') for line in lines if line.strip()]


def import_path(folder: str, files: Tree) -> str:
    """Return the import path of the package in this folder, or the folder if it has no module."""
    manifest = nearest("go.mod", folder, files)
    names = directives("module", files[manifest].data) if manifest else []
    root = posixpath.dirname(manifest)
    return _joined(names[0], folder[len(root) :].lstrip("/")) if names else folder or "."


def _package(folder: str, tests: list[str], files: Tree) -> GoPackage:
    root = posixpath.dirname(nearest("go.mod", folder, files))
    workspace = nearest("go.work", folder, files)
    used = directives("use", files[workspace].data) if workspace else []
    members = {_joined(posixpath.dirname(workspace), path) for path in used}
    return GoPackage(folder or ".", import_path(folder, files), tests, (root or ".") in members)


def nearest(name: str, folder: str, files: Tree) -> str:
    """Return the path of the file with this name in the folder or above it, or ""."""
    while (path := posixpath.join(folder, name)) not in files:
        if not folder:
            return ""
        folder = posixpath.dirname(folder)
    return path


def _joined(first: str, second: str) -> str:
    return posixpath.normpath(posixpath.join(first, second))
