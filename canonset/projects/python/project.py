"""Choosing a Python project's interpreter, packages and set-up, as they were on a given day."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from canonset.model.tree import Tree
from canonset.projects.changes import is_test
from canonset.projects.detector import text_of
from canonset.projects.python.requirements import RUNTIME, Declared, declared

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

_TEST_GROUP = re.compile(r"(?:unit[_-]?)?test(?:s|ing)?(?:[_-](?:min|base|core|common))?|tox")
# Development tools, and plugins that only report or reorder. No test depends on them.
_TOOLS = re.compile(
    r"tox.*|nox|cover(?:age|alls).*|codecov|flake8.*|black|ruff|mypy.*|pyright|pylint|isort|twine"
    r"|types-.*|sphinx.*|pre-commit.*|build|pip|pytest-(?:cov|xdist|sugar|random.*|runner|html)"
)
# Each plugin, with a pattern for the pytest settings that need it.
_PLUGINS = {
    "pytest-cov": r"--(?:no-)?cov\b",
    "pytest-xdist": r"addopts[^\[]*\[?[^\[]*?(?<![\w-])(?:-n|--numprocesses|--dist)\b",
    "pytest-timeout": r"--timeout\b|(?m:^timeout\s*=)",
    "pytest-asyncio": r"asyncio[_-]mode",
}
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml")
# Packages whose module has an unrelated name.
_MODULES = {"attrs": "attr", "pillow": "pil", "beautifulsoup4": "bs4", "scikit-learn": "sklearn"}
_IMPORT = re.compile(rb"""(?m)(?:^\s*(?:import|from) +|importorskip\(["'])(\w+)""")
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
    build = _parsed(found.build) if _must_be_installed(files, found) else []
    if any(requirement.name == "hatchling" for requirement in build):
        build.append(Requirement("editables"))
    wanted = set(map(str, _wanted(files, found)))
    return PythonProject(
        _pythons(found.python, day), sorted(wanted), [*map(str, build)], pythonpath
    )


def install_command(files: Tree, pins: list[str], version: str) -> str:
    """The command that installs the project in place, for its metadata and entry points."""
    versions = dict(pin.partition("==")[::2] for pin in pins)
    settings = "".join(text_of(files, name) for name in (*_SETTINGS, "setup.py"))
    asks_git = re.search(r"setuptools[_-]scm|hatch-vcs|use_scm_version", settings)
    prefix = f"SETUPTOOLS_SCM_PRETEND_VERSION={version or '0.1'} " if asks_git else ""
    old = re.match(r"\d+", versions.get("setuptools", ""))
    if old and int(old[0]) < 64 and "setup.py" in files:  # It has no editable wheels.
        return f"{prefix}python setup.py -q develop --no-deps"
    is_pinned = all(canonicalize_name(r.name) in versions for r in _parsed(declared(files).build))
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
    return asks or found.has_entry_points or bool(_IS_BUILT.search(building))


def _wanted(files: Tree, found: Declared) -> Iterator[Requirement]:
    """The project's runtime and test requirements, and any others that its tests import."""
    groups = {name: _parsed(group) for name, group in found.groups.items()}
    own = canonicalize_name(found.name)
    imported = {
        name.decode().lower()
        for path, file in files.items()
        if path.endswith(".py") and is_test(path)
        for name in _IMPORT.findall(file.data)
    }
    chosen = list(groups.get(RUNTIME, []))
    for name, group in groups.items():
        if _TEST_GROUP.fullmatch(name):
            chosen += [one for one in group if not _TOOLS.fullmatch(canonicalize_name(one.name))]
    for extra in {e for one in chosen if canonicalize_name(one.name) == own for e in one.extras}:
        chosen += groups.get(extra, [])

    settings = "\n".join(text_of(files, name) for name in _SETTINGS)
    settings = re.sub(r"(?ms)^\[(?:testenv|tool\.(?:tox|hatch)).*?(?=^\[|\Z)", "", settings)
    plugins = [name for name, pattern in _PLUGINS.items() if re.search(pattern, settings)]
    named = {canonicalize_name(one.name) for one in chosen}
    for one in (*(one for group in groups.values() for one in group), *map(Requirement, plugins)):
        name = canonicalize_name(one.name)
        is_plugin = name.startswith("pytest") and not _TOOLS.fullmatch(name)
        is_imported = not imported.isdisjoint(_modules_of(name))
        if name not in named and (is_plugin or is_imported or name in plugins):
            named.add(name)
            chosen.append(one)
    yield from (one for one in chosen if canonicalize_name(one.name) != own)
    if own != "pytest":
        yield Requirement("pytest")


def _modules_of(package: str) -> set[str]:
    """The names under which a package is likely to be imported."""
    name = package.replace("-", "_")
    without_py = re.sub(r"^(?:python_|py)|_?py(?:thon)?$", "", name)
    return {name, without_py, _MODULES.get(package, "")}


def with_working_pytest(line: str, python: str) -> str:
    """Keep a requirement of pytest to releases that work on this Python, whatever it pins."""
    requirement = Requirement(line)
    if requirement.name != "pytest":
        return line
    floor = SpecifierSet(_PYTEST_FLOORS.get(".".join(python.split(".")[:2]), _PYTEST_FLOOR))
    releases = (f"{x}.{y}.{z}" for x in range(4, 12) for y in range(9) for z in range(12))
    requirement.specifier &= floor
    return str(requirement) if any(requirement.specifier.filter(releases)) else f"pytest{floor}"


def _parsed(lines: Iterable[str]) -> list[Requirement]:
    """Parse requirements, skipping invalid ones and those given by URL."""
    requirements = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement, TypeError):
            requirements.append(Requirement(line))
    return [one for one in requirements if not one.url]
