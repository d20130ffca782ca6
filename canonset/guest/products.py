"""What a build adds to the tree: metadata, generated files, node_modules.

They are kept with the environment, and laid under each candidate, whose own files always win.
Run as a program, this keeps those of the tree that a task's own image came with.
"""

from __future__ import annotations

import os
import re
import shutil
from typing import Callable, Iterator

from . import layout

_PACKAGES = "node_modules"
_RESIDUE = (".git", "__pycache__")
# An image's tree may be of any commit, so only what is plainly no source is taken from it.
_PLAINLY_BUILT = re.compile(r"\.egg-info/|\.so$|(?:^|/)(?:node_modules|_version\.py)$")


def listing(root: str) -> Iterator[str]:
    """Every file and link. A node_modules counts as one."""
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
    """A workspace's package is a link into the tree, and must lead to the candidate's."""
    for here, folders, names in os.walk(packages):
        for link in filter(os.path.islink, (f"{here}/{name}" for name in (*folders, *names))):
            target = os.path.normpath(os.path.join(here, os.readlink(link)))
            if _PACKAGES not in target.split("/"):
                os.unlink(link)
                os.symlink(target, link)


def lay() -> None:
    for name in listing(layout.PRODUCTS):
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
