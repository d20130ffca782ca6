"""Reading and editing the tables of Cargo.toml. A value of the wrong type is left for Cargo."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from canonset.model import tree
from canonset.model.tree import Tree
from canonset.runners.cargo_manifest import NAME

Table = dict[str, Any]

_NOT_FOR_TESTS = re.compile(r"(?:^|/)(?:benches|examples|fuzz)/")
_COMMENT = re.compile(rb"(?m)^\s*//.*")


def nearest(path: str, files: Tree) -> str:
    """The manifest of the package that holds this file, or "" if there is none."""
    candidates = (*(f"{folder}/{NAME}" for folder in tree.parents(path)), NAME)
    return next((one for one in candidates if one in files), "")


def part(table: Table, key: str) -> Table:
    """The table under this key, or an empty one that is not attached to it."""
    return value if isinstance(value := table.get(key), dict) else {}


def strings(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []


def features(manifest: Table) -> set[str]:
    """The features that can be turned on. An optional dependency may be one too."""
    declared = part(manifest, "features")
    entries = {entry for value in declared.values() for entry in strings(value)}
    return {*declared, *(name for name in _optional(manifest) if f"dep:{name}" not in entries)}


def enabled(manifest: Table) -> set[str]:
    """The features and optional dependencies that are on by default."""
    found, waiting = set(), ["default"]
    while waiting:
        name = waiting.pop().removeprefix("dep:").partition("/")[0]
        if name not in found:
            found.add(name)
            waiting += strings(part(manifest, "features").get(name))
    return found


def enable(manifest: Table, names: Collection[str]) -> None:
    declared = part(manifest, "features")
    manifest["features"] = {**declared, "default": [*strings(declared.get("default")), *names]}


def unused(manifest: Table, path: str, files: Tree) -> set[str]:
    """The crates that no test can reach: those of benchmarks, of examples and of other features."""
    folder = path.removesuffix(NAME)
    code = b"\n".join(
        _COMMENT.sub(b"", file.data)
        for name, file in files.items()
        if name.startswith(folder) and name.endswith(".rs")
        if not _NOT_FOR_TESTS.search(name[len(folder) :])
    )
    words = set(re.findall(rb"\w+", code))
    for_development = {name for table in _tables(manifest, "dev-dependencies") for name in table}
    named = {name for name in for_development if name.replace("-", "_").encode() in words}
    off = _optional(manifest) - enabled(manifest)
    required = {name for table in _tables(manifest, "dependencies") for name in table} - off
    return (off | for_development) - named - required


def remove(manifest: Table, crates: Collection[str]) -> None:
    """Take these crates out. Every feature stays, since the code may still name it."""
    names = features(manifest)
    for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
        for table in _tables(manifest, kind):
            for name in table.keys() & crates:
                if kind != "build-dependencies" or part(table, name).get("optional"):
                    del table[name]
    declared = part(manifest, "features")
    manifest["features"] = {
        name: [
            entry
            for entry in strings(declared.get(name))
            if entry in names or re.sub(r"^dep:|\??/.*", "", entry) not in crates
        ]
        for name in sorted({*declared, *names.intersection(crates)})
    }


def _optional(manifest: Table) -> set[str]:
    tables = (*_tables(manifest, "dependencies"), *_tables(manifest, "build-dependencies"))
    return {name for table in tables for name in table if part(table, name).get("optional")}


def _tables(manifest: Table, kind: str) -> Iterator[Table]:
    targets = part(manifest, "target")
    for owner in (manifest, *(part(targets, name) for name in targets)):
        yield from (part(owner, kind), part(owner, kind.replace("-", "_")))
