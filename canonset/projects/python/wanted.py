"""Choosing, among all that a Python project declares, the packages that its tests need."""

import re
from collections.abc import Callable

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from canonset.model.tree import Tree
from canonset.projects.changes import is_test
from canonset.projects.detector import text_of
from canonset.projects.python.declaration import LISTED, RUNTIME, TEST_GROUP, TOX_FACTORS, Declared
from canonset.projects.python.layout import PYTEST_SETTINGS
from canonset.projects.python.lines import parsed

_UNUSUAL_GROUP = re.compile(r"min|old|lowest|nightly|upstream|factors|doc|lint|typ")
# Development tools, and plugins that only report or reorder. No test depends on them.
_TOOLS = re.compile(
    r"tox.*|nox|cover(?:age|alls).*|codecov|flake8.*|black|ruff|mypy.*|pyright|pylint|isort|twine"
    r"|poetry|pdm|hatch|flit|uv|pipenv|pip-tools"
    r"|types-.*|sphinx.*|pre-commit.*|build|pip|pytest-(?:cov|xdist|sugar|random.*|runner|html)"
)
# Each plugin, with a pattern for the pytest settings that need it.
_PLUGINS = {
    "pytest-cov": r"--(?:no-)?cov\b",
    "pytest-xdist": r"addopts[^\[]*\[?[^\[]*?(?<![\w-])(?:-n|--numprocesses|--dist)\b",
    "pytest-timeout": r"--timeout\b|(?m:^timeout\s*=)",
    "pytest-asyncio": r"asyncio[_-]mode",
}
# Packages whose module has an unrelated name.
_MODULES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "dnspython": "dns",
    "gitpython": "git",
    "grpcio": "grpc",
    "opencv-python": "cv2",
    "pillow": "pil",
    "pycryptodome": "crypto",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}
_IMPORT = re.compile(rb"""(?m)(?:^\s*(?:import|from) +|importorskip\(["'])(\w+)""")


def wanted(files: Tree, found: Declared) -> list[Requirement]:
    """The project's runtime and test requirements, and any others that its tests import."""
    chosen = parsed(found.groups.get(RUNTIME, []))
    # A name that is given by a URL is never asked of the index as well.
    by_url = {canonicalize_name(one.name) for one in chosen if one.url}
    groups = {
        name: [one for one in parsed(lines) if not one.url] for name, lines in found.groups.items()
    }
    for name, group in groups.items():
        if TEST_GROUP.fullmatch(name):
            chosen += [one for one in group if not _TOOLS.fullmatch(canonicalize_name(one.name))]

    if not found.groups.get(RUNTIME) and groups.get(LISTED):  # Its dependencies may be among these.
        used = _imported(files, lambda path: not re.match(r"docs?/|examples?/|[^/]*$", path))
        chosen += [one for one in groups[LISTED] if used & _modules_of(canonicalize_name(one.name))]
    imported, plugins = _imported(files, is_test), _plugins_in_settings(files)

    def is_needed(name: str) -> bool:
        is_plugin = name.startswith("pytest") and not _TOOLS.fullmatch(name)
        return is_plugin or name in plugins or not imported.isdisjoint(_modules_of(name))

    others = (groups[name] for name in _by_relevance(found) if name != TOX_FACTORS)
    for group in [*others, parsed(plugins)]:
        # One group may give a package several lines, each with its own marker.
        named = {canonicalize_name(one.name) for one in chosen}
        names = {canonicalize_name(one.name) for one in group} - named
        needed = set(filter(is_needed, names))
        chosen += [one for one in group if canonicalize_name(one.name) in needed]
    chosen.append(Requirement("pytest"))
    elsewhere = by_url | found.unpublished
    distinct = dict.fromkeys(chosen)
    return [one for one in distinct if one.url or canonicalize_name(one.name) not in elsewhere]


def package_for(module: str, found: Declared) -> Requirement | None:
    """A package that the project declares, in any group, and that provides this module."""
    names = {module.lower().replace(".", "_"), module.lower().partition(".")[0]}
    declared = (one for name in _by_relevance(found) for one in parsed(found.groups[name]))
    matching = [one for one in declared if names & _modules_of(canonicalize_name(one.name))]
    # Its marker may be the very reason why the module is missing.
    best = min(matching, key=lambda one: (bool(one.url), bool(one.marker)), default=None)
    if best and best.marker and not best.url:
        return Requirement(best.name)
    return best


def _by_relevance(found: Declared) -> list[str]:
    """The names of the groups. Those that try the oldest or the coming versions are last."""
    return sorted(found.groups, key=lambda name: bool(_UNUSUAL_GROUP.search(name)))


def _imported(files: Tree, is_included: Callable[[str], bool]) -> set[str]:
    return {
        name.decode().lower()
        for path, file in files.items()
        if path.endswith(".py") and is_included(path)
        for name in _IMPORT.findall(file.data)
    }


def _plugins_in_settings(files: Tree) -> list[str]:
    settings = "\n".join(text_of(files, name) for name in PYTEST_SETTINGS)
    settings = re.sub(r"(?ms)^\[(?:testenv|tool\.(?:tox|hatch)).*?(?=^\[|\Z)", "", settings)
    return [name for name, pattern in _PLUGINS.items() if re.search(pattern, settings)]


def _modules_of(package: str) -> set[str]:
    """The names under which a package is likely to be imported."""
    name = package.removesuffix("-binary").replace("-", "_")
    without_py = re.sub(r"^(?:python_|py)|_?py(?:thon)?$", "", name)
    return {name, without_py, _MODULES.get(package, "")}
