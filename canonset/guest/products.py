"""Build products are the files that a build adds to the tree: generated code or node_modules.

They are stored with the environment and added to each candidate, whose own files take precedence.
Run as a program, this stores the products found in the tree of a task's own image.
"""

from __future__ import annotations

import os
import re
import shutil
from typing import Callable, Iterator

from . import layout

_PACKAGES = "node_modules"
_RESIDUE = (".git", "__pycache__")
# An image's tree may be at any commit, so only files that cannot be source code are taken from it.
_PLAINLY_BUILT = re.compile(r"\.egg-info/|\.so$|(?:^|/)(?:node_modules|_version\.py)$")
_NOT_CODE_UNDER_TEST = re.compile(r"\.(?:egg|dist)-info/|(?:^|/)(?:node_modules|_version\.py)$")


def listing(root: str) -> Iterator[str]:
    """List every file and link. A node_modules folder counts as one entry."""
    for here, folders, names in os.walk(root):
        whole = [name for name in folders if name == _PACKAGES or os.path.islink(f"{here}/{name}")]
        folders[:] = [name for name in folders if name not in (*whole, *_RESIDUE)]
        for name in (*names, *whole):
            yield os.path.relpath(f"{here}/{name}", root)


def keep(is_product: Callable[[str], object]) -> None:
    for name in list(filter(is_product, listing(layout.TREE))):
        source, target = f"{layout.TREE}/{name}", f"{layout.PRODUCTS}/{name}"
        if os.path.isdir(source) and not os.path.islink(source):
            _anchor_links(source)
            shutil.rmtree(target, ignore_errors=True)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.move(source, target)


def _anchor_links(packages: str) -> None:
    """Make links to a workspace's packages absolute, so that they lead to the candidate's."""
    for here, folders, names in os.walk(packages):
        for link in filter(os.path.islink, (f"{here}/{name}" for name in (*folders, *names))):
            target = os.path.normpath(os.path.join(here, os.readlink(link)))
            if _PACKAGES not in target.split("/"):
                os.unlink(link)
                os.symlink(target, link)


def lay(rebuilds: bool = False) -> None:
    """Add the products to the tree. A task that `rebuilds` gets only packages and metadata.

    Anything else was made from the starting code, and would stand in for a build that skipped it.
    """
    for name in listing(layout.PRODUCTS):
        if rebuilds and not _NOT_CODE_UNDER_TEST.search(name):
            continue
        source, target = f"{layout.PRODUCTS}/{name}", f"{layout.TREE}/{name}"
        if os.path.lexists(target):
            continue
        try:
            os.makedirs(os.path.dirname(target), exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            continue  # The candidate has a file where the folder was.
        if os.path.isdir(source) and not os.path.islink(source):
            os.mkdir(target)  # Tools write their caches here.
            for entry in os.listdir(source):
                if not entry.startswith((".cache", ".vite")):
                    os.symlink(f"{source}/{entry}", f"{target}/{entry}")
        else:
            # It stays older than the sources, so that an incremental build makes it again.
            shutil.copy2(source, target, follow_symlinks=False)


if __name__ == "__main__":
    keep(_PLAINLY_BUILT.search)
