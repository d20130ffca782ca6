"""The one patch that holds the tests suggested for all tasks."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from canonset import disk, kinds, patches
from canonset.errors import InputError
from canonset.operations.audit.suggest_editors import Edit
from canonset.sources import Shard

_FIRST_LINE = b"# Tests suggested by `canonset audit --suggest`."
_ADVICE = b"# They expect whatever the reference gives, so check each against the statement."


class SuggestedPatch:
    """Collects edits, and writes them to one file. Raises InputError if it must not be written."""

    def __init__(self, path: Path | None, shard: Shard | None) -> None:
        part = f"-{shard.number}-of-{shard.total}" if shard else ""
        self.path, self._shard = path or Path(f"suggested{part}.patch"), shard
        self._edits = defaultdict[str, list[Edit]](list)  # by the file's real path
        self._check_place()

    def add(self, edits: Sequence[Edit]) -> None:
        for edit in edits:
            if edit not in self._edits[edit.path]:
                self._edits[edit.path].append(edit)

    @property
    def shares_a_bank(self) -> bool:
        """Whether the patch of another shard may change the lines around this one's."""
        return bool(self._shard) and any(edits[0].line for edits in self._edits.values())

    @property
    def base(self) -> Path:
        """The folder to apply the patch in: the current one, unless a file lies outside it."""
        here = Path(os.path.realpath("."))
        if all(Path(path).is_relative_to(here) for path in self._edits):
            return here
        owners = (os.path.realpath(edits[0].owner) for edits in self._edits.values())
        return Path(os.path.commonpath([os.path.dirname(one) for one in (*self._edits, *owners)]))

    def write(self) -> None:
        base = self.base
        diffs = [_diff(Path(path), base, edits) for path, edits in self._edits.items()]
        self._check_place()
        with disk.replacing(self.path) as file:
            file.writelines([_FIRST_LINE, b"\n", _ADVICE, b"\n\n", *diffs])

    def _check_place(self) -> None:
        path, cure = self.path, "Name another file with -o"
        real = Path(os.path.realpath(path))
        with disk.errors("write", path):
            for folder in real.parents:
                is_task = (folder / "task.toml").is_file()
                if is_task and kinds.is_part(real.relative_to(folder).parts[0]):
                    raise InputError(f"{path} would become part of the task in {folder}. {cure}")
            if path.exists() and not _is_replaceable(path):
                raise InputError(f"{path} exists, and is not a patch from --suggest. {cure}")
            nearest = next(folder for folder in real.parents if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"cannot write {path} in {nearest}. {cure}")
        if path.suffix == ".gz":
            raise InputError(f"{path}: git and patch read no gzipped patch. {cure}")


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(len(_FIRST_LINE)) in (b"", _FIRST_LINE)


def _diff(path: Path, base: Path, edits: Sequence[Edit]) -> bytes:
    name, first = path.relative_to(base).as_posix(), edits[0]
    if not first.line:
        return patches.unified(name, first.before, first.after)
    before = disk.whole(path)
    starts = [0, *(match.end() for match in re.finditer(b"\n", before)), len(before)]
    places = {}
    for edit in edits:
        old = edit.before or b""
        if (at := before.find(old, starts[min(edit.line, len(starts)) - 1])) < 0:
            raise InputError(f"{first.owner} changed during the audit. Run it again")
        places[at] = at + len(old), edit.after
    pieces, done = [], 0
    for at, (end, new) in sorted(places.items()):
        pieces += [before[done:at], new]
        done = end
    line_by_line = not any(b"\n" in edit.after for edit in edits)
    return patches.unified(name, before, b"".join([*pieces, before[done:]]), line_by_line)
