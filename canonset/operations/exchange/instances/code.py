"""Finding a row's code: in a clone, at a URL or in its image."""

import contextlib
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from canonset import disk
from canonset.environments import cache
from canonset.errors import InputError, MachineError, MalformedError
from canonset.formats.published.instance import Instance
from canonset.git import clones
from canonset.projects.git import Commit, Repository
from canonset.runtime import Runtime

_GIT_DATA = re.compile(
    r"\.git/(objects/(?:pack|[0-9a-f]{2})/\w[\w.-]*|HEAD|packed-refs|shallow|refs(?:/\w[\w.-]*)+)"
)
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")


class RowCode(NamedTuple):
    """The commit that a row starts from, and where it was found."""

    repository: Repository
    commit: Commit
    is_from_image: bool = False
    caveat: str = ""  # why the row's image is not used


def is_upstream(instance: Instance, code: RowCode) -> bool:
    """Whether the commit is the one that the row names, so that the row's repository has it."""
    return code.commit.sha.startswith(instance.base_commit)


@contextlib.contextmanager
def code_of(
    instance: Instance, repos: list[str], from_image: bool, runtime: Runtime
) -> Iterator[RowCode]:
    """Raises MachineError or InputError if this machine cannot get the row's commit."""
    if not from_image and (repos or not instance.image):
        yield _in_a_clone(instance, repos, runtime)
        return
    folder = disk.draft_of(cache.folder("clones", instance.instance_id))
    disk.sweep(folder.parent)
    try:
        try:
            code = _in_the_image(instance, folder, runtime)
        except MachineError as error:
            # A revision such as HEAD means something else in any other repository.
            if from_image or not _COMMIT_ID.fullmatch(instance.base_commit):
                raise
            code = _in_place_of_the_image(instance, str(error), runtime)
        yield code
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _in_the_image(instance: Instance, folder: Path, runtime: Runtime) -> RowCode:
    runtime.sandboxes.choose(own_image=True)
    repository = _copied_from_image(instance, folder, runtime)
    # SWE-smith's images hold the commit's files, but in a repository with a history of its own.
    revision = "HEAD" if instance.extras.adds_the_bug else instance.base_commit
    return RowCode(repository, repository.commit(revision), is_from_image=True)


def _in_place_of_the_image(instance: Instance, why: str, runtime: Runtime) -> RowCode:
    caveat = f"Its image {instance.image} is not used: {why}"
    try:
        return _in_a_clone(instance, [], runtime)._replace(caveat=caveat)
    except MachineError as error:
        raise MachineError(f"{error}\n{caveat}") from None


def _in_a_clone(instance: Instance, repos: list[str], runtime: Runtime) -> RowCode:
    cure = f"Give a clone of {instance.repo} with --repo"
    for source in _sources(instance, repos):
        try:
            clone = runtime.once(("clone", source), partial(_opened, source, runtime))
        except MachineError as error:
            raise MachineError(f"{error}\n{cure}") from None
        with contextlib.suppress(InputError):
            return RowCode(clone, clone.commit(instance.base_commit))
    raise MachineError(f"no repository has its commit {instance.base_commit[:10]}. {cure}")


def _opened(source: str, runtime: Runtime) -> Repository:
    try:
        return Repository.open(source, runtime.say)
    except InputError as error:
        raise MachineError(str(error)) from None


def _sources(instance: Instance, repos: list[str]) -> list[str]:
    """Where to look for the row's commit. Each of `repos` is a repository or a folder of clones."""
    if not repos and not instance.url:
        why = f'"{instance.repo}" is not the name of a GitHub repository. Give --repo'
        raise MalformedError(why)
    sources: list[str] = []
    for source in repos:
        is_local = Path(source).is_dir()
        sources += map(str, clones.among([Path(source)], instance.repo)) if is_local else [source]
    return sources if repos else [instance.url]


def _copied_from_image(instance: Instance, folder: Path, runtime: Runtime) -> Repository:
    """Copy only git's objects and refs. The image's hooks and settings are not trusted."""
    path = f"{instance.extras.tree_in_image}/.git"
    with tempfile.TemporaryFile() as spool, disk.errors("write", folder):
        spool.writelines(runtime.docker().copy_out(instance.image_name, path))
        spool.seek(0)
        with tarfile.open(fileobj=spool) as archive:
            for entry in archive:
                match = _GIT_DATA.fullmatch(entry.name)
                if match and entry.isfile() and (content := archive.extractfile(entry)):
                    (folder / match[1]).parent.mkdir(parents=True, exist_ok=True)
                    with open(folder / match[1], "wb") as file:
                        shutil.copyfileobj(content, file)
    (folder / "refs").mkdir(parents=True, exist_ok=True)
    return Repository(folder, instance.image_name)
