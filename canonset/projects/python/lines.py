"""Requirements as lines of text, in the standard's form and in that of pip's requirements files."""

import contextlib
import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement

from canonset.model.tree import Tree
from canonset.projects.detector import text_of

UNNAMED = "unnamed"  # It stands for the name of a package that is given only by a path or a URL.

_INCLUDE = re.compile(r"(-r|-c|--requirement|--constraint)[\s=]*(\S+)")
_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*")
_REFERENCE = re.compile(r"(?P<place>[^\s;\[]+)(?P<extras>\[.*?\])?\s*(?:;(?P<marker>.*))?")
_IS_PLACE = re.compile(r"[./{$~]|[\w+.-]*[:/]|[\w.-]+@[\w.-]+:[^/]|\S+\.(?:whl|zip|tar\.\w+)$")
_IS_NAMED = re.compile(r"[\w.-]+\s*(?:\[.*?\])?\s*@\s*(?:[\w+]+:|[./{$])")


class Listing(NamedTuple):
    """What a requirements file holds, with the files that it includes."""

    requirements: list[str]
    constraints: list[str]


def listing(files: Tree, content: str, folder: str = "") -> Listing:
    """Read a requirements file that lies in `folder`, following each `-r` and `-c`."""
    found, seen = Listing([], []), set[tuple[str, bool]]()

    def read(content: str, folder: str, constrains: bool) -> None:
        for raw in re.sub(r"\\\r?\n", " ", content).splitlines():
            line = re.sub(r"(?:^|\s)(?:#|--hash|--config-settings).*", "", raw).strip()
            if included := _INCLUDE.fullmatch(line):
                path = posixpath.normpath(posixpath.join(folder, included[2]))
                is_constraint = constrains or included[1] in ("-c", "--constraint")
                if (path, is_constraint) not in seen:
                    seen.add((path, is_constraint))
                    read(text_of(files, path), posixpath.dirname(path), is_constraint)
            elif requirement := standard(line):
                (found.constraints if constrains else found.requirements).append(requirement)

    read(content, folder, False)
    return found


def standard(line: str) -> str:
    """A line of pip's as a standard requirement, or "" if it is only an option."""
    editable = _EDITABLE.match(line)
    line = line[editable.end() :] if editable else line
    if line.startswith("-"):
        return ""
    is_place = (editable or _IS_PLACE.match(line)) and not _IS_NAMED.match(line)
    if not (is_place and (match := _REFERENCE.fullmatch(line))):
        return line
    egg = re.search(r"[#&]egg=([\w.-]+?)(?:-\d[\w.]*|==[\w.]*)?(?:&|$)", match["place"])
    url = match["place"] if ":" in match["place"] else f"file:{match['place']}"
    marker = f" ; {match['marker']}" if match["marker"] else ""
    return f"{egg[1] if egg else UNNAMED}{match['extras'] or ''} @ {url}{marker}"


def parsed(lines: Iterable[str]) -> list[Requirement]:
    """Parse requirements, skipping invalid ones."""
    requirements = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement, TypeError):
            requirements.append(Requirement(line))
    return requirements


def only_if(marker: Marker | str | None, lines: Iterable[str]) -> list[str]:
    """These requirements, each with this marker added to its own."""
    requirements = parsed(lines)
    for one in requirements if marker else ():
        with contextlib.suppress(InvalidMarker):
            one.marker = Marker(f"({one.marker}) and ({marker})" if one.marker else str(marker))
    return [str(one) for one in requirements]


def is_exact(requirement: Requirement) -> bool:
    return any(one.operator == "==" and "*" not in one.version for one in requirement.specifier)


def git_url(repository: str, revision: str = "", subdirectory: str = "") -> str:
    """The direct reference to a git repository."""
    url = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", repository.removeprefix("git+"))
    url += f"@{revision}" if revision else ""
    return f"git+{url}#subdirectory={subdirectory}" if subdirectory else f"git+{url}"


def url_of(source: dict[str, str]) -> str:
    """The direct reference for one of uv's or Poetry's sources, or "" if it is on an index."""
    if "git" in source:
        revision = source.get("rev") or source.get("tag") or source.get("branch", "")
        return git_url(source["git"], revision, source.get("subdirectory", ""))
    path = source.get("path") or source.get("file")
    return f"file:{path}" if path else source.get("url", "")
