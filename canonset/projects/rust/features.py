"""Finding the Cargo features without which a change's tests would not be compiled."""

import re
from collections.abc import Iterable, Iterator
from posixpath import basename, splitext

from canonset.model import lenient
from canonset.model.tree import File, Tree
from canonset.projects.changes import SplitChange
from canonset.projects.rust import manifests
from canonset.runners import cargo_manifest, rust_source
from canonset.runners.rust_modules import Modules
from canonset.runners.rust_source import Block

_NEGATED = re.compile(rb"\bnot\s*\((?:[^()]|\([^()]*\))*\)")
_LATER_ALTERNATIVES = re.compile(rb"(\bany\s*\([^(),]*),[^()]*")
_FEATURE = re.compile(rb'\bfeature\s*=\s*"([^"]+)"')
_FILE_CONDITION = re.compile(rb"(?m)^\s*#!\[(cfg\s*\([^\]]*)\]")


def needed(change: SplitChange) -> set[tuple[str, str]]:
    """Each is the path of a manifest, and a feature of it that is off by default."""
    files, found = change.solved, set()
    modules = Modules(files).paths
    for module, path in modules.items():
        if path not in change.hidden:
            continue
        root, manifest = module.partition("::")[0], manifests.nearest(path, files)
        table = lenient.toml(files.get(manifest))
        old, new = change.start.get(path, File(b"")).data, change.hidden[path].data
        conditions = [
            *_on_the_way_to(module, modules, files),
            *_of_changed_items(rust_source.parse(new), new, old),
        ]
        names = {*_named_in(conditions), *_required_by(root, manifest, table)}
        optional = manifests.features(table) - manifests.enabled(table)
        found |= {(manifest, name) for name in names & optional}
    return found


def _on_the_way_to(module: str, modules: dict[str, str], files: Tree) -> Iterator[bytes]:
    """The attributes of each file and each `mod` between the target's root and this module."""
    child = ""
    while module:
        if module in modules:
            source = files[modules[module]].data
            yield from _FILE_CONDITION.findall(source)
            for item in rust_source.parse(source).items:
                if child and item.module == child:
                    yield from item.attributes
        module, _, child = module.rpartition("::")


def _of_changed_items(block: Block, new: bytes, old: bytes) -> Iterator[bytes]:
    for item in block.items:
        if new[item.start : item.end] not in old:
            yield from item.attributes
            if item.body:
                yield from _of_changed_items(item.body, new, old)


def _named_in(attributes: Iterable[bytes]) -> Iterator[str]:
    for attribute in attributes:
        if re.match(rb"cfg\s*\(", attribute):
            condition = _LATER_ALTERNATIVES.sub(rb"\1", _NEGATED.sub(b"", attribute))
            yield from map(lenient.text, _FEATURE.findall(condition))


def _required_by(root: str, manifest: str, table: manifests.Table) -> Iterator[str]:
    """The `required-features` of the target that has this root file."""
    inside = root[len(manifest) - len(basename(manifest)) :]
    name = basename(splitext(inside)[0].removesuffix("/main"))
    kind = "test" if inside.startswith("tests/") else "bin"
    for target_kind, target in cargo_manifest.targets(table):
        path = str(target.get("path", "")).removeprefix("./")
        if path == inside or (not path and (target_kind, target.get("name")) == (kind, name)):
            yield from manifests.strings(target.get("required-features"))
