"""Choosing a Python project's interpreter, packages and set-up, as they were on a given day."""

import contextlib
import re
from datetime import date
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.python.requirements import Declared, declared
from canonset.projects.python.wanted import SETTINGS, parsed, wanted

# The date by which most packages had wheels for each version, some months after its release.
USABLE_FROM = {
    "3.8": date(2020, 2, 1),
    "3.9": date(2021, 2, 1),
    "3.10": date(2022, 3, 1),
    "3.11": date(2023, 3, 1),
    "3.12": date(2024, 3, 1),
    "3.13": date(2025, 3, 1),
    "3.14": date(2026, 3, 1),
}
_DEFAULT = "3.12"  # The version in canonset's own image.
# Older releases of pytest cannot rewrite these Pythons' assertions, or are too old for canonset.
_PYTEST_FLOORS = {"3.6": ">=4", "3.7": ">=4", "3.8": ">=4.6", "3.9": ">=4.6", "3.10": ">=6.2.5"}
_PYTEST_FLOOR = ">=7"  # for any later Python

_ASKS_FOR_METADATA = re.compile(
    rb"importlib[._]metadata|from importlib import .*metadata|pkg_resources|load_setuptools_entry"
)
_IS_BUILT = re.compile(r"setuptools[_-]scm|hatch-vcs|ext[_-]modules|cython|maturin", re.IGNORECASE)


class PythonProject(NamedTuple):
    """What a Python project needs in order to run its tests."""

    pythons: list[str]  # The most likely version comes first.
    requirements: list[str]
    build: list[str]  # The packages that install the project, if its tests need it installed.
    pythonpath: list[str]


def examine(files: Tree, day: date) -> PythonProject:
    found = declared(files)
    pythonpath = _source_folders(files)
    build = parsed(found.build) if _must_be_installed(files, found) else []
    if any(requirement.name == "hatchling" for requirement in build):
        build.append(Requirement("editables"))
    packages = set(map(str, wanted(files, found)))
    return PythonProject(
        _pythons(found.python, day), sorted(packages), [*map(str, build)], pythonpath
    )


def install_command(files: Tree, pins: list[str], version: str) -> str:
    """The command that installs the project in place, for its metadata and entry points."""
    versions = dict(pin.partition("==")[::2] for pin in pins)
    settings = "".join(text_of(files, name) for name in (*SETTINGS, "setup.py"))
    asks_git = re.search(r"setuptools[_-]scm|hatch-vcs|use_scm_version", settings)
    prefix = f"SETUPTOOLS_SCM_PRETEND_VERSION={version or '0.1'} " if asks_git else ""
    old = re.match(r"\d+", versions.get("setuptools", ""))
    if old and int(old[0]) < 64 and "setup.py" in files:  # It has no editable wheels.
        return f"{prefix}python setup.py -q develop --no-deps"
    is_pinned = all(canonicalize_name(r.name) in versions for r in parsed(declared(files).build))
    isolation = "--no-build-isolation " if is_pinned else ""
    return f"{prefix}pip install -q --no-deps {isolation}-e ."


def _pythons(specifier: str, day: date) -> list[str]:
    """The allowed versions: those usable on `day`, newest first, and then the later ones."""
    allowed = list(USABLE_FROM)
    with contextlib.suppress(InvalidSpecifier):
        allowed = [name for name in allowed if f"{name}.99" in SpecifierSet(specifier)] or allowed
    latest = min(day, USABLE_FROM[_DEFAULT])
    existing = [name for name in allowed if USABLE_FROM[name] <= latest]
    return [*reversed(existing), *(name for name in allowed if name not in existing)]


def _source_folders(files: Tree) -> list[str]:
    return [
        folder
        for folder in ("src", "lib", "python")
        if f"{folder}/__init__.py" not in files
        and any(re.fullmatch(rf"{folder}/(?:\w+/){{0,2}}\w+\.py", path) for path in files)
    ]


def _must_be_installed(files: Tree, found: Declared) -> bool:
    building = text_of(files, "pyproject.toml") + text_of(files, "setup.py")
    if not ("setup.py" in files or found.name):
        return False
    sources = (f.data for p, f in files.items() if p.endswith(".py") and not p.startswith("doc"))
    asks = any(map(_ASKS_FOR_METADATA.search, sources))
    return asks or bool(found.entry_points) or bool(_IS_BUILT.search(building))


def with_working_pytest(line: str, python: str) -> str:
    """Keep a requirement of pytest to releases that work on this Python, whatever it pins."""
    requirement = Requirement(line)
    if requirement.name != "pytest":
        return line
    floor = SpecifierSet(_PYTEST_FLOORS.get(".".join(python.split(".")[:2]), _PYTEST_FLOOR))
    releases = (f"{x}.{y}.{z}" for x in range(4, 12) for y in range(9) for z in range(12))
    requirement.specifier &= floor
    return str(requirement) if any(requirement.specifier.filter(releases)) else f"pytest{floor}"
