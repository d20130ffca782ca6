"""Naming a new task's starting code by its repository and commit."""

import os
from pathlib import Path
from typing import NamedTuple

from canonset import patches
from canonset.errors import MachineError
from canonset.git import addresses, store
from canonset.kinds import folder
from canonset.kinds.repo.spec import StartSpec
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.projects.git import Repository


class StartReference(NamedTuple):
    """What a task by reference holds in place of start/."""

    spec: StartSpec
    patch: str  # It is empty unless the starting code changes or adds to the commit's files.


def reference_to(
    repository: Repository, commit: str, start: Tree, task_folder: Path, url: str = ""
) -> StartReference:
    """Describe `start` in terms of a commit, and copy that commit's files into the store.

    The task names `url`, or else the repository's own URL, or else the path to the clone.
    """
    try:
        files = folder.portable(store.files_at(commit, [repository.folder], start.__contains__))[0]
    except store.AbsentError as error:
        why = f"{repository.name} lacks part of commit {commit[:10]}. Use a full clone\n{error}"
        raise MachineError(why.strip()) from None
    kept = {path: file for path, file in files.items() if path in start}
    spec = StartSpec(
        repo=addresses.url_of(url) or repository.url or _path(repository, task_folder),
        commit=commit,
        without=sorted(files.keys() - kept.keys()),
        digest=tree.digest(start),
    )
    return StartReference(spec, patches.between(kept, start))


def _path(repository: Repository, task_folder: Path) -> str:
    clone = repository.source.removeprefix("file://") or repository.folder
    if not os.path.isdir(clone):
        raise MachineError(
            f"a task cannot name {repository.name} by that URL. Clone it, and give the clone"
        )
    return Path(os.path.relpath(os.path.realpath(clone), os.path.realpath(task_folder))).as_posix()
