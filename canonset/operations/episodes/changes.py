"""Turns the files that have changed in an episode into the agent's answer."""

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.operations.episodes.residue import Residue
from canonset.patches import PatchError

MOST_MB = 64

Fetch = Callable[[Sequence[str]], Tree]  # It leaves out a file that has just been removed.


class Listing(NamedTuple):
    """How the tree differs from the files that it was opened with."""

    sizes: Mapping[str, int]  # of each new or changed file
    programs: Collection[str]  # those of them that are compiled
    gone: Collection[str]


class Changes(NamedTuple):
    """An agent's answer."""

    files: Tree  # the whole tree
    left_out: list[str]  # new files that the agent may have meant to be part of it


def of(
    listing: Listing, residue: Residue, furnished: Mapping[str, File | None], fetch: Fetch
) -> Changes:
    """Raises PatchError if the changes are too large.

    `furnished` has what opening the episode did to the tree, which is not the agent's work: each
    file that it rewrote, and None for each that it added or removed.
    """
    start = residue.start
    sizes = {path: size for path, size in listing.sizes.items() if furnished.get(path, True)}
    touched = start.keys() & {*sizes, *listing.gone}
    rule_files = [path for path in touched if posixpath.basename(path) == ".gitignore"]
    edited_rules = dict.fromkeys(rule_files, File(b""))
    edited_rules.update(fetch([path for path in rule_files if path in sizes]))
    candidates = residue.without_caches(sizes, listing.programs)
    paths = _fitting(residue.not_ignored(candidates, edited_rules), sizes, residue)

    fetched = fetch(paths)
    gone = {path for path in listing.gone if furnished.get(path, True)} | {*paths} - fetched.keys()
    changed = {path: file for path, file in fetched.items() if file != furnished.get(path)}
    files = dict(tree.overlay({p: f for p, f in start.items() if p not in gone}, changed))
    # One such link would make the whole patch unusable.
    links = [path for path in residue.unknown(changed) if files[path].mode == "link"]
    for path in [path for path in links if tree.leaves(files, path)]:
        del files[path]
    return Changes(files, [path for path in residue.unknown(candidates) if path not in files])


def _fitting(paths: Sequence[str], sizes: Mapping[str, int], residue: Residue) -> list[str]:
    """Leave out the largest new files, such as a generated input, until the rest fit."""
    excess, dropped = sum(sizes[path] for path in paths) - (MOST_MB << 20), set()
    for path in sorted(residue.unknown(paths), key=lambda path: -sizes[path]):
        if excess > 0:
            excess -= sizes[path]
            dropped.add(path)
    kept = [path for path in paths if path not in dropped]
    if excess > 0:
        largest = max(kept, key=lambda path: sizes[path])
        raise PatchError(f"the changed files have over {MOST_MB} MB. The largest is {largest}")
    return kept
