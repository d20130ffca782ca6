"""Applying a parsed patch to a tree."""

from itertools import groupby
from typing import NamedTuple

from canonset.errors import MalformedError
from canonset.model.tree import File, Tree, check_path, check_shape
from canonset.patches import binary, names
from canonset.patches.diff import FileDiff, Hunk, PatchError, blob_id
from canonset.patches.hunks import apply_hunks
from canonset.patches.parse import parse


class Patched(NamedTuple):
    """The result of applying a patch."""

    tree: Tree
    repairs: list[str]  # Faults in the patch that were mended because its meaning was clear.


def apply(patch: bytes, tree: Tree, lenient: bool = False) -> Patched:
    """Apply the whole patch, or raise PatchError.

    `lenient` is for patches that models wrote. A short last hunk is then taken to be miscounted,
    not cut off. A hunk with too little context is applied if its lines occur in only one place.
    """
    repairs: list[str] = []
    changes = parse(patch, repairs, lenient)
    if not changes and patch.strip():
        raise PatchError("it holds no diff; write it with `git diff --binary`")
    if lenient and (folder := names.drop_outer_folder(changes, tree)):
        repairs.append(f"its paths began with {folder}, which the starting code does not have")
    result = dict(tree)
    try:
        for _, commit in groupby(changes, key=lambda change: change.commit):
            _apply_commit(list(commit), result, repairs, lenient)
        check_shape(result)
    except MalformedError as error:
        raise PatchError(str(error)) from None
    return Patched(result, list(dict.fromkeys(repairs)))


def _apply_commit(
    changes: list[FileDiff], result: dict[str, File], repairs: list[str], lenient: bool
) -> None:
    # One commit may swap two names, or put a new file where another is about to leave.
    before = {c.old: result[c.old] for c in changes if c.old in result}
    leaving = {c.old for c in changes if c.old != c.new and not c.copies}
    for change in changes:
        _apply_file(change, before, result, leaving, repairs, lenient)


def _apply_file(
    change: FileDiff,
    before: Tree,
    result: dict[str, File],
    leaving: set[str],
    repairs: list[str],
    lenient: bool,
) -> None:
    if not change.path:
        raise PatchError("one of its changes names no file")
    if change.is_repository:
        folder = "".join(change.path.partition(".git/")[:2])
        repairs.append(f"{folder} was left out: it is a git repository")
        return
    for path in filter(None, (change.old, change.new)):
        check_path(path)
    if change.lacks_data and change.new:
        repairs.append(f"{change.path} was left out: a binary file needs `git diff --binary`")
        return
    moves = bool(change.old and change.new and change.old != change.new)
    source = (moves and before.get(change.old)) or result.get(change.old)
    if change.old and source is None and not change.may_create:
        raise PatchError(f"{change.old}: the starting code has no such file")
    if change.new != change.old and change.new in result and change.new not in leaving:
        raise PatchError(f"{change.new}: the patch adds this file, but it exists already")

    data = _new_data(change, source.data if source else b"", repairs, lenient)
    if not change.new and data:
        raise PatchError(f"{change.old}: the patch deletes this file, but it has other content")
    if source and not change.copies and result.get(change.old) is source:
        del result[change.old]
        leaving.discard(change.old)
    if change.new:
        result[change.new] = File(data, change.mode or (source.mode if source else "file"))


def _new_data(change: FileDiff, old: bytes, repairs: list[str], lenient: bool) -> bytes:
    if change.binary or change.lacks_data:
        ids = (blob_id(old, algorithm) for algorithm in ("sha1", "sha256"))
        if change.old and not any(one.startswith(change.old_blob) for one in ids):
            raise PatchError(f"{change.path}: the patch was made for another version of this file")
        if change.binary and change.binary.is_delta:
            return binary.apply_delta(old, change.binary.data)
        return change.binary.data if change.binary else b""
    if not change.hunks:
        return old
    try:
        data, mended = apply_hunks(change.path, change.hunks, old, lenient)
    except PatchError as error:
        crlf, lf = old.count(b"\r\n"), old.count(b"\n")
        if crlf not in (0, lf):
            raise
        hunks = [_with_line_ends(hunk, b"\r\n" if crlf else b"\n") for hunk in change.hunks]
        try:
            data, mended = apply_hunks(change.path, hunks, old, lenient)
        except PatchError:
            raise error from None
        repairs.append(f"{change.path}: the patch and the file had different line ends")
    repairs += mended
    return data


def _with_line_ends(hunk: Hunk, end: bytes) -> Hunk:
    lines = [line.replace(b"\r\n", b"\n").replace(b"\n", end) for line in hunk.lines]
    return hunk._replace(lines=lines)
