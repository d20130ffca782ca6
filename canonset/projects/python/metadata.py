"""What a Python project declares, as its own build back end and its lock file tell it.

Pass the answer to `wanted.wanted` to choose packages, and then to `pins.pinned`, which applies the
lock file and the constraints.
"""

import copy
import re
from collections import defaultdict
from datetime import date
from importlib.metadata import Distribution
from typing import NoReturn

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from canonset.errors import InstallError
from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.python import backend, declaration, locks
from canonset.projects.python.declaration import LISTED, RUNTIME, Declared
from canonset.projects.python.lines import parsed
from canonset.projects.python.requirements import declared
from canonset.runtime import Runtime

_NEEDED = {"dependencies", "optional-dependencies", "entry-points", "scripts", "gui-scripts"}
# With these, the back end could not tell the version, or would be slow to.
_NO_QUICK_VERSION = re.compile(
    r"(?i)scm|vcs|version(?:eer|ing)|meson|maturin|scikit.build|cython|numpy|torch|cmake"
)
_EXTRA = re.compile(r'extra == "([^"]+)"')


class _Answered(Distribution):
    """A back end's metadata, in the form in which the standard library parses it."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: object) -> NoReturn:
        raise FileNotFoundError(path)


def ask(files: Tree, python: str, day: date, version: str, runtime: Runtime) -> Declared:
    """What the project declares. `version` stands in for one that only git could give."""

    def read(files: Tree) -> Declared:
        found = declaration.read(files)
        if _is_computed(files, found):
            try:
                _adopt(backend.answer(files, found.build, python, day, runtime), found)
            except InstallError as error:
                cause = str(error).strip().splitlines()[-1].strip()
                found.notes.append(
                    f"The build back end gave no metadata, so its files were only read: {cause}"
                )
        return found

    found = declared(files, read)
    found.version = found.version or version
    if lock := locks.find(files, python, runtime):
        _apply(lock, found)
    if found.name and not _has_code_on_the_path(files):
        # Nothing would shadow a copy from the index, so the tests would run that. No version is
        # below zero, so whatever depends on the project fails to resolve.
        found.constraints.append(f"{found.name}<0")
    return found


def _is_computed(files: Tree, found: Declared) -> bool:
    """Whether some of the metadata that matters is known only to the back end."""
    if project := declaration.table(files, "project"):
        dynamic = set(map(str, project.get("dynamic", [])))
        settings = f"{found.build} {declaration.table(files, 'tool', 'pdm', 'version')}"
        lacks_version = "version" in dynamic and not _NO_QUICK_VERSION.search(settings)
        return lacks_version or bool(dynamic & _NEEDED)
    if declaration.table(files, "tool", "poetry").get("package-mode") is False:
        return False
    return bool(found.name or text_of(files, "setup.py"))


def _adopt(answer: backend.BackendAnswer, found: Declared) -> None:
    """Put the back end's word in the place of what was read."""
    distribution = _Answered(answer.texts)
    metadata = distribution.metadata.json
    name, version = str(metadata.get("name", "")), str(metadata.get("version", ""))
    found.name = found.name if name in ("", "UNKNOWN") else name
    is_real = version not in (backend.PRETENDED_VERSION, "0.0.0") and "unknown" not in version
    found.version = version if is_real else ""
    found.python = str(metadata.get("requires_python", ""))
    entry_points = answer.texts.get("entry_points.txt", "")
    found.entry_points = entry_points if entry_points.strip() else ""
    found.build += [line for line in answer.requires if line not in found.build]

    said = defaultdict[str, list[str]](list)
    for one in parsed(distribution.requires or []):
        for extra in _EXTRA.findall(str(one.marker)) or [RUNTIME]:
            said[extra].append(str(_within(extra, one)))
    # An application may name its dependencies only in requirements.txt. A library lists there what
    # its developers use.
    is_for_development = any(one.name == "pytest" for one in parsed(found.groups[RUNTIME]))
    if not (said[RUNTIME] or found.groups[LISTED] or is_for_development):
        del said[RUNTIME]
    for extra, lines in said.items():
        # A dependency group or a requirements file may have the same name as an extra.
        same = (
            name for name in found.groups if canonicalize_name(name) == canonicalize_name(extra)
        )
        group, names = next(same, extra), {canonicalize_name(one.name) for one in parsed(lines)}
        others = [
            one for one in parsed(found.groups[group]) if canonicalize_name(one.name) not in names
        ]
        found.groups[group] = lines
        found.groups[LISTED if extra == RUNTIME else group] += map(str, others)


def _within(extra: str, requirement: Requirement) -> Requirement:
    """The requirement as it stands in one extra, with the rest of its marker."""
    if extra == RUNTIME:
        return requirement
    always, never = 'python_version >= "0"', 'python_version < "0"'
    marker = _EXTRA.sub(lambda m: always if m[1] == extra else never, str(requirement.marker))
    marker = marker.removesuffix(f" and {always}")
    requirement = copy.copy(requirement)
    is_plain = set(marker.split(" or ")) <= {always, never}
    requirement.marker = None if is_plain else Marker(marker)
    return requirement


def _apply(lock: locks.Lock, found: Declared) -> None:
    """Take the lock's versions as constraints, and its commits for what is given by a URL."""
    entries = parsed(lock.lines)
    found.lock_file, found.locked = lock.path, [str(one) for one in entries if not one.url]
    urls = {canonicalize_name(one.name): one.url for one in entries if one.url}
    for name, group in found.groups.items():
        requirements = parsed(group)
        for one in requirements:
            one.url = one.url and urls.get(canonicalize_name(one.name), one.url)
        found.groups[name] = [str(one) for one in requirements]


def _has_code_on_the_path(files: Tree) -> bool:
    """Whether a module or package lies where tests import from: the root, src/, lib/ or python/."""
    code = re.compile(r"(?:(?:src|lib|python)/(?:\w+/)*|\w+/(?:\w+/)?(?=__init__))?\w+\.py")
    other = re.compile(r"(?:tests?|testing|docs?|setup|conftest|noxfile|examples?|scripts)\b")
    return any(code.fullmatch(path) and not other.match(path) for path in files)
