"""Tells an agent's work from the caches and build output that it leaves in the tree."""

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pathspec import GitIgnoreSpec, Pattern

from canonset.errors import MalformedError
from canonset.kinds.folder import RESIDUE
from canonset.lazy import lazy
from canonset.model import lenient, tree
from canonset.model.tree import File, Tree

# These are written as in a .gitignore, and apply where the task's own say nothing.
_CACHES = (
    *sorted(RESIDUE - {".git"}),
    *("*.py[co]", "*.egg-info/", ".eggs/", ".hypothesis/", ".tox/", ".nox/", ".cache/"),
    *(".coverage", ".coverage.*", "/htmlcov/", "/coverage.xml", ".nyc_output/"),
    *("node_modules", "*.tsbuildinfo", "Cargo.lock", "CMakeFiles/", "CMakeCache.txt", ".gradle/"),
    *("*.o", "*.a", "*.so", "*.class"),
    *("*.orig", "*.rej", "*.bak", "*.swp", "*~", ".#*", r"\#*#", "nohup.out"),
)
_BUILD_FOLDERS = ("/build/", "/dist/", "/target/", "/coverage/")
PATTERNS = (*_CACHES, *_BUILD_FOLDERS)
_VENV = "pyvenv.cfg"
# A folder with one of these files is a cache, a virtual environment, a build folder or a worktree.
_MARKERS = frozenset({"CACHEDIR.TAG", _VENV, "CMakeCache.txt", ".git"})
_IN_A_VENV = (_VENV, "bin", "include", "lib", "lib64", "share")


class Rule(NamedTuple):
    """A line of a .gitignore."""

    folder: str  # of that file, with a final slash unless it is the root
    line: str
    pattern: Pattern

    def matches(self, path: str) -> bool:
        inside = path.removeprefix(self.folder)
        return path.startswith(self.folder) and bool(self.pattern.match_file(inside))


class Residue:
    """Decides which new files are no part of an answer.

    To leave out a file that the answer needs would give a wrong verdict. So an agent can lift a
    rule but not add one, and no rule applies in a folder where it would leave out a file of the
    starting code or the reference.
    """

    def __init__(self, start: Tree, reference: Tree) -> None:
        self.start, self._known = start, start.keys() | reference.keys()
        self._overruled: dict[tuple[str, str], set[str]] = {}  # the folders where a rule is void

    def unknown(self, paths: Iterable[str]) -> list[str]:
        """Leave out the files of the starting code and of the reference."""
        return [path for path in paths if path not in self._known]

    def without_caches(self, paths: Collection[str], programs: Collection[str]) -> list[str]:
        """Leave out what only a tool writes. `paths` are all files that are new or changed."""
        marked = set()
        for folder, name in map(posixpath.split, paths):
            marked.update([folder] if name in _MARKERS else [])
            marked.update(posixpath.join(folder, part) for part in _IN_A_VENV if name == _VENV)
        marked -= self._folders
        rules = [rule for rule in self._rules if rule.line in _CACHES or not rule.pattern.include]

        def is_cache(path: str) -> bool:
            places = (path, *tree.parents(path))
            if path in programs or not marked.isdisjoint(places) or ".git" in path.split("/"):
                return True
            return self._is_ignored(path, rules)

        return sorted(path for path in paths if path in self._known or not is_cache(path))

    def not_ignored(self, paths: Iterable[str], edited: Tree) -> list[str]:
        """Apply the .gitignore files, less the lines that the `edited` ones no longer have."""
        lines = {posixpath.dirname(path): _lines(file) for path, file in edited.items()}
        rules = [
            rule
            for rule in self._rules
            if rule.line in PATTERNS or rule.line in lines.get(rule.folder[:-1], [rule.line])
        ]
        return [
            path
            for path in paths
            if path in self._known or (_fits_in_a_patch(path) and not self._is_ignored(path, rules))
        ]

    def _is_ignored(self, path: str, rules: Sequence[Rule]) -> bool:
        home = next((folder for folder in tree.parents(path) if folder in self._folders), "")
        for rule in reversed(rules):
            if rule.matches(path):
                if not rule.pattern.include:
                    return False
                if (key := (rule.folder, rule.line)) not in self._overruled:
                    self._overruled[key] = tree.folders_of(filter(rule.matches, self._known))
                if home not in self._overruled[key]:
                    return True
        return False

    @lazy
    def _folders(self) -> set[str]:
        return tree.folders_of(self._known)

    @lazy
    def _rules(self) -> list[Rule]:
        """The rules from the weakest to the strongest."""
        rules = list(_rules_in("", PATTERNS))
        own = (path for path in self.start if posixpath.basename(path) == ".gitignore")
        for path in sorted(own, key=len):
            rules += _rules_in(path.removesuffix(".gitignore"), _lines(self.start[path]))
        return rules


def as_patterns(paths: Iterable[str]) -> str:
    """The lines of a .gitignore that match just these paths."""
    return "".join("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) + "\n" for path in paths)


def _lines(file: File) -> list[str]:
    return lenient.text(file.data).splitlines()


def _rules_in(folder: str, lines: Iterable[str]) -> Iterator[Rule]:
    for line in lines:
        with contextlib.suppress(ValueError, re.error):  # git passes over a broken line too.
            patterns = GitIgnoreSpec.from_lines([line], backend="simple").patterns
            yield from (Rule(folder, line, one) for one in patterns if one.include is not None)


def _fits_in_a_patch(path: str) -> bool:
    try:
        tree.check_path(path)
    except MalformedError:
        return False
    return True
