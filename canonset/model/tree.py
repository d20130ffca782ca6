"""A tree of files, held in memory so that what is hashed is what runs."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import Literal, Mapping, NamedTuple

from canonset.errors import MalformedError

Mode = Literal["file", "executable", "link"]

MOST_BYTES, MOST_FILES, MOST_DEPTH = 1 << 30, 500_000, 100  # in one task
_MOST_LINK_HOPS = 40
_LONGEST_NAME, _LONGEST_PATH = 255, 3000


class File(NamedTuple):
    """A file's content and its kind."""

    data: bytes  # for a link, its target
    mode: Mode = "file"


Tree = Mapping[str, File]  # by relative path, with forward slashes


def subtree(tree: Tree, folder: str) -> Tree:
    prefix = f"{folder}/"
    return {path[len(prefix) :]: file for path, file in tree.items() if path.startswith(prefix)}


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of these files, at any depth."""
    nearest = {path.rpartition("/")[0] for path in paths} - {""}
    return nearest.union(*map(parents, nearest))


def overlay(base: Tree, top: Tree) -> Tree:
    """`top` laid over `base`. Where a file meets a folder, `top` wins."""
    displaced, covered = folders_of(top), folders_of(base).intersection(top)
    kept = {
        path: file
        for path, file in base.items()
        if path not in displaced and (not covered or covered.isdisjoint(parents(path)))
    }
    return {**kept, **top}


def changed(before: Tree, after: Tree) -> list[str]:
    return sorted(p for p in before.keys() | after.keys() if before.get(p) != after.get(p))


def holds(tree: Tree, path: str) -> bool:
    """Whether `path` is a file or a folder of the tree."""
    prefix = f"{path}/"
    return path in tree or path == "." or any(name.startswith(prefix) for name in tree)


def outermost(tree: Tree, name: str, paths: Iterable[str]) -> str | None:
    """The highest folder that has a file `name`, around the first of `paths` that has such a one.

    The folder is "" for the root, and otherwise ends with a slash.
    """
    for path in paths:
        for folder in ("", *(f"{up}/" for up in reversed([path, *parents(path)]))):
            if folder + name in tree:
                return folder
    return None


def size(tree: Tree) -> int:
    return sum(len(file.data) for file in tree.values())


def digest(tree: Tree) -> str:
    hasher = hashlib.sha256()
    for path in sorted(tree):
        data, mode = tree[path]
        hasher.update(f"{path}\0{mode}\0{len(data)}\0".encode(errors="surrogatepass"))
        hasher.update(data)
    return f"sha256:{hasher.hexdigest()}"


def check_path(path: str) -> None:
    """Refuse a path that could leave its folder, here or on Windows."""
    parts = path.replace("\\", "/").split("/")
    if not {"", ".", ".."}.isdisjoint(parts) or path[1:2] == ":" or "\0" in path:
        raise MalformedError(f"{path}: a path must be relative and stay inside its folder")
    if ".git" in map(str.lower, parts):
        raise MalformedError(f"{path}: a task holds no git data")
    try:
        lengths = [len(part.encode()) for part in parts]
    except UnicodeEncodeError:
        raise MalformedError(f"{path}: the name is not UTF-8; rename it") from None
    if max(lengths) > _LONGEST_NAME or sum(lengths) + len(parts) > _LONGEST_PATH:
        raise MalformedError(f"{path[:80]}...: the name is too long")


def check_shape(tree: Tree, prefix: str = "") -> None:
    """Refuse a tree that cannot be written, or that has a link to something outside it."""
    for folder in folders_of(tree) & tree.keys():
        raise MalformedError(f"{prefix}{folder} is both a file and a folder")
    for path, file in tree.items():
        if file.mode == "link" and leaves(tree, path):
            target = file.data.decode(errors="replace")
            raise MalformedError(
                f"{prefix}{path} is a link to {target!r}, outside its tree; "
                "put a copy of the file there instead"
            )


def leaves(tree: Tree, link: str) -> bool:
    """Whether this link leads out of the tree."""
    return _destination(tree, link) is None


def with_links_copied(tree: Tree) -> Tree:
    """The tree with a copy in place of each link to a file. Any other link stays."""
    links = (path for path, file in tree.items() if file.mode == "link")
    return {
        **tree,
        **{path: tree.get(_destination(tree, path) or "", tree[path]) for path in links},
    }


def _destination(tree: Tree, link: str) -> str | None:
    """The path that a link leads to, or None if that is outside the tree. A loop gives the link."""
    *here, name = link.split("/")
    ahead, hops = [name], 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            if not here:
                return None
            here.pop()
        elif (file := tree.get("/".join([*here, part]))) and file.mode == "link":
            target = file.data.decode(errors="replace")
            if target[:1] in ("", "/") or "\0" in target or len(file.data) > _LONGEST_PATH:
                return None
            if (hops := hops + 1) > _MOST_LINK_HOPS:
                return link
            ahead += reversed(target.split("/"))
        elif part not in ("", "."):
            here.append(part)
    return "/".join(here)
