"""The versions that a Python project's lock file names."""

import contextlib
import json
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from canonset.errors import InstallError
from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.python import poetry
from canonset.projects.python.declaration import UNREADABLE
from canonset.projects.python.lines import git_url, listing, only_if, parsed
from canonset.projects.python.pins import UV, uv_environment
from canonset.projects.resolving import resolve
from canonset.runtime import Runtime


class Lock(NamedTuple):
    """A lock file's packages, as requirements. The project's own packages are not among them."""

    path: str
    lines: list[str]


class LockedPackage(NamedTuple):
    """One entry of a lock file. A name has several if its version depends on the machine."""

    name: str
    version: str
    marker: str = ""
    pythons: str = ""  # A version specifier.
    url: str = ""


def find(files: Tree, python: str, runtime: Runtime) -> Lock | None:
    """The project's lock. uv exports its own, and any that it refuses is read like the others."""
    if "uv.lock" in files:
        texts = {p: text_of(files, p) for p in files if p.rpartition("/")[2] == "pyproject.toml"}
        texts["uv.lock"] = text_of(files, "uv.lock")
        command = [*UV, "export", "--frozen", "--all-packages", "--all-extras", "--all-groups"]
        command += ["--no-hashes", "--no-emit-local", "--output-file=locked.txt"]
        with contextlib.suppress(InstallError):
            exported = resolve(runtime, uv_environment(python), command, texts, "locked.txt")
            return Lock("uv.lock", _installable(listing({}, exported).requirements))
    return read(files, python)


def read(files: Tree, python: str) -> Lock | None:
    """The first lock file that can be read, without running anything."""
    for path, entries in _FORMATS.items():
        with contextlib.suppress(*UNREADABLE):
            if lines := _installable(_lines(entries(text_of(files, path)), python)):
                return Lock(path, lines)
    return None


def _installable(lines: list[str]) -> list[str]:
    """Leave out versions such as 2.1+cpu, which only the project's own index has."""
    return [str(one) for one in parsed(lines) if "+" not in str(one.specifier)]


def _lines(entries: Iterator[LockedPackage], python: str) -> list[str]:
    by_name = defaultdict(list)
    for entry in entries:
        allowed = SpecifierSet(entry.pythons)
        if not python or python in allowed or f"{python}.99" in allowed:
            by_name[canonicalize_name(entry.name)].append(entry)
    lines = []
    for name, forks in by_name.items():
        # Where no marker tells two versions apart, the newest one that suits this Python is taken.
        forks.sort(key=lambda entry: Version(entry.version or "0"))
        for marker, entry in {entry.marker: entry for entry in forks}.items():
            line = f"{name} @ {entry.url}" if entry.url else f"{name}=={entry.version}"
            if len(forks) == 1:
                lines.append(line)
            elif "extra" not in marker and "dependency_groups" not in marker:
                lines += only_if(marker, [line])
    return lines


def _uv(text: str) -> Iterator[LockedPackage]:
    for one in tomllib.loads(text)["package"]:
        source, marker = one["source"], " or ".join(one.get("resolution-markers", []))
        url = source.get("url", "")
        if "git" in source:
            address, _, commit = source["git"].partition("#")
            repository, _, query = address.partition("?")
            folder = query.partition("subdirectory=")[2].partition("&")[0].replace("%2F", "/")
            url = git_url(repository, commit, folder)
        if url or "registry" in source:
            yield LockedPackage(one["name"], one.get("version", ""), marker, url=url)


def _pylock(text: str) -> Iterator[LockedPackage]:
    for one in tomllib.loads(text)["packages"]:
        url = one.get("archive", {}).get("url", "")
        if (vcs := one.get("vcs", {})).get("type") == "git" and "url" in vcs:
            url = git_url(vcs["url"], vcs["commit-id"], vcs.get("subdirectory", ""))
        if url or not one.keys() & {"directory", "vcs", "archive"}:
            marker, pythons = one.get("marker", ""), one.get("requires-python", "")
            yield LockedPackage(one["name"], one.get("version", ""), marker, pythons, url)


def _poetry(text: str) -> Iterator[LockedPackage]:
    for one in tomllib.loads(text)["package"]:
        source, marker = one.get("source", {}), one.get("markers") or one.get("marker", "")
        if isinstance(marker, dict):  # It has one for each group.
            marker = " or ".join(sorted(set(marker.values())))
        url = source["url"] if source.get("type") == "url" else ""
        if source.get("type") == "git":
            commit = source.get("resolved_reference") or source["reference"]
            url = git_url(source["url"], commit, source.get("subdirectory", ""))
        if source.get("type") not in ("directory", "file"):
            pythons = poetry.specifier(one.get("python-versions", ""))
            yield LockedPackage(one["name"], one["version"], marker, pythons, url)


def _pdm(text: str) -> Iterator[LockedPackage]:
    for one in tomllib.loads(text)["package"]:
        url = one.get("url", "")
        if "git" in one:
            url = git_url(one["git"], one.get("revision", ""), one.get("subdirectory", ""))
        if "path" not in one and not url.startswith("file:") and "extras" not in one:
            pythons = poetry.specifier(one.get("requires_python", ""))
            yield LockedPackage(one["name"], one["version"], one.get("marker", ""), pythons, url)


def _pipenv(text: str) -> Iterator[LockedPackage]:
    document: dict[str, Any] = json.loads(text)
    for name, one in (document.get("develop", {}) | document["default"]).items():
        if "git" in one:
            url = git_url(one["git"], one.get("ref", ""), one.get("subdirectory", ""))
            yield LockedPackage(name, "", url=url)
        elif "version" in one:
            yield LockedPackage(name, one["version"].lstrip("="))


_FORMATS: dict[str, Callable[[str], Iterator[LockedPackage]]] = {
    "uv.lock": _uv,
    "poetry.lock": _poetry,
    "pdm.lock": _pdm,
    "pylock.toml": _pylock,
    "Pipfile.lock": _pipenv,
}
