"""The site's folder. It may hold the user's own files too, so a list says which ones are ours."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.model import text, tree

MANIFEST = ".canonset-site"
PRIVATE_MARK = '<meta name="canonset" content="shows answers">'

_HEADING = "# `canonset report` wrote these files, and replaces or removes them on its next run."


class Draft:
    """A site in the making, away from its folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths: set[str] = set()

    def write(self, path: str, data: bytes) -> None:
        with self.open(path) as file:
            file.write(data)

    def open(self, path: str) -> IO[bytes]:
        self.paths.add(path)
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return open(self.root / path, "wb")


@contextlib.contextmanager
def drafting(folder: Path, is_public: bool) -> Iterator[Draft]:
    """A draft that takes the place of the site in `folder` once it is complete."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Choose another for the site")
    with disk.errors("write", folder), tempfile.TemporaryDirectory(prefix="canonset-") as root:
        yield (draft := Draft(Path(root)))
        with disk.locked(folder / MANIFEST):
            earlier = _listed(folder)
            _refuse_to_harm(folder, earlier, draft.paths)
            if is_public:
                _refuse_leftovers(folder, earlier)
            _replace(folder, earlier, draft)


def _replace(folder: Path, earlier: set[str], draft: Draft) -> None:
    # However this is cut short, every file of ours is on the list, and no two sites are mixed.
    _list(folder, earlier | draft.paths)
    for path in earlier:
        if not (folder / path).is_dir():
            (folder / path).unlink(missing_ok=True)
    for parent in sorted(_folders(earlier), reverse=True):
        with contextlib.suppress(OSError):  # The user has files in it.
            (folder / parent).rmdir()
    for parent in _folders(draft.paths):
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path in draft.paths:
        shutil.move(draft.root / path, folder / path)
    _list(folder, draft.paths)


def _folders(paths: Collection[str]) -> set[str]:
    return {parent for path in paths for parent in tree.parents(path)}


def _list(folder: Path, paths: Collection[str]) -> None:
    with disk.replacing(folder / MANIFEST) as file:
        file.write("\n".join([_HEADING, *sorted(paths), ""]).encode())


def _listed(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    if not os.path.lexists(manifest):
        return set()
    try:
        lines = [line for line in text.decode(manifest.read_bytes()).split("\n") if line.strip()]
        if lines[:1] != [_HEADING]:
            raise MalformedError("it is not as `canonset report` writes it")
        for path in lines[1:]:
            tree.check_path(path)
    except MalformedError as error:
        raise InputError(f"{manifest}: {error}. Empty {folder}, or choose another") from None
    return set(lines[1:])


def _refuse_to_harm(folder: Path, earlier: set[str], wanted: set[str]) -> None:
    cure = "Move it away, or choose another folder"
    for place in (folder / parent for parent in sorted(_folders(earlier | wanted))):
        if place.is_symlink() or place.is_file():
            raise InputError(f"{place} must be a plain folder, for the site's files. {cure}")
    for path in sorted(wanted):
        if (folder / path).is_dir() or (path not in earlier and os.path.lexists(folder / path)):
            raise InputError(f"{folder / path} is in the way, and is no part of a site. {cure}")


def _refuse_leftovers(folder: Path, earlier: set[str]) -> None:
    """A private page that is not on the list, a copy say, is not ours to delete."""
    for here, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(here, name) for name in names):
            if path.relative_to(folder).as_posix() not in earlier and _shows_answers(path):
                raise InputError(
                    f"{path} is left from a site that shows answers, and would be published "
                    "with this one. Move it away, or choose another folder"
                )


def _shows_answers(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        start = file.read(1024)
    return PRIVATE_MARK.encode() in start or start.startswith(b'{"schema":')
