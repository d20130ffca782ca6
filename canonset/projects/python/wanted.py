"""Choosing, among all that a Python project declares, the packages that its tests need."""

import contextlib
import re
from collections.abc import Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from canonset.model.tree import Tree
from canonset.projects.changes import is_test
from canonset.projects.detector import text_of
from canonset.projects.python.requirements import RUNTIME, Declared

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
SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml")
# Packages whose module has an unrelated name.
_MODULES = {"attrs": "attr", "pillow": "pil", "beautifulsoup4": "bs4", "scikit-learn": "sklearn"}
_IMPORT = re.compile(rb"""(?m)(?:^\s*(?:import|from) +|importorskip\(["'])(\w+)""")


def wanted(files: Tree, found: Declared) -> list[Requirement]:
    """The project's runtime and test requirements, and any others that its tests import."""
    groups = {name: parsed(group) for name, group in found.groups.items()}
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

    settings = "\n".join(text_of(files, name) for name in SETTINGS)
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
    chosen.append(Requirement("pytest"))
    return [one for one in chosen if canonicalize_name(one.name) != own]


def _modules_of(package: str) -> set[str]:
    """The names under which a package is likely to be imported."""
    name = package.replace("-", "_")
    without_py = re.sub(r"^(?:python_|py)|_?py(?:thon)?$", "", name)
    return {name, without_py, _MODULES.get(package, "")}


def package_for(module: str, found: Declared) -> Requirement | None:
    """A package that the project declares, in any group, and that provides this module."""
    top = module.partition(".")[0].lower()
    declared = (one for group in found.groups.values() for one in parsed(group))
    return next((one for one in declared if top in _modules_of(canonicalize_name(one.name))), None)


def parsed(lines: Iterable[str]) -> list[Requirement]:
    """Parse requirements, skipping invalid ones and those given by URL."""
    requirements = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement, TypeError):
            requirements.append(Requirement(line))
    return [one for one in requirements if not one.url]
