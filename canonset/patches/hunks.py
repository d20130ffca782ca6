"""Finding where the hunks of one file go, at the same cost however far off they are."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence

from canonset.patches.diff import Hunk, PatchError
from canonset.patches.parse import split_lines


def apply_hunks(
    path: str, hunks: list[Hunk], data: bytes, lenient: bool
) -> tuple[bytes, list[str]]:
    """The file's new content, and any repairs. Raises PatchError."""
    lines = split_lines(data)
    file, repairs, edits = _OldFile(lines), [], []
    for hunk in hunks:
        old = hunk.side(b"-")
        at = file.claim(old, _places(hunk, old, file))
        if at is None and lenient and old and len(found := file.occurrences(old)) == 1:
            at = file.claim(old, iter(found))
            repairs.append(
                f"{path}: the hunk {hunk.header} had too little context, or the wrong place"
            )
        if at is None:
            raise PatchError(f"{path}: the hunk {hunk.header} {_mismatch(hunk, lines)}")
        edits.append((at, at + len(old), hunk.side(b"+")))
    result, done = list[bytes](), 0
    for at, end, new in sorted(edits, key=lambda edit: edit[:2]):
        result += lines[done:at] + new
        done = end
    return b"".join(result + lines[done:]), repairs


class _OldFile:
    """The lines of a file before a patch, and the ranges of them that hunks have claimed."""

    def __init__(self, lines: list[bytes]) -> None:
        self.lines = lines
        self._claimed: list[tuple[int, int]] = []
        self._indexes: dict[int, dict[int, list[int]]] = {}
        self._untried: dict[tuple[bytes, ...], list[int]] = {}

    def claim(self, old: list[bytes], places: Iterator[int]) -> int | None:
        """Take the first of these places that holds the lines `old` and overlaps no other hunk."""
        for at in places:
            end = at + len(old)
            if 0 <= at <= end <= len(self.lines) and self.lines[at:end] == old:
                after = bisect_left(self._claimed, (at, end))
                neighbours = self._claimed[max(after - 1, 0) : after + 1]
                if all(end <= first or at >= last for first, last in neighbours):
                    insort(self._claimed, (at, end))
                    return at
        return None

    def nearest(self, old: list[bytes], stated: int) -> Iterator[int]:
        """Where `old` may be, the nearest to `stated` first, and the later of two as near."""
        yield stated  # Most hunks are where they say, and then no index is built.
        if (key := tuple(old)) not in self._untried:
            self._untried[key] = self.occurrences(old)
        # A place that was tried is claimed, so a later hunk with the same lines need not try it.
        places = self._untried[key]
        while places:
            n = bisect_left(places, stated)
            if n == len(places) or (n and stated - places[n - 1] < places[n] - stated):
                n -= 1
            yield places.pop(n)

    def occurrences(self, old: list[bytes]) -> list[int]:
        """Every place of these lines, in order.

        Single lines may all be common, so runs of lines are indexed. Their width is a power of two,
        so that a few indexes serve hunks of every size.
        """
        width = 1 << len(old).bit_length() - 1
        if width not in self._indexes:
            self._indexes[width] = defaultdict(list)
            for at, run in enumerate(_run_hashes(self.lines, width)):
                self._indexes[width][run].append(at)
        found = (self._indexes[width].get(run, []) for run in _run_hashes(old, width))
        offset, rarest = min(enumerate(found), key=lambda pair: len(pair[1]))
        starts = (at - offset for at in rarest if at >= offset)
        return [at for at in starts if self.lines[at : at + len(old)] == old]


def _run_hashes(lines: Sequence[bytes], width: int) -> list[int]:
    """A hash of each run of `width` lines, made from the hashes of its two halves."""
    if width == 1:
        return list(map(hash, lines))
    halves = _run_hashes(lines, width // 2)
    return list(map(hash, zip(halves, halves[width // 2 :], strict=False)))


def _places(hunk: Hunk, old: list[bytes], file: _OldFile) -> Iterator[int]:
    """Where git's rules let a hunk go, the best place first."""
    stated, last = hunk.start - 1 if old else hunk.start, len(file.lines) - len(old)
    if not any(line.startswith(b" ") for line in hunk.lines):
        if hunk.start or not file.lines:  # "-0,0" was made for an empty file.
            yield stated
    # Git leaves out context only at the start or the end of a file, so such a hunk must go there.
    elif not hunk.lines[-1].startswith(b" "):
        if hunk.start > 1 or last == 0:
            yield last
    elif hunk.start <= 1:
        yield 0
    else:
        yield from file.nearest(old, stated)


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
