"""The store of starting trees: git objects in the cache, one file for each, named by its id.

Commits of one project share most of their objects, so each further tree costs little. An object is
written atomically and checked against its id whenever it is read. So the store needs no lock, and
whatever a kill or `clean` leaves incomplete is simply copied again.
"""

import contextlib
import hashlib
import os
import re
import zlib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from canonset import disk
from canonset.environments import cache
from canonset.errors import InputError, MachineError, MalformedError
from canonset.git import plumbing
from canonset.git.plumbing import GitObject
from canonset.model import tree
from canonset.model.tree import File, Tree

FOLDER = "trees"
_DIRECTORY, _SUBMODULE = (b"40000", b"040000"), b"160000"


class AbsentError(MachineError):
    """Neither the store nor any of the clones has the whole of a commit."""


def files_at(
    commit: str, clones: Iterable[Path] = (), is_needed: Callable[[str], bool] = lambda _: True
) -> Tree:
    """The files of a commit, without its submodules. What the store lacks comes from `clones`.

    A plain file that is not needed is given empty, so that a clone need not have its content.
    Raises AbsentError, or MalformedError if the commit cannot be a task's starting code.
    """
    objects = _Objects(list(clones))
    head = objects.read([commit], b"commit")[commit]
    if not (root := re.match(rb"tree ([0-9a-f]{%d})\n" % len(commit), head)):
        raise MalformedError(f"the commit {commit} names no tree")
    entry = re.compile(rb"([0-7]+) ([^\0]*)\0(.{%d})" % (len(commit) // 2), re.DOTALL)
    folders, blobs, entries = {"": root[1].decode()}, {}, 0
    while folders:  # One level at a time, so that a clone is asked only a few times.
        listings, deeper = objects.read(set(folders.values()), b"tree"), {}
        for prefix, listing in folders.items():
            for mode, name, raw_id in entry.findall(listings[listing]):
                path, entries = prefix + os.fsdecode(name), entries + 1
                if mode in _DIRECTORY:
                    deeper[f"{path}/"] = raw_id.hex()
                elif mode != _SUBMODULE:
                    blobs[path] = raw_id.hex(), plumbing.MODES.get(mode, "file")
            if entries > tree.MOST_FILES or prefix.count("/") > tree.MOST_DEPTH:
                raise MalformedError(f"the commit {commit} has too many files, or too deep folders")
        folders = deeper
    wanted = {
        path: name for path, (name, mode) in blobs.items() if mode == "link" or is_needed(path)
    }
    contents = objects.read(set(wanted.values()), b"blob")
    files = {
        path: File(contents.get(name, b""), mode) for path, (name, mode) in sorted(blobs.items())
    }
    if tree.size(files) > tree.MOST_BYTES:
        raise MalformedError(f"the files of {commit} take over {tree.MOST_BYTES >> 30} GiB")
    return files


class _Objects:
    """Reads objects from the store, and copies into it those that only a clone has."""

    def __init__(self, clones: list[Path]) -> None:
        self._root, self._clones, self._complaint = cache.folder(FOLDER), clones, ""

    def read(self, ids: Collection[str], kind: bytes) -> dict[str, bytes]:
        found = {name: one for name in ids if (one := self._stored(name))}
        for clone in self._clones:
            if lacking := [name for name in ids if name not in found]:
                found |= self._copied(lacking, clone)
        if len(found) < len(ids):
            raise AbsentError(self._complaint)
        for name, one in found.items():
            if one.kind != kind:
                raise MalformedError(f"{name} is a {one.kind.decode()}, not a {kind.decode()}")
        return {name: one.data for name, one in found.items()}

    def _stored(self, name: str) -> GitObject | None:
        try:
            with open(f"{self._root}/{name[:2]}/{name[2:]}", "rb", buffering=0) as file:
                raw = zlib.decompress(file.readall())
        except (OSError, zlib.error):
            return None
        header, _, data = raw.partition(b"\0")
        return GitObject(header.partition(b" ")[0], data) if _has_id(raw, name) else None

    def _copied(self, ids: list[str], clone: Path) -> dict[str, GitObject]:
        try:
            objects = plumbing.read_objects(clone, ids)
        except InputError as error:
            self._complaint = str(error).replace(str(clone), clone.name)
            return {}
        copied = {}
        for name, one in objects.items():
            raw = b"%s %d\0%s" % (one.kind, len(one.data), one.data)
            if _has_id(raw, name):  # git itself does not check what it reads.
                copied[name] = one
                self._store(name, raw)
            else:
                self._complaint = f"a clone's object {name} is damaged"
        return copied

    def _store(self, name: str, raw: bytes) -> None:
        """A cache that cannot be written is no obstacle while the clone is there."""
        path = self._root / name[:2] / name[2:]
        with contextlib.suppress(InputError), disk.replacing(path, durably=False) as file:
            file.write(zlib.compress(raw, 1))


def _has_id(raw: bytes, name: str) -> bool:
    return hashlib.new("sha1" if len(name) == 40 else "sha256", raw).hexdigest() == name
