"""Choosing the version of Python for a project, and a release of pytest that works on it."""

import contextlib
import re
from datetime import date

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from canonset.environments.base import IMAGE_PYTHON, Requirements
from canonset.errors import MachineError
from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.python.declaration import PACKAGING
from canonset.runtime import Runtime
from canonset.toolchains.python import Python

# The date by which most packages had wheels for each version, some months after its release.
_USABLE_FROM = {
    "3.6": date(2017, 4, 1),
    "3.7": date(2018, 12, 1),
    "3.8": date(2020, 2, 1),
    "3.9": date(2021, 2, 1),
    "3.10": date(2022, 3, 1),
    "3.11": date(2023, 3, 1),
    "3.12": date(2024, 3, 1),
    "3.13": date(2025, 3, 1),
    "3.14": date(2026, 3, 1),
}
_OLDEST_WARM = 8
_MOST_BEHIND = 2  # Classifiers that lag further behind the commit were probably just forgotten.
# Older releases of pytest cannot rewrite these Pythons' assertions, or are too old for canonset.
_PYTEST_FLOORS = {6: ">=4", 7: ">=4", 8: ">=4.6", 9: ">=4.6", 10: ">=6.2.5"}
_PYTEST_FLOOR = ">=7"  # for any later Python


def minor(python: str) -> int:
    """The 11 of "3.11.7"."""
    return int(python.split(".")[1])


def usable_from(python: str) -> date:
    return _USABLE_FROM.get(f"3.{minor(python)}", date.min)


def ranked(files: Tree, specifier: str, day: date, prefers_warm: bool) -> list[str]:
    """The versions that `specifier` allows, with the one that best suits `day` first.

    With `prefers_warm`, a project from the days of 3.6 or 3.7 gets 3.8, whose runs start faster.
    """
    allowed = list(_USABLE_FROM)
    with contextlib.suppress(InvalidSpecifier):
        admits = SpecifierSet(specifier).contains
        allowed = [name for name in allowed if admits(f"{name}.99") or admits(name)] or allowed
    current = max((minor(name) for name, since in _USABLE_FROM.items() if since <= day), default=6)
    best = min(current, minor(IMAGE_PYTHON))
    packaging = "".join(text_of(files, one) for one in PACKAGING)
    if listed := [int(one) for one in re.findall(r"Python :: 3\.(\d+)", packaging)]:
        best = min(best, max(*listed, best - _MOST_BEHIND, _OLDEST_WARM))
    if prefers_warm:
        best = max(best, _OLDEST_WARM)

    def distance(name: str) -> tuple[bool, bool, int]:
        version = minor(name)
        return version < _OLDEST_WARM <= best, version > best, abs(version - best)

    return sorted(allowed, key=distance)


def first_available(pythons: list[str], runtime: Runtime) -> str:
    """Raises the first version's MachineError if the sandbox can have none of them."""
    failures = []
    for name in pythons:
        try:
            runtime.prepare(Requirements(Python(), name))
            return name
        except MachineError as error:
            failures.append(error)
    raise failures[0]


def is_available(runtime: Runtime, python: str) -> bool:
    try:
        return bool(first_available([python], runtime))
    except MachineError:
        return False


def with_working_pytest(line: str, python: str) -> str:
    """Keep a requirement of pytest to releases that work on this Python, whatever it pins."""
    requirement = Requirement(line)
    if requirement.name != "pytest":
        return line
    floor = _pytest_floor(python)
    requirement.specifier &= floor
    return str(requirement) if has_pytest(str(requirement.specifier), python) else f"pytest{floor}"


def has_pytest(specifier: str, python: str) -> bool:
    """Whether the specifier allows a release of pytest that works on this Python."""
    releases = (f"{x}.{y}.{z}" for x in range(4, 12) for y in range(9) for z in range(12))
    return any((_pytest_floor(python) & specifier).filter(releases))


def _pytest_floor(python: str) -> SpecifierSet:
    return SpecifierSet(_PYTEST_FLOORS.get(minor(python), _PYTEST_FLOOR))
