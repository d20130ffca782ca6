"""Tells an agent's work from the caches and build output that it leaves in the tree."""

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pathspec import GitIgnoreSpec, Pattern

from canonset.errors import MalformedError
from canonset.kinds.folder import RESIDUE
from canonset.lazy import lazy
from canonset.model import lenient, tree
from canonset.model.tree import Tree

# These apply where the task's own .gitignore files say nothing, and are written as theirs are.
PATTERNS = (
    *sorted(RESIDUE - {".git"}),
    *("*.py[co]", "*.egg-info/", ".eggs/", ".hypothesis/", ".tox/", ".nox/", ".cache/"),
    *(".coverage", ".coverage.*", "/htmlcov/", "/coverage/", "/coverage.xml", ".nyc_output/"),
    *("node_modules", "*.tsbuildinfo", "Cargo.lock", "CMakeFiles/", "CMakeCache.txt", ".gradle/"),
    *("*.o", "*.a", "*.so", "*.class", "/build/", "/dist/", "/target/"),
    *("*.orig", "*.rej", "*.swp", "nohup.out"),
)
# A folder with one of these files is a cache, a virtual environment or a build folder.
_MARKERS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"})


class Rule(NamedTuple):
    """A line of a .gitignore."""

    folder: str  # of that file, with a final slash unless it is the root
    pattern: Pattern

    def matches(self, path: str) -> bool:
        inside = path.removeprefix(self.folder)
        return path.startswith(self.folder) and bool(self.pattern.match_file(inside))


class Residue:
    """Decides which new files are no part of an answer.

    To leave out a file that the answer needs would give a wrong verdict. So only the starting
    code's own .gitignore files count, and no rule applies in a folder where it would leave out a
    file of the starting code or the reference.
    """

    def __init__(self, start: Tree, reference: Tree) -> None:
        self._start, self._known = start, start.keys() | reference.keys()
        self._overruled: dict[int, set[str]] = {}  # for each rule, the folders where it is void

    def kept(self, paths: Collection[str], programs: Collection[str]) -> list[str]:
        """Choose among all new or changed files. `programs` are the compiled ones."""
        marked = {posixpath.dirname(p) for p in paths if posixpath.basename(p) in _MARKERS}
        marked -= self._folders

        def is_work(path: str) -> bool:
            if path in self._known:
                return True
            is_built = path in programs or not marked.isdisjoint(tree.parents(path))
            return not is_built and _fits_in_a_patch(path) and not self._is_ignored(path)

        return sorted(filter(is_work, paths))

    def unknown(self, paths: Iterable[str]) -> list[str]:
        """Leave out the files of the starting code and of the reference."""
        return [path for path in paths if path not in self._known]

    def _is_ignored(self, path: str) -> bool:
        home = next((folder for folder in tree.parents(path) if folder in self._folders), "")
        for number, rule in reversed(list(enumerate(self._rules))):
            if rule.matches(path):
                if not rule.pattern.include:
                    return False
                if number not in self._overruled:
                    self._overruled[number] = tree.folders_of(filter(rule.matches, self._known))
                if home not in self._overruled[number]:
                    return True
        return False

    @lazy
    def _folders(self) -> set[str]:
        return tree.folders_of(self._known)

    @lazy
    def _rules(self) -> list[Rule]:
        """The rules from the weakest to the strongest."""
        rules = list(_rules_in("", PATTERNS))
        own = (path for path in self._start if posixpath.basename(path) == ".gitignore")
        for path in sorted(own, key=len):
            lines = lenient.text(self._start[path].data).splitlines()
            rules += _rules_in(path.removesuffix(".gitignore"), lines)
        return rules


def as_patterns(paths: Iterable[str]) -> str:
    """The lines of a .gitignore that match just these paths."""
    return "".join("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) + "\n" for path in paths)


def _rules_in(folder: str, lines: Iterable[str]) -> Iterator[Rule]:
    for line in lines:
        with contextlib.suppress(ValueError, re.error):  # git passes over a broken line too.
            patterns = GitIgnoreSpec.from_lines([line], backend="simple").patterns
            yield from (Rule(folder, one) for one in patterns if one.include is not None)


def _fits_in_a_patch(path: str) -> bool:
    try:
        tree.check_path(path)
    except MalformedError:
        return False
    return True
