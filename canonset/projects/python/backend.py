"""Running a project's build back end in a sandbox, and remembering what it answers."""

import contextlib
import hashlib
import json
import re
from datetime import date
from typing import Any, NamedTuple

from canonset.environments import cache
from canonset.environments.base import Requirements, last_lines
from canonset.errors import InstallError
from canonset.model.config import Limits
from canonset.model.tree import Tree
from canonset.projects.python.declaration import PACKAGING, table
from canonset.projects.python.lines import parsed
from canonset.projects.python.pins import pins_of
from canonset.runtime import Runtime
from canonset.sandbox.base import Request
from canonset.toolchains.python import Python

# A back end that would ask git for the version is told this one, so that its answer can be reused.
PRETENDED_VERSION = "999.0.0"

_VARIABLES = {
    "SETUPTOOLS_SCM_PRETEND_VERSION": PRETENDED_VERSION,
    "PBR_VERSION": PRETENDED_VERSION,
    "PDM_BUILD_SCM_VERSION": PRETENDED_VERSION,
    "PDM_PEP517_SCM_VERSION": PRETENDED_VERSION,
    "POETRY_DYNAMIC_VERSIONING_BYPASS": PRETENDED_VERSION,
    "UV_DYNAMIC_VERSIONING_BYPASS": PRETENDED_VERSION,
}
_LIMITS = Limits(run_seconds=90, memory_mb=4096, disk_mb=8192)
_LEGACY = "setuptools.build_meta:__legacy__"
_FIRST_YEAR = 2019  # setuptools has had all the hooks since then.
_MOST_REMEMBERED = 64


class BackendAnswer(NamedTuple):
    """What a build back end said of a project."""

    texts: dict[str, str]  # The files of its .dist-info or .egg-info folder, by name.
    requires: list[str]  # What it needs for a build, beyond what pyproject.toml lists.
    read: dict[str, str]  # The checksum of each file that it read, by path.


def answer(
    files: Tree, build: list[str], python: str, day: date, runtime: Runtime
) -> BackendAnswer:
    """Ask the back end, unless it has answered for the same files. Raises InstallError."""
    key = cache.key("back end", python, [_checksum(files, name) for name in PACKAGING])
    path = cache.folder("builds", f"{key}.json")
    with cache.building(cache.folder("builds", key)):
        known = [BackendAnswer(*one) for one in json.loads(cache.read_checked(path) or "[]")]
        for one in known:
            if all(_checksum(files, name) == checksum for name, checksum in one.read.items()):
                return one
        # A failure may be the network's, so it is remembered only until the command ends.
        failures = runtime.once((key, day), list[InstallError])
        if failures:
            raise failures[0]
        try:
            found = _ask_on_some_day(files, build, python, day, runtime)
        except InstallError as error:
            failures.append(error)
            raise
        cache.write_checked(path, json.dumps([found, *known][:_MOST_REMEMBERED]).encode())
        return found


def _checksum(files: Tree, path: str) -> str:
    return hashlib.sha256(files[path].data).hexdigest() if path in files else ""


def _ask_on_some_day(
    files: Tree, build: list[str], python: str, day: date, runtime: Runtime
) -> BackendAnswer:
    # With the tools of the year's last day, a whole year of commits shares one environment.
    released = 2011 + int(python.split(".")[1]) if python else date.today().year
    earliest = date(max(_FIRST_YEAR, released), 12, 31)
    year_end = max(earliest, date(day.year, 12, 31))
    if earliest < day < year_end < date.today():
        with contextlib.suppress(InstallError):
            return _ask(files, build, python, year_end, runtime)
        return _ask(files, build, python, day, runtime)
    return _ask(files, build, python, year_end, runtime)


def _ask(files: Tree, build: list[str], python: str, day: date, runtime: Runtime) -> BackendAnswer:
    system = table(files, "build-system")
    name = str(system.get("build-backend", _LEGACY))
    if name == "poetry.masonry.api":  # All of Poetry is not needed, since its core does the work.
        name, build = "poetry.core.masonry.api", ["poetry-core"]
        day = max(day, date(2020, 12, 31))
    if name.startswith("setuptools"):
        build = [*build, "setuptools", "wheel"]
    arguments = {"backend": name, "path": system.get("backend-path", [])}
    request = Request("backend", arguments, _LIMITS, files, variables=_VARIABLES, cold=True)
    wanted = {str(one) for one in parsed(build)}
    while True:
        # Only wheels are installed, and the run has no network, so nothing large is compiled.
        pins = pins_of(runtime, python, sorted(wanted), day, only_wheels=True)
        execution = runtime.prepare(Requirements(Python(), python, tuple(pins))).run(request)
        said: dict[str, Any] = {}
        read: set[str] = set()
        for event in (event for event in execution.events if event.get("event") == "answer"):
            said |= event
            read.update(map(str, event.get("read", [])))
        requires = [str(one) for one in parsed(said.get("requires", []))]
        if said.keys() & {"METADATA", "PKG-INFO"}:
            checksums = {path: _checksum(files, path) for path in read if not _is_prose(path)}
            texts = {name: text for name, text in said.items() if isinstance(text, str)}
            return BackendAnswer(texts, requires, checksums)
        if wanted.issuperset(requires) or len(wanted) > len(build) + 20:
            cause = f"it exceeded {execution.limit}" if execution.limit else execution.output
            raise InstallError(f"the build back end failed:\n{last_lines(cause)}", cause)
        wanted.update(requires)


def _is_prose(path: str) -> bool:
    """Whether a back end reads this file only to copy it into the description."""
    return bool(re.fullmatch(r"(?i)(?:readme|licen[sc]e|authors|copying)[\w.-]*", path))
