"""Finds the folder in which a monorepo's tests expect their runner to start."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from canonset.model.tree import Tree
from canonset.runners import npm_script
from canonset.runners.npm_script import MANIFEST

_CONFIGURATIONS = {
    "vitest": re.compile(r"vite(?:st)?\.config\.\w+|vitest\.(?:workspace|projects)\.\w+"),
    "jest": re.compile(r"jest\.config\.\w+"),
    "mocha": re.compile(r"\.mocharc[^/]*|test/mocha\.opts"),
}


def folders_above(places: Sequence[str]) -> list[str]:
    """Return the folders that hold all of these places, from the root inwards.

    The root is empty, and the others end with a slash. A single place counts as a folder too.
    """
    common = posixpath.commonpath(places) if places else ""
    parts = common.split("/") if common else []
    return ["".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts) + 1)]


def home(files: Tree, places: Sequence[str], runner: str) -> str:
    """Return the root if it configures the runner, or else the nearest package that does."""
    root, *inner = folders_above(places)
    configured = (one for one in (root, *reversed(inner)) if _configures(files, one, runner))
    return next(configured, root) if any(one + MANIFEST in files for one in inner) else root


def inside(files: Tree, folder: str) -> Tree:
    """Return the files of a folder, as if it were the whole tree."""
    if not folder:
        return files
    return {path[len(folder) :]: file for path, file in files.items() if path.startswith(folder)}


def _configures(files: Tree, folder: str, runner: str) -> bool:
    if folder and folder + MANIFEST not in files:
        return False
    manifest = files.get(folder + MANIFEST)
    has_file = any(map(_CONFIGURATIONS[runner].fullmatch, inside(files, folder)))
    has_section = runner in npm_script.fields_of(manifest)
    return has_file or has_section or any(npm_script.invocation(manifest, runner))
