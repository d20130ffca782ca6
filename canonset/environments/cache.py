"""Where canonset keeps what it has built, and where it finds the files that it ships."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from canonset import disk
from canonset.errors import InputError, MachineError
from canonset.model.tree import File, Tree

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the Dockerfiles and images/ inside the package; a checkout has them beside it.
RECIPES = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent


def folder(*parts: str) -> Path:
    """A path in the cache. It is not created."""
    if chosen := os.environ.get("CANONSET_CACHE"):
        return Path(chosen, *parts).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("canonset").joinpath(*parts)


def key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@contextlib.contextmanager
def building(path: Path) -> Iterator[None]:
    """Lock `path`, so that no other thread or process builds it at the same time."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            yield
    except OSError as error:
        raise MachineError(
            f"cannot write to the cache: {error.strerror}. Set CANONSET_CACHE to a writable folder"
        ) from None


def write_checked(path: Path, data: bytes) -> None:
    """Store data with its checksum. A failure is ignored, since the cache only saves time."""
    with contextlib.suppress(InputError), disk.replacing(path, durably=False) as file:
        file.write(_checksum(data) + b"\n" + data)


def read_checked(path: Path) -> bytes | None:
    """What `write_checked` stored, or None if that is missing or damaged."""
    try:
        checksum, _, data = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return data if checksum == _checksum(data) else None


def read_or_make(path: Path, make: Callable[[], bytes]) -> bytes:
    """What is stored at `path`. If nothing is, one process makes it while the others wait."""
    if (data := read_checked(path)) is None:
        with building(path):
            if (data := read_checked(path)) is None:
                data = make()
                write_checked(path, data)
    return data


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


@functools.cache
def guest() -> Tree:
    return read(_PACKAGE / "guest")


def read(root: Path) -> Tree:
    """Read a folder that ships with canonset."""
    files = {}
    for here, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in ("__pycache__", "node_modules")]
        for path in (Path(here, name) for name in names):
            files[path.relative_to(root).as_posix()] = File(path.read_bytes())
    return dict(sorted(files.items()))
