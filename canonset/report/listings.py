"""Files, diffs and surviving mutants, as numbered lines that a template can draw."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from posixpath import splitext
from typing import NamedTuple

from markupsafe import Markup

from canonset.model import text, tree
from canonset.model.audit import Survivor
from canonset.model.tree import File, Tree
from canonset.model.wording import clipped, printable
from canonset.report import highlight

# A task may hold a whole repository, which is too much for one page.
_MOST_FILES, _MOST_BYTES, _MOST_LINES, _LONGEST_LINE = 60, 400_000, 3_000, 2_000
_MOST_COMPARED_LINES = 20_000
_CONTEXT = 4


class ListingLine(NamedTuple):
    """One line of code, with its numbers in the new and old file."""

    html: Markup
    new: int | None = None  # A removed line has no new number.
    old: int | None = None
    sign: str = ""
    survivors: Sequence[Survivor] = ()


class Listing(NamedTuple):
    """The lines of one file that a page shows."""

    path: str
    hunks: list[list[ListingLine]]
    note: str = ""  # It says what is not shown.

    def count(self, sign: str) -> int:
        return sum(line.sign == sign for hunk in self.hunks for line in hunk)


class Listings(NamedTuple):
    """The files that fit on a page, and the paths of the rest."""

    shown: list[Listing]
    left_out: list[str]


def files(all_files: Tree, first: Collection[str] = ()) -> Listings:
    """As many files as fit on a page, starting with those in `first`."""
    listings, spent = Listings([], []), 0
    for path in sorted(all_files, key=lambda path: (path not in first, path)):
        if len(listings.shown) < _MOST_FILES and spent < _MOST_BYTES:
            listings.shown.append(_file(path, all_files[path]))
            spent += min(len(all_files[path].data), _MOST_BYTES // 4)
        else:
            listings.left_out.append(path)
    return listings


def changes(before: Tree, after: Tree) -> Listings:
    paths = tree.changed(before, after)
    shown = [_change(path, before.get(path), after.get(path)) for path in paths[:_MOST_FILES]]
    return Listings(shown, paths[_MOST_FILES:])


def mutants(reference: Tree, survivors: Iterable[Survivor]) -> tuple[list[Listing], list[Survivor]]:
    """The code around each surviving mutant, and the survivors that match no line.

    Those with evidence come first: at each line, among the files, and among the rest.
    """
    places: dict[str, dict[int, list[Survivor]]] = defaultdict(lambda: defaultdict(list))
    sources: dict[str, list[Markup]] = {}
    elsewhere = []
    for one in sorted(survivors, key=lambda one: not one.evidence):
        if one.path not in sources:
            sources[one.path] = _highlighted(one.path, _text(reference.get(one.path)) or "")
        if 1 <= one.line <= len(sources[one.path]):
            places[one.path][one.line].append(one)
        else:
            elsewhere.append(one)
    return [_around(path, sources[path], at) for path, at in places.items()], elsewhere


def patch(diff: str) -> list[ListingLine]:
    """The changed lines of a unified diff."""
    lines = highlight.split(printable(diff))
    first = next((n for n, line in enumerate(lines) if line.startswith("@@")), 0)
    changed = [line for line in lines[first:] if line.startswith(("+", "-"))]
    return [
        ListingLine(Markup.escape(clipped(line[1:], _LONGEST_LINE)), sign=line[0])
        for line in changed[:_MOST_LINES]
    ]


def _text(file: File | None) -> str | None:
    """The file's text, made safe to show. It is None for a binary file."""
    if not file:
        return ""
    decoded = text.decode(file.data, "replace")
    if "\0" in decoded:
        return None
    source = f"a link to {decoded}" if file.mode == "link" else decoded
    return "\n".join(clipped(line, _LONGEST_LINE) for line in printable(source).split("\n"))


def _highlighted(path: str, source: str) -> list[Markup]:
    return highlight.lines(source, highlight.for_suffix(splitext(path)[1]))


def _file(path: str, file: File) -> Listing:
    if not (source := _text(file)):
        note = "Empty." if source == "" else f"Binary, {text.count(len(file.data), 'byte')}."
        return Listing(path, [], note)
    lines = [ListingLine(html, number) for number, html in enumerate(_highlighted(path, source), 1)]
    return _abridged(path, [lines])


def _change(path: str, before: File | None, after: File | None) -> Listing:
    old, new = _text(before), _text(after)
    verb = "changed" if before and after else "added" if after else "removed"
    if old is None or new is None:
        return Listing(path, [], f"A binary file is {verb}.")
    if old == new:
        what = "Its mode, its line ends or a very long line" if old else "An empty file"
        return Listing(path, [], f"{what} is {verb}.")
    if max(old.count("\n"), new.count("\n")) > _MOST_COMPARED_LINES:
        return Listing(path, [], f"A file that is too long to show is {verb}.")
    return _abridged(path, list(_hunks(path, old, new)))


def _hunks(path: str, old: str, new: str) -> Iterator[list[ListingLine]]:
    was, now = _highlighted(path, old), _highlighted(path, new)
    matcher = SequenceMatcher(None, highlight.split(old), highlight.split(new))
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        hunk = []
        for tag, i1, i2, j1, j2 in group:
            if tag == "equal":
                hunk += [ListingLine(now[j], j + 1, j + 1 + i1 - j1) for j in range(j1, j2)]
            else:
                hunk += [ListingLine(was[i], None, i + 1, "-") for i in range(i1, i2)]
                hunk += [ListingLine(now[j], j + 1, None, "+") for j in range(j1, j2)]
        yield hunk


def _abridged(path: str, hunks: list[list[ListingLine]]) -> Listing:
    kept, room = [], _MOST_LINES
    for hunk in hunks:
        if room > 0:
            kept.append(hunk[:room])
        room -= len(hunk)
    return Listing(path, kept, f"And {text.count(-room, 'more line')}." if room < 0 else "")


def _around(path: str, source: list[Markup], at: dict[int, list[Survivor]]) -> Listing:
    near = {n for line in at for n in range(line - _CONTEXT, line + _CONTEXT + 1)}
    hunks: list[list[ListingLine]] = []
    for number in sorted(near.intersection(range(1, len(source) + 1))):
        if not hunks or number - 1 not in near:
            hunks.append([])
        hunks[-1].append(ListingLine(source[number - 1], number, survivors=at.get(number, ())))
    return Listing(path, hunks)
