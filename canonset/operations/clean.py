"""`clean`: listing and removing what canonset has stored on this machine."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from canonset.environments import cache
from canonset.environments.recipes import PREFIX
from canonset.errors import MachineError
from canonset.model.base import Frozen

if TYPE_CHECKING:
    import docker

# CANONSET_CACHE may name a folder that holds other things too, so only these names are removed.
_PARTS = (
    "environments",
    "guests",
    "builds",
    "images",
    "clones",
    "trees",
    "pyodide",
    "notes",
    "compiled",
    "records",
)
_KEYED = re.compile(r"(?:[0-9a-f]{24}|pyodide-[0-9.]+tgz)(?:\.lock|\.json)?|\.canonset-.*\.tmp")
_OBJECTS = re.compile(r"[0-9a-f]{2}")  # in "trees", the objects whose ids begin like this


class Stored(Frozen):
    """A folder of the cache or a Docker image, and what became of it."""

    kind: str  # The folder's name, or "image".
    name: str
    bytes: int
    state: Literal["stored", "freed", "kept"]
    message: str = ""


def clean(dry_run: bool) -> Iterator[Stored]:
    from canonset.sandbox.docker import connect

    for part in _PARTS:
        yield from _cache_folder(part, dry_run)
    try:
        engine = connect()
    except MachineError:
        return
    yield from _images(engine, dry_run)


def _cache_folder(part: str, dry_run: bool) -> Iterator[Stored]:
    folder = cache.folder(part)
    names = _OBJECTS if part == "trees" else _KEYED
    ours = [path for path in sorted(folder.glob("*")) if names.fullmatch(path.name)]
    if not ours:
        return
    stored = Stored(kind=part, name=str(folder), bytes=sum(map(_size, ours)), state="stored")
    try:
        for path in () if dry_run else ours:
            _remove(path)
    except (OSError, MachineError) as error:
        message = error.strerror if isinstance(error, OSError) else str(error)
        yield stored.model_copy(update={"state": "kept", "message": message})
    else:
        yield stored if dry_run else stored.model_copy(update={"state": "freed"})


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    # Wait for a build that is under way, which would otherwise seal what was left of its folder.
    is_locked = os.access(f"{path}.lock", os.W_OK)
    with cache.building(path) if is_locked else contextlib.nullcontext():
        shutil.rmtree(path)


def _size(path: Path) -> int:
    inner = (Path(here, name) for here, _, names in os.walk(path) for name in names)
    size = 0
    for file in inner if path.is_dir() and not path.is_symlink() else [path]:
        with contextlib.suppress(OSError):
            size += file.lstat().st_size
    return size


def _images(engine: "docker.APIClient", dry_run: bool) -> Iterator[Stored]:
    from canonset.environments.images import BASE, INPUTS
    from canonset.sandbox.docker import engine_errors

    with engine_errors("list its images"):
        sizes = {image["Id"]: image["Size"] for image in engine.images(all=True)}
        labelled = engine.images(all=True, filters={"label": INPUTS})
        # A user's image that is built on ours inherits the label, but not as its last step.
        ours = [i for i in labelled if f"LABEL {INPUTS}" in engine.history(i["Id"])[0]["CreatedBy"]]
    for image in sorted(ours, key=lambda image: (image["Created"], image["Size"]), reverse=True):
        tags = [tag for tag in image["RepoTags"] or () if tag != "<none>:<none>"]
        size = image["Size"] - sizes.get(image["Labels"].get(BASE), 0)
        for name in [tag for tag in tags if tag.startswith(PREFIX)] if tags else [image["Id"]]:
            stored = Stored(kind="image", name=name, bytes=size, state="stored")
            yield stored if dry_run else _remove_image(engine, stored)


def _remove_image(engine: "docker.APIClient", stored: Stored) -> Stored:
    from docker.errors import NotFound

    from canonset.sandbox.docker import engine_errors

    try:
        with engine_errors("remove it"), contextlib.suppress(NotFound):  # It may be gone already.
            engine.remove_image(stored.name)
    except MachineError as error:
        return stored.model_copy(update={"state": "kept", "message": str(error)})
    return stored.model_copy(update={"state": "freed"})
