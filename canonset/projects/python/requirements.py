"""The requirements that a Python project declares, read from its files without running them."""

import ast
import configparser
import contextlib
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from canonset.model.tree import Tree
from canonset.projects.detector import text_of

RUNTIME = ""  # The name of the group that holds the project's own dependencies.
UNKNOWN_ENTRY_POINTS = "# Only the build back end knows them.\n"

_REQUIREMENTS_FILE = re.compile(
    r"(?:(?:tests?|ci|requirements)/)*(?:([\w.-]*)requirements([\w.-]*)|(?<=/)([\w.-]+))\.(?:txt|in)"
)


@dataclass
class Declared:
    """What a project's packaging files say. `groups` holds requirements by extra or group."""

    name: str = ""
    version: str = ""  # Empty if only the project's git history gives it.
    python: str = ""  # A version specifier, such as ">=3.9".
    groups: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    build: list[str] = field(default_factory=lambda: ["setuptools", "wheel"])
    # The text of entry_points.txt. It is only a comment if there are some, but they are unknown.
    entry_points: str = ""
    locked: list[str] = field(default_factory=list)  # Constraints from a lock file.
    constraints: list[str] = field(default_factory=list)  # Those that the project states.
    local: list[str] = field(default_factory=list)  # The folders of path dependencies.
    notes: list[str] = field(default_factory=list)


def declared(files: Tree) -> Declared:
    found = Declared()
    for read in (_pyproject, _setup_cfg, _setup_py, _tox, _requirements_files):
        # A file that cannot be parsed is skipped. Running the tests will show what is missing.
        with contextlib.suppress(
            ValueError, TypeError, AttributeError, SyntaxError, RecursionError, configparser.Error
        ):
            read(files, found)
    return found


def _pyproject(files: Tree, found: Declared) -> None:
    document = tomllib.loads(text_of(files, "pyproject.toml"))
    project, tools = document.get("project", {}), document.get("tool", {})
    poetry = tools.get("poetry", {})
    found.name = project.get("name") or poetry.get("name", "")
    found.python = project.get("requires-python", "")
    found.build = document.get("build-system", {}).get("requires", found.build)
    keys = {"scripts", "entry-points", "plugins"}
    if keys & {*project, *poetry}:
        found.entry_points = UNKNOWN_ENTRY_POINTS

    found.groups[RUNTIME] += project.get("dependencies", [])
    found.groups[RUNTIME] += tools.get("flit", {}).get("metadata", {}).get("requires", [])
    groups = document.get("dependency-groups", {})
    for name in groups:
        found.groups[name] += _included(groups, name, set())
    for name, requirements in (
        *project.get("optional-dependencies", {}).items(),
        *tools.get("pdm", {}).get("dev-dependencies", {}).items(),
        ("dev", tools.get("uv", {}).get("dev-dependencies", [])),
    ):
        found.groups[name] += requirements
    for name, environment in tools.get("hatch", {}).get("envs", {}).items():
        found.groups[name] += environment.get("dependencies", [])
        found.groups[name] += environment.get("extra-dependencies", [])
    tables = {name: one.get("dependencies", {}) for name, one in poetry.get("group", {}).items()}
    tables[RUNTIME] = poetry.get("dependencies", {})
    tables["develop"] = poetry.get("dev-dependencies", {})
    for group, table in tables.items():
        for name, wanted in table.items():
            is_optional = isinstance(wanted, dict) and wanted.get("optional")
            if name == "python":
                found.python = found.python or _from_poetry(wanted)
            else:
                requirement = name + _from_poetry(wanted)
                found.groups["optional" if is_optional else group].append(requirement)


def _included(groups: dict[str, Any], name: str, seen: set[str]) -> Iterator[str]:
    """The requirements of a dependency group, with those of the groups that it includes."""
    seen.add(name)
    for entry in groups.get(name, []):
        if isinstance(entry, str):
            yield entry
        elif (other := entry.get("include-group")) not in seen:
            yield from _included(groups, other, seen)


def _from_poetry(wanted: Any) -> str:
    """Translate a Poetry version constraint into a standard specifier."""
    version = wanted.get("version", "") if isinstance(wanted, dict) else wanted
    if not isinstance(version, str) or "|" in version or version in ("", "*"):
        return ""
    if match := re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)", version):
        parts = [int(part) for part in match[2].split(".")]
        first = next((at for at, part in enumerate(parts) if part), len(parts) - 1)
        at = first if match[1] == "^" else min(1, len(parts) - 1)
        return f">={match[2]},<{'.'.join(map(str, [*parts[:at], parts[at] + 1]))}"
    return f"=={version}" if version[0].isdigit() else version.replace("^", ">=")


def _ini(files: Tree, path: str) -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text_of(files, path))
    return parser


def _setup_cfg(files: Tree, found: Declared) -> None:
    parser = _ini(files, "setup.cfg")
    found.name = found.name or parser.get("metadata", "name", fallback="")
    found.python = found.python or parser.get("options", "python_requires", fallback="")
    if parser.has_section("options.entry_points"):
        found.entry_points = UNKNOWN_ENTRY_POINTS
    for key, group in (("install_requires", RUNTIME), ("tests_require", "test")):
        found.groups[group] += _lines(files, parser.get("options", key, fallback=""))
    found.build += _lines(files, parser.get("options", "setup_requires", fallback=""))
    if parser.has_section("options.extras_require"):
        for name, lines in parser.items("options.extras_require"):
            found.groups[name] += _lines(files, lines)


def _setup_py(files: Tree, found: Declared) -> None:
    """Read only literal values, and variables that were assigned one."""
    nodes = list(ast.walk(ast.parse(text_of(files, "setup.py"))))
    given = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }

    def strings(node: ast.AST | None, depth: int = 0) -> list[str]:
        match node:
            case ast.Constant(value=str(value)):
                return _lines(files, value)
            case ast.Name(id=name) if depth < 9:
                return strings(given.get(name), depth + 1)
            case ast.List() | ast.Tuple() | ast.BinOp() | ast.Starred():
                return [one for part in ast.iter_child_nodes(node) for one in strings(part, depth)]
        return []

    named = {node.arg: node.value for node in nodes if isinstance(node, ast.keyword)}
    found.name = found.name or "".join(strings(named.get("name"))[:1])
    found.python = found.python or "".join(strings(named.get("python_requires"))[:1])
    if "entry_points" in named:
        found.entry_points = UNKNOWN_ENTRY_POINTS
    found.groups[RUNTIME] += strings(named.get("install_requires"))
    found.groups["test"] += strings(named.get("tests_require"))
    found.build += strings(named.get("setup_requires"))
    extras = named.get("extras_require")
    extras = given.get(extras.id) if isinstance(extras, ast.Name) else extras
    if isinstance(extras, ast.Dict):
        for key, value in zip(extras.keys, extras.values, strict=True):
            found.groups["".join(strings(key)) or "other"] += strings(value)


def _tox(files: Tree, found: Declared) -> None:
    lines = _ini(files, "tox.ini").get("testenv", "deps", fallback="").replace("{toxinidir}/", "")
    found.groups["tox"] += _lines(files, lines)


def _requirements_files(files: Tree, found: Declared) -> None:
    has_own = bool(found.groups[RUNTIME])
    for path in files:
        if "requirements" in path and (match := _REQUIREMENTS_FILE.fullmatch(path)):
            name = "".join(filter(None, match.groups())).strip("-_.")
            name = name or ("test" if path.startswith("test") else RUNTIME)
            if name in (RUNTIME, "base", "main", "prod"):
                name = "listed" if has_own else RUNTIME
            found.groups[name] += _lines(files, text_of(files, path), posixpath.dirname(path))


def _lines(files: Tree, content: str, folder: str = "", depth: int = 0) -> list[str]:
    """The requirements in a requirements file, following each `-r`."""
    requirements = []
    for raw in content.replace("\\\n", " ").splitlines():
        line = re.sub(r"(?:^|\s)(?:#|--hash).*", "", raw).strip()
        if (other := re.fullmatch(r"(?:-r|--requirement)[\s=]*(\S+)", line)) and depth < 9:
            path = posixpath.normpath(posixpath.join(folder, other[1]))
            requirements += _lines(files, text_of(files, path), posixpath.dirname(path), depth + 1)
        elif line and not line.startswith("-"):
            requirements.append(line)
    return requirements
