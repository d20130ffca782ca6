"""What tox installs before it runs a project's tests."""

import configparser
import re
import tomllib
from typing import Any, NamedTuple

from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.python.lines import UNNAMED, listing, only_if, parsed

_CONDITIONAL = re.compile(r"([\w!{},.\s-]+):\s+(.*)")
_ROOT = re.compile(r"\{(?:toxinidir|tox_root)\}")


class ToxSettings(NamedTuple):
    """The settings that all of tox's test environments start from."""

    requirements: list[str]
    constraints: list[str]
    groups: list[str]  # The names of extras and dependency groups.
    occasional: list[str]  # The packages that only some of its environments have.


def settings(files: Tree) -> ToxSettings:
    table = _base_environment(files)
    always, sometimes = _by_factors(table.get("deps", []))
    found = listing(files, "\n".join(map(_expanded, always)))
    occasional = []
    for factors, line in sometimes:
        lines = listing(files, _expanded(line)).requirements
        lines = [str(one) for one in parsed(lines) if one.name != UNNAMED]
        if marker := _python_marker(factors):
            occasional += only_if(marker, lines)
        else:  # Each such line tries one version among several, so none of them is the project's.
            occasional += [str(one) if one.url else one.name for one in parsed(lines)]
    groups, _ = _by_factors([*table.get("extras", []), *table.get("dependency_groups", [])])
    return ToxSettings(*found, re.findall(r"[\w.-]+", " ".join(groups)), occasional)


def _expanded(line: str) -> str:
    """The line with its paths filled in, or "" if it needs something else that only tox knows."""
    line = _ROOT.sub(".", line).replace("{/}", "/")
    return "" if "{" in line else line


def _base_environment(files: Tree) -> dict[str, Any]:
    document = tomllib.loads(text_of(files, "tox.toml"))
    document = document or tomllib.loads(text_of(files, "pyproject.toml")).get("tool", {}).get(
        "tox", {}
    )
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes="#")
    parser.read_string(text_of(files, "tox.ini") or document.get("legacy_tox_ini", ""))
    if not parser.has_section("testenv"):
        return dict(document.get("env_run_base", {}))

    def substituted(text: str) -> list[str]:
        return re.sub(
            r"\{\[(.+?)\](\w+)\}", lambda match: parser.get(*match.groups(), fallback=""), text
        ).splitlines()

    return {key: substituted(value) for key, value in parser.items("testenv")}


def _by_factors(lines: list[Any]) -> tuple[list[str], list[tuple[str, str]]]:
    """The lines that a plain environment has, and the others with their conditions."""
    always, sometimes = [], []
    for line in (line.strip() for line in lines if isinstance(line, str)):
        if not (match := _CONDITIONAL.fullmatch(line)):
            always.append(line)
        elif re.fullmatch(r"![\w.]+(?:-![\w.]+)*", match[1]):
            always.append(match[2])
        else:
            sometimes.append((match[1], match[2]))
    return always, sometimes


def _python_marker(factors: str) -> str:
    """The marker for a condition that names only Pythons, such as "py38,py39"."""
    if not re.fullmatch(r"(?:py\{?)?[\d,]+\}?(?:,\s*py\d+)*", factors):
        return ""
    versions = re.findall(r"(\d)(\d+)", factors)
    return " or ".join(f"python_version == '{major}.{minor}'" for major, minor in versions)
