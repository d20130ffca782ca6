"""Replacing the site in a folder that may also hold the user's own files.

A manifest lists each file that canonset wrote, with its hash. Only a file that still has that hash
is ever replaced or removed.
"""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.model import text, tree

MANIFEST = ".canonset-site"
PRIVATE_MARK = '<meta name="canonset" content="shows answers">'

_PRIVATE = re.compile(re.escape(PRIVATE_MARK).encode() + rb'|^\{"schema":\d+,"id":')
_LINE = re.compile(r"([0-9a-f]{64})  (.+)")  # This is the format of sha256sum.
_CURE = "Move it away, or choose another folder"


class _Written(NamedTuple):
    path: str
    sha256: str


class SiteDraft:
    """A site that is being written, in a temporary folder."""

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
def replacing_site(folder: Path, is_public: bool) -> Iterator[SiteDraft]:
    """Yield a draft. Once it is complete, it replaces the site in `folder`."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Choose another for the site")
    with disk.errors("write", folder), tempfile.TemporaryDirectory(prefix="canonset-") as root:
        yield (draft := SiteDraft(Path(root)))
        with disk.locked(folder / MANIFEST):
            listed = _read_manifest(folder)
            _require_plain_folders(folder, {*draft.paths, *(one.path for one in listed)})
            earlier = {one for one in listed if _sha256(folder / one.path) == one.sha256}
            ours = {one.path for one in earlier}
            _require_free(folder, draft.paths - ours)
            if is_public:
                _require_no_answers(folder, besides=ours)
            _replace(folder, earlier, draft)


def _replace(folder: Path, earlier: set[_Written], draft: SiteDraft) -> None:
    # If this is interrupted, the manifest still lists all our files, and the folder never mixes
    # pages of two sites.
    new = {_Written(path, _sha256(draft.root / path)) for path in draft.paths}
    _write_manifest(folder, earlier | new)
    for path, _ in earlier:
        (folder / path).unlink()
    for parent in reversed(_folders(path for path, _ in earlier)):
        with contextlib.suppress(OSError):  # The user has files in it.
            (folder / parent).rmdir()
    for parent in _folders(draft.paths):
        (folder / parent).mkdir(exist_ok=True)
    for path in draft.paths:
        try:
            shutil.move(draft.root / path, folder / path)
        except BaseException:
            (folder / path).unlink(missing_ok=True)  # It would be mistaken for the user's file.
            raise
    _write_manifest(folder, new)


def _folders(paths: Iterable[str]) -> list[str]:
    """The folders that hold these paths, outermost first."""
    return sorted(tree.folders_of(paths))


def _sha256(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_manifest(folder: Path, files: set[_Written]) -> None:
    with disk.replacing(folder / MANIFEST) as file:
        file.writelines(f"{sha256}  {path}\n".encode() for path, sha256 in sorted(files))


def _read_manifest(folder: Path) -> set[_Written]:
    manifest, files = folder / MANIFEST, set()
    if not os.path.lexists(manifest):
        return set()
    try:
        for line in filter(str.strip, text.decode(manifest.read_bytes()).split("\n")):
            if not (match := _LINE.fullmatch(line)):
                raise MalformedError("it is not as `canonset report` writes it")
            tree.check_path(match[2])
            files.add(_Written(match[2], match[1]))
    except MalformedError as error:
        raise InputError(f"{manifest}: {error}. Empty {folder}, or choose another") from None
    return files


def _require_plain_folders(folder: Path, paths: set[str]) -> None:
    for place in (folder / parent for parent in _folders(paths)):
        if place.is_symlink() or place.is_file():
            raise InputError(f"{place} is in the way: the site needs a plain folder there. {_CURE}")


def _require_free(folder: Path, paths: set[str]) -> None:
    if taken := sorted(path for path in paths if os.path.lexists(folder / path)):
        others = f", like {text.count(len(taken) - 1, 'other file')}" if taken[1:] else ""
        why = "canonset did not write it, or it has been edited since"
        raise InputError(f"{folder / taken[0]} is in the way{others}: {why}. {_CURE}")


def _require_no_answers(folder: Path, besides: set[str]) -> None:
    """Refuse a folder with a copy of a private page, which we may neither delete nor publish."""
    for here, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(here, name) for name in names):
            if path.relative_to(folder).as_posix() not in besides and _shows_answers(path):
                raise InputError(f"{path} shows answers, and would be published too. {_CURE}")


def _shows_answers(path: Path) -> bool:
    if path.is_file():
        with contextlib.suppress(InputError), disk.reading(path) as file, disk.errors("read", path):
            return bool(_PRIVATE.search(file.read(1024)))
    return False
