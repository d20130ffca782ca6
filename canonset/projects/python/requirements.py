"""All the requirements of a Python project, including those of the packages in its own tree."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from canonset.guest import layout
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.projects.python import declaration
from canonset.projects.python.declaration import PACKAGING, RUNTIME, TEST_GROUP, Declared
from canonset.projects.python.lines import UNNAMED, only_if, parsed

# The ways in which back ends, Hatch and PDM write the project's folder in a URL.
_PROJECT_FOLDER = re.compile(rf"^(?:/*\$\{{PROJECT_ROOT\}}|\{{root:\w+\}}|/*{layout.TREE})(?=/|$)")
_ONLY_THE_FOLDER = "*"  # No group has this name, so it marks a folder as seen but no group of it.
_DEVELOPMENT_GROUP = re.compile(f"dev|{TEST_GROUP.pattern}")
_UNRELATED_GROUP = re.compile(r"doc|lint|example|bench")


def declared(files: Tree, read: Callable[[Tree], Declared] = declaration.read) -> Declared:
    """What the project declares. `read` is given each package's files, and by default runs nothing.

    In the answer, a reference to a package in the tree is replaced by what that package requires.
    """
    return _Workspace(files, read).flattened()


class _Workspace:
    """The packages in one tree, each known by its folder. The root's folder is ""."""

    def __init__(self, files: Tree, read: Callable[[Tree], Declared]) -> None:
        self._files, self._read = files, read
        self._root = read(files)
        self._packages = {"": self._root}
        self._members = list(self._uv_members())
        self._folders = {
            canonicalize_name(declaration.read(tree.subtree(files, folder)).name): folder
            for folder in self._members
        }
        self._folders[canonicalize_name(self._root.name)] = ""
        self._left_out: dict[str, str] = {}

    def flattened(self) -> Declared:
        root = self._root
        if not (root.name and root.groups[RUNTIME]):  # Such a root only gathers its members.
            root.groups[RUNTIME] += [f"{UNNAMED} @ file:{folder}" for folder in self._members]
        # A path in one group makes that name a local one in every group, so paths are found first.
        for name in list(root.groups):
            list(self._group("", name, set()))
        groups = {}
        for name in list(root.groups):
            seen: set[tuple[str, str]] = set()
            groups[name] = list(dict.fromkeys(self._group("", name, seen)))
            if not _UNRELATED_GROUP.search(name):
                root.local += sorted({folder for folder, _ in seen} - {"", *root.local})
        for folder in root.local:  # Its tests may be the ones to run, and may import these.
            for name in filter(_DEVELOPMENT_GROUP.fullmatch, list(self._packages[folder].groups)):
                groups[f"{folder}: {name}"] = list(self._group(folder, name, set()))
        root.groups.update(groups)
        root.unpublished = {*self._folders, *self._left_out} - {"", UNNAMED}
        root.notes += self._left_out.values()
        for folder in root.local:
            root.notes += self._packages[folder].notes
        tested = (line for name in groups if TEST_GROUP.fullmatch(name) for line in groups[name])
        needed = {one.name for one in parsed(groups.get(RUNTIME, []))}
        for name in sorted({one.name for one in parsed(tested) if one.url} - needed):
            root.notes.append(f"{name} is left out: it is for development, and is given by a URL.")
        return root

    def _uv_members(self) -> Iterator[str]:
        settings = declaration.table(self._files, "tool", "uv", "workspace")

        def is_listed(folder: str, key: str) -> bool:
            patterns = (posixpath.normpath(str(one)) for one in settings.get(key) or [])
            return any(
                fnmatch.fnmatchcase(folder, one)
                and ("**" in one or folder.count("/") == one.count("/"))
                for one in patterns
            )

        for path in sorted(self._files) if settings else ():
            folder = path.removesuffix("/pyproject.toml")
            if folder != path and is_listed(folder, "members") and not is_listed(folder, "exclude"):
                yield folder

    def _group(self, folder: str, name: str, seen: set[tuple[str, str]]) -> Iterator[str]:
        """The requirements of one group of one package. `seen` collects the groups on the way."""
        key = canonicalize_name(name)
        if (folder, key) in seen:
            return
        seen.add((folder, key))
        if folder not in self._packages:
            package = self._packages[folder] = self._read(tree.subtree(self._files, folder))
            self._folders.setdefault(canonicalize_name(package.name), folder)
        groups = self._packages[folder].groups
        lines = [line for one in groups if canonicalize_name(one) == key for line in groups[one]]
        for one in parsed(lines):
            target = self._place(one, folder)
            if isinstance(target, Requirement):
                yield str(target)
            elif target is not None:
                for extra in ([RUNTIME] if target else []) + sorted(one.extras):
                    # A group that is reached under a marker may be reached again without it.
                    within = set(seen) if one.marker else seen
                    yield from only_if(one.marker, self._group(target, extra, within))
                    seen |= {(other, _ONLY_THE_FOLDER) for other, _ in within}

    def _place(self, one: Requirement, folder: str) -> Requirement | str | None:
        """The requirement to resolve, or the folder that meets it, or None if nothing can."""
        name, base = canonicalize_name(one.name), folder
        if name in self._folders and name != UNNAMED:
            return self._folders[name]
        url = one.url or self._packages[folder].sources.get(name)
        if not url:
            url, base = self._root.sources.get(name), ""
        if not url:
            return None if name in self._left_out else one
        if re.match(r"[\w+]+://", url) and not url.startswith("file:"):
            if name != UNNAMED:
                extras, marker = ",".join(one.extras), f" ; {one.marker}" if one.marker else ""
                return next(iter(parsed([f"{one.name}[{extras}] @ {url}{marker}"])), None)
            shown = re.sub(r"//[^/]*@", "//", url)
            self._left_out[url] = f"{shown} is left out, since the project gives it no name."
            return None
        path = unquote(url.partition("#")[0]).removeprefix("file:")
        path = posixpath.normpath(posixpath.join(base, _PROJECT_FOLDER.sub(".", path)))
        if path == ".":
            return ""
        if any(f"{path}/{file}" in self._files for file in PACKAGING):
            return path
        shown = posixpath.basename(path) if name == UNNAMED else name  # The path may be private.
        self._left_out[shown] = (
            f"{shown} is left out: its path is not a package in this repository."
        )
        return None
