"""The packages of a repository, and which of them a change's tests belong to."""

import json
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from canonset.lazy import lazy
from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.runners.npm_folders import folders_above
from canonset.runners.npm_script import MANIFEST

_LOCAL = re.compile(r"(?:file|link|portal):(.*)|(\.\.?(?:/.*)?)")
_FROM_AN_INDEX = re.compile(r"npm:|[^:/]*$")
_FIXTURE = re.compile(r"(?:^|/)(?:node_modules|_*fixtures?_*)/")


class NpmPackage(NamedTuple):
    """A folder with a package.json."""

    folder: str  # It is empty for the root, and otherwise ends with a slash.
    fields: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.fields.get("name", ""))

    @property
    def scripts(self) -> dict[str, str]:
        return table(self.fields, "scripts")

    @property
    def required(self) -> dict[str, str]:
        """The packages that its own code needs, apart from optional peers."""
        optional = self.fields.get("peerDependenciesMeta") or ()
        peers = table(self.fields, "peerDependencies")
        peers = {name: versions for name, versions in peers.items() if name not in optional}
        return peers | table(self.fields, "dependencies")

    @property
    def development(self) -> dict[str, str]:
        return table(self.fields, "devDependencies")

    @property
    def declared(self) -> dict[str, str]:
        optional = table(self.fields, "optionalDependencies")
        return optional | self.required | self.development

    def path_of(self, versions: str) -> str | None:
        """Where a dependency such as "file:../a" lies in the tree. Others give None."""
        if not (local := _LOCAL.fullmatch(versions)):
            return None
        return posixpath.normpath(self.folder + (local[1] or local[2] or "."))


@dataclass(frozen=True)
class Workspace:
    """A repository's packages, as seen from some of its tests. It may have just one."""

    files: Tree
    tests: tuple[str, ...]

    @lazy
    def chain(self) -> list[NpmPackage]:
        """The packages whose folders hold all of the tests, from the outermost to the innermost."""
        found = (package_at(self.files, folder) for folder in folders_above(self.tests))
        real = [one for one in found if one.declared or one.scripts or self._patterns(one)]
        return real or [package_at(self.files, "")]

    @property
    def root(self) -> NpmPackage:
        return self.chain[0]

    @lazy
    def members(self) -> list[NpmPackage]:
        """The packages that the root names as its workspaces."""
        patterns = self._patterns(self.root)
        folders = [path[: -len(MANIFEST)] for path in self.files if path.endswith(f"/{MANIFEST}")]
        return [
            package_at(self.files, folder)
            for folder in sorted(folders)
            if folder.startswith(self.root.folder) and not _FIXTURE.search(folder)
            if _is_matched(folder.removeprefix(self.root.folder).rstrip("/"), patterns)
        ]

    @lazy
    def tested(self) -> list[NpmPackage]:
        """The chain, and every member that holds one of the tests."""
        holders = [one for one in self.members if any(t.startswith(one.folder) for t in self.tests)]
        return list({one.folder: one for one in (*self.chain, *holders)}.values())

    @lazy
    def used(self) -> list[NpmPackage]:
        """The tested packages and the members that they need, each after those that it needs."""
        named, ordered, seen = {one.name: one for one in self.members}, [], set()

        def visit(package: NpmPackage) -> None:
            if package.folder not in seen:
                seen.add(package.folder)
                for name in package.declared if package in self.tested else package.required:
                    if name in named:
                        visit(named[name])
                ordered.append(package)

        for package in reversed(self.tested):
            visit(package)
        return ordered

    @lazy
    def declared(self) -> dict[str, str]:
        """What the tested packages declare, and what the other used ones require."""
        tables = [*(one.required for one in self.used), *(one.declared for one in self.tested)]
        return {name: self._listed(name, spec) for one in tables for name, spec in one.items()}

    @lazy
    def paths(self) -> dict[str, str]:
        """Where the dependencies that are named by a path lie in the tree."""
        return {
            name: path
            for package in self.used
            for name, versions in package.declared.items()
            if (path := package.path_of(versions)) and path.split("/")[0] not in ("..", "")
        }

    def is_on_the_index(self, name: str, versions: str) -> bool:
        """Whether the public index is where the project itself gets this package."""
        is_private = f"{name.partition('/')[0]}:registry" in self.npmrc
        is_member = any(one.name == name for one in self.members)
        return bool(_FROM_AN_INDEX.match(versions)) and not (
            is_private or is_member or _LOCAL.fullmatch(versions)
        )

    @lazy
    def npmrc(self) -> dict[str, str]:
        text = text_of(self.files, f"{self.root.folder}.npmrc")
        return dict(re.findall(r"""(?m)^\s*([^\s#;=]+)\s*=\s*["']?([^\s"']*)""", text))

    @lazy
    def pnpm_settings(self) -> dict[str, Any]:
        return self._pnpm_settings(self.root)

    def _pnpm_settings(self, package: NpmPackage) -> dict[str, Any]:
        if not (text := text_of(self.files, f"{package.folder}pnpm-workspace.yaml")):
            return {}
        import yaml

        try:
            settings = yaml.load(text, yaml.BaseLoader)  # A version such as 1.10 must stay text.
        except (yaml.YAMLError, RecursionError):
            return {}
        return settings if isinstance(settings, dict) else {}

    def _patterns(self, package: NpmPackage) -> list[str]:
        listed = package.fields.get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        listed = self._pnpm_settings(package).get("packages") or listed
        listed = listed or _json(self.files, f"{package.folder}lerna.json").get("packages")
        return [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []

    def _listed(self, name: str, versions: str) -> str:
        """The versions themselves, if `versions` refers to one of pnpm's catalogs."""
        if not versions.startswith("catalog:"):
            return versions
        catalog, settings = versions.removeprefix("catalog:") or "default", self.pnpm_settings
        default = table(settings, "catalog") if catalog == "default" else {}
        return (default | table(settings, "catalogs", catalog)).get(name, versions)


def package_at(files: Tree, folder: str) -> NpmPackage:
    return NpmPackage(folder, _json(files, folder + MANIFEST))


def table(document: Any, *keys: str) -> dict[str, str]:
    """The string values of the object under `keys`. It is empty if there is no such object."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    items = document.items() if isinstance(document, dict) else ()
    return {name: value for name, value in items if isinstance(value, str)}


def _json(files: Tree, path: str) -> dict[str, Any]:
    try:
        document = json.loads(text_of(files, path) or "{}")
    except (ValueError, RecursionError):
        return {}  # A project may keep a broken manifest for its tests to read.
    return document if isinstance(document, dict) else {}


def _is_matched(folder: str, patterns: Iterable[str]) -> bool:
    """Whether a list of globs takes the folder. One that begins with "!" leaves it out."""

    def matches(pattern: str) -> bool:
        pattern = posixpath.normpath(pattern.lstrip("!"))
        is_as_deep = "**" in pattern or pattern.count("/") == folder.count("/")
        return is_as_deep and fnmatchcase(folder, pattern)

    matching = list(filter(matches, patterns))
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)
