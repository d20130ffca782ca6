"""Applying a parsed patch to a tree."""

from itertools import islice
from typing import NamedTuple

from canonset.errors import MalformedError
from canonset.model.tree import File, Tree, check_path, check_shape
from canonset.patches import binary
from canonset.patches.diff import FileDiff, Hunk, PatchError, blob_id
from canonset.patches.parse import parse, split_lines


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
        raise PatchError("it holds no diff; write it with `git diff`")
    result = dict(tree)
    # One patch may swap two names, or put a new file where another is about to leave.
    leaving = {c.old for c in changes if c.old != c.new and not c.copies}
    try:
        for change in changes:
            if lenient and (source := result.get(change.old)):
                change.hunks = [
                    _relocated(hunk, source.data, change.path, repairs) for hunk in change.hunks
                ]
            _apply_file(change, tree, result, leaving, repairs)
        check_shape(result)
    except MalformedError as error:
        raise PatchError(str(error)) from None
    return Patched(result, list(dict.fromkeys(repairs)))


def _apply_file(
    change: FileDiff, before: Tree, result: dict[str, File], leaving: set[str], repairs: list[str]
) -> None:
    if not change.path:
        raise PatchError("one of its changes names no file")
    for path in filter(None, (change.old, change.new)):
        check_path(path)
    if change.lacks_data and change.new:
        repairs.append(f"{change.path} was left out: a binary file needs `git diff --binary`")
        return
    moves = bool(change.old and change.new and change.old != change.new)
    source = (moves and before.get(change.old)) or result.get(change.old)
    if change.old and source is None:
        raise PatchError(f"{change.old}: the starting code has no such file")
    if change.new != change.old and change.new in result and change.new not in leaving:
        raise PatchError(f"{change.new}: the patch adds this file, but it exists already")

    data = _new_data(change, source.data if source else b"", repairs)
    if not change.new and data:
        raise PatchError(f"{change.old}: the patch deletes this file, but it has other content")
    if source and not change.copies and result.get(change.old) is source:
        del result[change.old]
        leaving.discard(change.old)
    if change.new:
        result[change.new] = File(data, change.mode or (source.mode if source else "file"))


def _new_data(change: FileDiff, old: bytes, repairs: list[str]) -> bytes:
    if change.binary or change.lacks_data:
        ids = (blob_id(old, algorithm) for algorithm in ("sha1", "sha256"))
        if change.old and not any(one.startswith(change.old_blob) for one in ids):
            raise PatchError(f"{change.path}: the patch was made for another version of this file")
        if change.binary and change.binary.is_delta:
            return binary.apply_delta(old, change.binary.data)
        return change.binary.data if change.binary else b""
    try:
        return _apply_hunks(change.path, change.hunks, old)
    except PatchError as error:
        crlf, lf = old.count(b"\r\n"), old.count(b"\n")
        if crlf not in (0, lf):
            raise
        hunks = [_with_line_ends(hunk, b"\r\n" if crlf else b"\n") for hunk in change.hunks]
        try:
            data = _apply_hunks(change.path, hunks, old)
        except PatchError:
            raise error from None
        repairs.append(f"{change.path}: the patch and the file had different line ends")
        return data


def _with_line_ends(hunk: Hunk, end: bytes) -> Hunk:
    lines = [line.replace(b"\r\n", b"\n").replace(b"\n", end) for line in hunk.lines]
    return hunk._replace(lines=lines)


def _apply_hunks(path: str, hunks: list[Hunk], data: bytes) -> bytes:
    if not hunks:
        return data
    lines = split_lines(data)
    places: list[tuple[int, int, list[bytes]]] = []
    for hunk in hunks:
        old = hunk.side(b"-")
        for at in _places(hunk, len(old), len(lines)):
            end = at + len(old)
            is_free = all(end <= first or at >= last for first, last, _ in places)
            if lines[at:end] == old and is_free:
                places.append((at, end, hunk.side(b"+")))
                break
        else:
            raise PatchError(f"{path}: the hunk {hunk.header} {_mismatch(hunk, lines)}")
    for at, end, new in sorted(places, key=lambda place: place[:2], reverse=True):
        lines[at:end] = new
    return b"".join(lines)


def _relocated(hunk: Hunk, data: bytes, path: str, repairs: list[str]) -> Hunk:
    """Pin a hunk that git's rules would refuse to the only place where its lines occur."""
    old, lines = hunk.side(b"-"), split_lines(data)
    starts = (at for at, line in enumerate(lines) if [line] == old[:1])
    places = list(islice((at for at in starts if lines[at : at + len(old)] == old), 2))
    if len(places) != 1 or places[0] in _places(hunk, len(old), len(lines)):
        return hunk
    repairs.append(f"{path}: the hunk {hunk.header} had too little context, or the wrong place")
    return hunk._replace(place=places[0])


def _places(hunk: Hunk, size: int, total: int) -> list[int]:
    """Where a hunk may go, the nearest to its stated place first."""
    if hunk.place is not None:
        return [hunk.place]
    stated = hunk.start - 1 if size else hunk.start
    places = range(total - size + 1)
    if not any(line.startswith(b" ") for line in hunk.lines):
        whole_file = hunk.start == 0 and total > 0  # "-0,0" was made for an empty file.
        return [stated] if stated in places and not whole_file else []
    # Git leaves out context only at the start or the end of a file, so such a hunk must go there.
    if hunk.start <= 1:
        places = places[:1]
    if not hunk.lines[-1].startswith(b" "):
        places = range(total - size, total - size + 1) if total - size in places else range(0)
    return sorted(places, key=lambda at: (abs(at - stated), -at))


def _mismatch(hunk: Hunk, lines: list[bytes]) -> str:
    """Why a hunk does not apply, as words that can follow its header."""
    first, new = max(hunk.start - 1, 0), hunk.side(b"+")
    if new and lines[first : first + len(new)] == new:
        return "is applied already, or the patch is reversed"
    for at, wanted in enumerate(hunk.side(b"-"), first):
        if lines[at : at + 1] != [wanted]:
            found = repr(lines[at].decode(errors="replace")[:80]) if at < len(lines) else "nothing"
            expected = wanted.decode(errors="replace")[:80]
            return f"expects {expected!r} at line {at + 1}, but finds {found}"
    return "lacks the lines of context that git puts around a change"
