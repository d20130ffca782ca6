"""Getting the starting code that a task names by its repository and commit."""

import contextlib
import os
import time
from functools import partial
from pathlib import Path

from canonset import patches
from canonset.errors import InputError, MachineError, MalformedError
from canonset.git import addresses, clones, store
from canonset.kinds import folder
from canonset.kinds.repo.spec import StartSpec
from canonset.model import text, tree
from canonset.model.tree import Tree

_RETRY_SECONDS = 60
# A set may have thousands of tasks from one URL, and each would wait for the same failure.
_failed_fetches: dict[str, tuple[float, str]] = {}


def read(spec: StartSpec, patch: bytes, task_folder: Path, may_fetch: bool) -> Tree:
    """The starting code: the commit's files, less those left out, with `patch` applied.

    Raises MachineError if this machine cannot get the commit, and MalformedError.
    """
    files = dict(folder.portable(_commit_files(spec, task_folder, may_fetch))[0])
    tree.check_shape(files)
    for path in dict.fromkeys(spec.without):
        if not files.pop(path, None):
            hint = text.suggestion(path, files)
            raise MalformedError(f'without names "{path}", which is no file of the commit{hint}')
    try:
        start = patches.apply(patch, files).tree if patch else files
    except patches.PatchError as error:
        raise MalformedError(f"start.patch does not apply to the commit: {error}") from None
    if spec.digest and spec.digest != (found := tree.digest(start)):
        cure = f'If you changed it on purpose, write digest = "{found}"'
        raise MalformedError(f"digest is not that of the starting code. {cure}")
    return start


def _commit_files(spec: StartSpec, task_folder: Path, may_fetch: bool) -> Tree:
    is_url = addresses.is_url(spec.repo)
    own = clones.cached(spec.repo) if is_url else _clone_at(spec.repo, task_folder)
    without = set(spec.without)
    files_in = partial(store.files_at, spec.commit, is_needed=lambda path: path not in without)
    try:
        return files_in(filter(os.path.isdir, [*clones.given(spec.repo), own]))
    except store.AbsentError as error:
        why = str(error)
    if is_url and may_fetch:
        why = _fetch(spec) or why
        with contextlib.suppress(store.AbsentError):
            return files_in([own])
    lines = [
        f"this machine lacks commit {spec.commit[:10]} of {addresses.public(spec.repo)}",
        why,
        f"Set {clones.VARIABLE} to a full clone that has it, or to a folder of clones"
        + ("" if is_url else ", or correct `repo` under [start]"),
    ]
    raise MachineError("\n".join(filter(None, lines)))


def _clone_at(path: str, task_folder: Path) -> Path:
    return Path(os.path.realpath(task_folder / path.removeprefix("file://")))


def _fetch(spec: StartSpec) -> str:
    """Fetch the commit into the cache. Returns why that failed, if it did."""
    until, why = _failed_fetches.get(spec.repo, (0, ""))
    if time.monotonic() < until:
        return why
    try:
        clones.fetch_commit(spec.repo, spec.commit)
    except InputError as error:
        _failed_fetches[spec.repo] = time.monotonic() + _RETRY_SECONDS, str(error)
        return str(error)
    return ""
