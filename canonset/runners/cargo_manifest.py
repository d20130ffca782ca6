"""Reads Cargo.toml, and keeps an answer from changing how tests are built through it."""

from __future__ import annotations

import copy
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, Dict

from canonset.model import lenient, tree
from canonset.model.tree import File, Tree

Table = Dict[str, Any]

NAME = "Cargo.toml"
# These keys are always the task's. `*` stands for every key of a table.
FOR_TESTS = (
    *("test", "package.autotests", "lib.test", "lib.harness", "patch", "replace"),
    *("dev-dependencies", "dev_dependencies", "target.*.dev-dependencies"),
    # A dependency with one of these names would stand in for the harness or for `assert!`.
    *(f"{t}dependencies.{name}" for t in ("", "target.*.") for name in ("test", "std", "core")),
)
# These are the task's too, unless its reference changes the file.
FOR_BUILDS = ("profile", "package.build", "package.autolib", "package.autobins", "lib.path")

_KINDS = ("lib", "bin", "test", "example", "bench")
_USUAL_ROOT = re.compile(
    r"src/(?:lib|main)\.rs|(?:src/bin|tests|examples|benches)/[^/]+(?:\.rs|/main\.rs)"
)


def manifests(files: Tree) -> dict[str, Table]:
    """Return each manifest by its folder, which is "" or ends with a slash."""
    found = (path for path in files if posixpath.basename(path) == NAME)
    return {path[: -len(NAME)]: lenient.toml(files[path]) for path in found}


def is_in_tests(path: str) -> bool:
    return "tests" in path.split("/")[:-1]


def roots(files: Tree) -> dict[str, bool]:
    """Return each target's root file, and whether the target is an integration test."""
    packages, found = manifests(files), {}
    for path in (path for path in files if path.endswith(".rs")):
        folders = (*(f"{parent}/" for parent in tree.parents(path)), "")
        inside = path[len(next((folder for folder in folders if folder in packages), path)) :]
        if _USUAL_ROOT.fullmatch(inside):
            found[path] = inside.startswith("tests/")
    for folder, manifest in packages.items():
        for kind, target in targets(manifest):
            if (path := posixpath.normpath(f"{folder}{target.get('path')}")) in files:
                found[path] = kind == "test"
    return found


def own_harnesses(files: Tree) -> list[tuple[str, str, str]]:
    """Return the manifest, kind and name (none for a lib) of each target with `harness = false`."""
    return [
        (folder + NAME, kind, "" if kind == "lib" else str(target.get("name")))
        for folder, manifest in manifests(files).items()
        for kind, target in targets(manifest)
        if target.get("harness") is False
    ]


def with_keys(edited: File, task: File | None, keys: Sequence[str]) -> File:
    """Return the edited manifest with the task's values for these keys."""
    import tomli_w

    if edited == task or edited.mode == "link" or not (manifest := lenient.toml(edited)):
        return task or edited
    wanted, result = lenient.toml(task), copy.deepcopy(manifest)
    for key in keys:
        _take(result, wanted, key.split("."))
    binaries = {
        str(target.get("name")): target for kind, target in targets(wanted) if kind == "bin"
    }
    for kind, target in targets(result):
        if kind == "bin":
            for key in ("test", "harness"):
                _take(target, binaries.get(str(target.get("name")), {}), [key])
    return edited if result == manifest else File(tomli_w.dumps(result).encode())


def _take(table: Table, source: Table, key: Sequence[str]) -> None:
    first, *rest = key
    for name in sorted({*table, *source}) if first == "*" else [first]:
        if not rest and name in source:
            table[name] = source[name]
        elif not rest:
            table.pop(name, None)
        elif isinstance(inner := table.get(name, {}), dict):
            _take(inner, source[name] if isinstance(source.get(name), dict) else {}, rest)
            if inner:
                table[name] = inner


def targets(manifest: Table) -> Iterator[tuple[str, Table]]:
    for kind in _KINDS:
        value = manifest.get(kind)
        for target in value if isinstance(value, list) else [value]:
            if isinstance(target, dict):
                yield kind, target
