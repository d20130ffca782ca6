"""What one folder's packaging files declare, read without running them."""

import configparser
import contextlib
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.python import poetry, setup_script, tox
from canonset.projects.python.lines import is_exact, listing, only_if, parsed, standard, url_of

PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
RUNTIME = ""  # The name of the group that holds the project's own dependencies.
LISTED = "listed"  # The group for requirements.txt, if the dependencies are declared elsewhere.
TOX_FACTORS = "tox-factors"  # The group of packages that only some of tox's environments have.
UNKNOWN_ENTRY_POINTS = "# Only the build back end knows them.\n"
TEST_GROUP = re.compile(
    r"(?:dev[_-])?(?:unit[_-]?|py|hatch-)?test(?:s|ing)?(?:[_-](?:base|core|common|dev))?|tox"
)
# What the readers raise for a file that is not what its name promises.
UNREADABLE = (
    *(ValueError, TypeError, AttributeError, LookupError, SyntaxError, RecursionError),
    configparser.Error,
)

_OTHER_INDEX = (
    "The project takes {} from an index of its own. Unless PIP_EXTRA_INDEX_URL names that one, "
    "check that the package of that name on your index is the same."
)
_REQUIREMENTS_FILE = re.compile(
    r"(?:(?:tests?|ci|requirements)/)*(?:([\w.-]*)requirements([\w.-]*)|(?<=/)([\w.-]+))\.(?:txt|in)"
)


@dataclass
class Declared:
    """What a project's packaging files say. `groups` holds requirements by extra or group."""

    name: str = ""
    version: str = ""  # Empty if it is not known, as when only git could give it.
    python: str = ""  # A version specifier, such as ">=3.9".
    groups: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    build: list[str] = field(default_factory=lambda: ["setuptools", "wheel"])
    # The text of entry_points.txt. It is only a comment if there are some, but they are unknown.
    entry_points: str = ""
    locked: list[str] = field(default_factory=list)  # Constraints from a lock file.
    lock_file: str = ""
    constraints: list[str] = field(default_factory=list)  # Those that the project states.
    sources: dict[str, str] = field(default_factory=dict)  # The URLs of packages, by name.
    local: list[str] = field(default_factory=list)  # The folders of path dependencies.
    # The packages that are in the tree, or beside it. The index may have a stranger's by that name.
    unpublished: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def read(files: Tree) -> Declared:
    """What the files in the tree's root say. Path dependencies are not followed."""
    found = Declared()
    readers = (_standard_tables, _uv, _poetry, _other_tools, _setup_cfg, _setup_py, _tox, _listings)
    for reader in readers:
        # A file that cannot be parsed is skipped. Running the tests will show what is missing.
        with contextlib.suppress(*UNREADABLE):
            reader(files, found)
    found.build = [str(one) for one in parsed(found.build)]
    found.constraints = [str(one) for one in parsed(found.constraints)]
    return found


def table(files: Tree, *keys: str) -> dict[str, Any]:
    """A table of pyproject.toml. It is empty if it is missing, or the file cannot be parsed."""
    try:
        found = tomllib.loads(text_of(files, "pyproject.toml"))
        for key in keys:
            found = found[key]
        return dict(found)
    except UNREADABLE:
        return {}


def _standard_tables(files: Tree, found: Declared) -> None:
    project = table(files, "project")
    found.name, found.version = str(project.get("name", "")), str(project.get("version", ""))
    found.python = str(project.get("requires-python", ""))
    found.build = list(table(files, "build-system").get("requires", found.build))
    found.groups[RUNTIME] += project.get("dependencies", [])
    for name, requirements in project.get("optional-dependencies", {}).items():
        found.groups[name] += requirements
    groups = table(files, "dependency-groups")
    for name in groups:
        found.groups[name] += _included(groups, name, set())
    scripts = {"console_scripts": project.get("scripts"), "gui_scripts": project.get("gui-scripts")}
    found.entry_points = "".join(
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in (scripts | project.get("entry-points", {})).items()
        if entries
    )


def _included(groups: dict[str, Any], name: str, seen: set[str]) -> Iterator[str]:
    """The requirements of a dependency group, with those of the groups that it includes."""
    seen.add(name)
    for entry in groups[name]:
        if isinstance(entry, str):
            yield standard(entry)
            continue
        wanted = canonicalize_name(entry.get("include-group", ""))
        for other in groups:
            if canonicalize_name(other) == wanted and other not in seen:
                yield from _included(groups, other, seen)


def _uv(files: Tree, found: Declared) -> None:
    uv = table(files, "tool", "uv")
    for name, given in uv.get("sources", {}).items():
        sources = given if isinstance(given, list) else [given]
        for source in sources:
            # A member is found by its name. This path is left only for one that is missing.
            if url := "file:/workspace" if source.get("workspace") else url_of(source):
                found.sources.setdefault(canonicalize_name(name), url)
        if any("index" in one for one in sources):
            found.notes.append(_OTHER_INDEX.format(name))
    found.groups["dev"] += uv.get("dev-dependencies", [])
    overrides = uv.get("override-dependencies", [])
    found.constraints += [*uv.get("constraint-dependencies", []), *overrides]
    overridden = {canonicalize_name(one.name) for one in parsed(overrides)}
    for name, group in found.groups.items() if overridden else ():
        found.groups[name] = []
        for one in parsed(group):
            if canonicalize_name(one.name) in overridden:
                one.specifier = SpecifierSet()
            found.groups[name].append(str(one))


def _poetry(files: Tree, found: Declared) -> None:
    settings = table(files, "tool", "poetry")
    found.name = found.name or str(settings.get("name", ""))
    found.version = found.version or str(settings.get("version", ""))
    if settings.keys() & {"scripts", "plugins"}:
        found.entry_points = found.entry_points or UNKNOWN_ENTRY_POINTS
    main = dict(settings.get("dependencies", {}))
    pythons = poetry.specifier(main.pop("python", ""))
    found.python = found.python or pythons
    groups = [
        (name, one.get("dependencies", {})) for name, one in settings.get("group", {}).items()
    ]
    groups += [(RUNTIME, main), ("dev", settings.get("dev-dependencies", {}))]
    is_standard = bool(found.groups[RUNTIME])  # Then Poetry's table only says where they come from.
    for group, dependencies in groups:
        for name, wanted in dependencies.items():
            lines, key = poetry.requirements(name, wanted), canonicalize_name(name)
            choices = wanted if isinstance(wanted, list) else [wanted]
            if group == RUNTIME and (urls := [one.url for one in parsed(lines) if one.url]):
                found.sources[key] = urls[0]
            options = {key for one in choices if isinstance(one, dict) for key in one if one[key]}
            if "source" in options:
                found.notes.append(_OTHER_INDEX.format(name))
            if "optional" in options:
                extras = settings.get("extras", {}).items()
                owners = [extra for extra, names in extras if key in map(canonicalize_name, names)]
                for extra in owners or ["optional"]:
                    found.groups[extra] += lines
            elif group != RUNTIME or not is_standard:
                found.groups[group] += lines


def _other_tools(files: Tree, found: Declared) -> None:
    for name, lines in table(files, "tool", "pdm", "dev-dependencies").items():
        found.groups[name] += map(standard, lines)
    for name, environment in table(files, "tool", "hatch", "envs").items():
        lines = [*environment.get("dependencies", []), *environment.get("extra-dependencies", [])]
        extras = [*environment.get("features", []), *environment.get("dependency-groups", [])]
        found.groups[name] += [*lines, *_own_extras(extras)]
    flit = table(files, "tool", "flit", "metadata")
    found.name = found.name or str(flit.get("dist-name") or flit.get("module", ""))
    found.python = found.python or str(flit.get("requires-python", ""))
    for name, lines in {
        RUNTIME: flit.get("requires", []),
        **flit.get("requires-extra", {}),
    }.items():
        found.groups[name] += lines


def _own_extras(names: list[str]) -> list[str]:
    return [standard(f".[{name}]") for name in names]


def _setup_cfg(files: Tree, found: Declared) -> None:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text_of(files, "setup.cfg"))
    given: dict[str, Any] = {}
    for section in filter(parser.has_section, ("metadata", "options")):
        given |= parser.items(section)
    for key in ("extras_require", "entry_points"):
        if parser.has_section(f"options.{key}"):
            given[key] = dict(parser.items(f"options.{key}"))
    _setuptools(files, found, given)


def _setup_py(files: Tree, found: Declared) -> None:
    _setuptools(files, found, setup_script.arguments(text_of(files, "setup.py")))


def _setuptools(files: Tree, found: Declared, given: dict[str, Any]) -> None:
    def text(key: str) -> str:
        return value if isinstance(value := given.get(key), str) else ""

    def lines(value: str | list[str] | None) -> list[str]:
        content = value if isinstance(value, str) else "\n".join(value or [])
        return listing(files, re.sub(r"^\s*file:", "-r", content)).requirements

    found.name = found.name or text("name")
    found.python = found.python or text("python_requires")
    if text("version")[:1].isdigit():
        found.version = found.version or text("version")
    if "entry_points" in given:
        found.entry_points = found.entry_points or UNKNOWN_ENTRY_POINTS
    found.groups[RUNTIME] += lines(given.get("install_requires"))
    found.groups["test"] += lines(given.get("tests_require"))
    found.build += lines(given.get("setup_requires"))
    for key, value in (given.get("extras_require") or {}).items():
        extra, _, marker = key.partition(":")
        found.groups[extra] += only_if(marker, lines(value))


def _tox(files: Tree, found: Declared) -> None:
    settings = tox.settings(files)
    found.groups["tox"] += [*settings.requirements, *_own_extras(settings.groups)]
    found.groups[TOX_FACTORS] += settings.occasional
    found.constraints += settings.constraints


def _listings(files: Tree, found: Declared) -> None:
    """Read requirements files. One that pins every package also serves as a lock file."""
    has_own = bool(found.groups[RUNTIME])
    locks: dict[str, list[str]] = {}
    for path in sorted(path for path in files if "requirements" in path):
        if not (match := _REQUIREMENTS_FILE.fullmatch(path)):
            continue
        name = "".join(filter(None, match.groups())).strip("-_.")
        name = name or ("test" if path.startswith("test") else RUNTIME)
        is_main = name in (RUNTIME, "base", "main", "prod", "default")
        if is_main:
            name = LISTED if has_own else RUNTIME
        lines, constraints = listing(files, text_of(files, path), posixpath.dirname(path))
        served = [one for one in parsed(lines) if not one.url]
        is_pinned = bool(served) and all(map(is_exact, served))
        if is_main or TEST_GROUP.fullmatch(name):
            found.constraints += constraints
            if is_pinned:
                locks[path] = [str(one) for one in served]
        # What a tool compiled from a .in file also lists indirect dependencies.
        if not (is_pinned and path.endswith(".txt") and f"{path[:-4]}.in" in files):
            found.groups[name] += lines
    found.lock_file = " and ".join(locks)
    found.locked = [line for lines in locks.values() for line in lines]
