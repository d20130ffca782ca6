"""Finding clones of a repository on this machine, and fetching one into the cache."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from canonset.environments import cache
from canonset.errors import InputError
from canonset.git import addresses, plumbing

VARIABLE = "CANONSET_CLONES"
_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")

_log = logging.getLogger(__name__)


def given(address: str) -> list[Path]:
    """The clones that the user named, and that may be of this repository."""
    places = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    return among(map(Path, places), addresses.full_name_of(address))


def among(places: Iterable[Path], full_name: str) -> list[Path]:
    """The clones that may be of OWNER/NAME. Each of `places` is a clone, or a folder of clones."""
    names = dict.fromkeys([full_name, full_name.replace("/", "__"), full_name.rpartition("/")[2]])
    clones: list[Path] = []
    for place in places:
        inner = [place / f"{name}{suffix}" for name in names for suffix in ("", ".git")]
        clones += [place] if _is_clone(place) else filter(_is_clone, inner)
    return clones


def _is_clone(folder: Path) -> bool:
    return os.path.exists(folder / ".git") or os.path.exists(folder / "HEAD")


def cached(url: str) -> Path:
    """Where the cache keeps what was fetched from this URL. It may not exist."""
    return cache.folder("clones", cache.key(url))


def fetch_all(url: str) -> Path:
    """Bring every branch and tag of the cached clone up to date. Raises InputError."""
    with cache.building(folder := cached(url)):
        _fetch(url, *_BRANCHES_AND_TAGS, "+HEAD:refs/default")
        plumbing.run(folder, "symbolic-ref", "HEAD", "refs/default")
    return folder


def fetch_commit(url: str, commit: str) -> Path:
    """Fetch a commit into the cached clone, unless another process just has. Raises InputError."""
    with cache.building(folder := cached(url)):
        ref = f"refs/commits/{commit}"  # It tells the next fetch what is here already.
        if _is_clone(folder) and plumbing.run(folder, "for-each-ref", ref):
            return folder
        _log.warning("Fetching commit %s of %s", commit[:10], url)  # It may take minutes.
        try:
            _fetch(url, f"+{commit}:{ref}")
        except InputError:  # Some servers give only what a branch or a tag names.
            _fetch(url, *_BRANCHES_AND_TAGS)
    return folder


def _fetch(url: str, *refs: str) -> None:
    folder = cached(url)
    folder.mkdir(exist_ok=True)
    plumbing.run(folder, "init", "--bare", "--quiet", ".")
    problem = f"cannot fetch {addresses.url_of(url) or addresses.name_of(url)}"
    plumbing.run(folder, "fetch", "--quiet", "--", url, *refs, problem=problem, online=True)
