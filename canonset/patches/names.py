"""File names as diffs spell them."""

import codecs
import re

from canonset.model.tree import Tree, parents
from canonset.patches.diff import FileDiff, PatchError

_QUOTED = re.compile(rb'"((?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*)"')
# A terminal may have turned the tab before a time stamp into spaces.
_STAMP = re.compile(rb" \d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
# `diff -N` dates a missing file at the epoch, in local time. Subversion says it in a word.
_ABSENT = re.compile(
    rb"\s(?:1970-01-01|1969-12-31) \d\d:|(?:Jan +0?1 [\d:]{8} 1970|Dec 31 [\d:]{8} 1969)\b"
    rb"|\t\(nonexistent\)"
)


def read(field: bytes, is_dated: bool = False) -> str:
    """The name in a header line, without its quotes or its time stamp. Empty for no file."""
    if quoted := _QUOTED.match(field):
        name = codecs.escape_decode(quoted[1])[0]
    else:
        name = field.partition(b"\t")[0].rstrip(b"\r\n")
        if is_dated and b"\t" not in field and (stamp := _STAMP.search(name)):
            name = name[: stamp.start()].rstrip()
    assert isinstance(name, bytes)
    try:
        return "" if name == b"/dev/null" else name.decode()
    except UnicodeDecodeError:
        raise PatchError(f"the file name {name!r} is not UTF-8") from None


def is_marked_absent(field: bytes) -> bool:
    """Whether the time stamp after a name is the one that tools give to a missing file."""
    return bool(_ABSENT.search(field))


def read_pair(field: bytes) -> tuple[str, str]:
    """The two names after `diff --git`. If spaces make them ambiguous, they are taken as equal."""
    field = field.rstrip(b"\r\n")
    if quoted := _QUOTED.match(field):
        return read(quoted[0]), read(field[quoted.end() + 1 :])
    middle = len(field) // 2
    if field[middle : middle + 1] == b" ":
        return read(field[:middle]), read(field[middle + 1 :])
    old, _, new = field.partition(b" ")
    return read(old), read(new)


def split_prefixes(old: str, new: str) -> tuple[str, str, str]:
    """The prefix of each name, and the path that they stand for.

    The prefixes are `a/` and `b/`, the two folders that were compared, or nothing.
    """
    olds, news, shared = old.split("/"), new.split("/"), 0
    while shared < min(len(olds), len(news)) and olds[-1 - shared] == news[-1 - shared]:
        shared += 1
    if shared:
        path = "/".join(news[-shared:]).removeprefix("./")
        return old.removesuffix(path), new.removesuffix(path), path
    # `diff x.orig x` changes x.
    has_prefix = len(olds) > 1 and len(news) > 1 and news[0] not in ("", olds[0])
    return "", "", ("/".join(news[1:]) if has_prefix else new).removeprefix("./")


def without_prefix(name: str, prefixes: set[str]) -> str:
    """The name without the longest of these prefixes that it has."""
    prefix = next((f"{folder}/" for folder in parents(name) if f"{folder}/" in prefixes), "")
    return name.removeprefix(prefix).removeprefix("./")


def drop_outer_folder(changes: list[FileDiff], tree: Tree) -> str:
    """If the diff was made from above the tree, drop the folder that leads to it, and return that.

    This is what `patch -p` is told. Here the files that must exist show how much to drop.
    """
    needed = [c.old for c in changes if c.old and not c.may_create and not c.is_repository]
    paths = [path for change in changes for path in (change.old, change.new) if path]
    if not needed or any(path in tree for path in needed):
        return ""
    first = needed[0]
    for folder in reversed([f"{parent}/" for parent in parents(first)]):
        is_shared = first.removeprefix(folder) in tree and all(p.startswith(folder) for p in paths)
        if is_shared and ".." not in folder.split("/"):
            for change in changes:
                change.old, change.new = change.old[len(folder) :], change.new[len(folder) :]
            return folder
    return ""
