"""Finding the tests that a change itself writes or edits, in any language."""

import re
from collections import defaultdict
from collections.abc import Iterable

from canonset.model.tree import File
from canonset.projects.changes import SplitChange
from canonset.runners import Runner

# Blank lines, comments and decorators at the end of a test's text belong to the next test.
_LEADS_INTO_THE_NEXT = re.compile(rb"\s*(?:$|@|#|//|/\*|\*)")
_REPEAT = re.compile(r" #\d+$")


def own_tests(tests: Iterable[str], change: SplitChange, runner: Runner) -> set[str]:
    """Those of `tests` whose text the change adds or alters.

    A test's text is taken to run from the line with its name to the line with the next test's. A
    test whose name is made at run time has no text, so it counts only if its whole file is new.
    """
    by_file: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for test, path in runner.files_of_tests(list(tests), change.solved).items():
        if path in change.hidden:
            by_file[path][_name_in_source(test)].append(test)
    own = set()
    for path, named in by_file.items():
        old, new = change.start.get(path, File(b"")).data, change.hidden[path].data
        for name in _altered(named, old, new) if old else named:
            own.update(named[name])
    return own


def _name_in_source(test: str) -> str:
    """The last part of an id, without its parameters."""
    _, separator, rest = test.partition("::")
    if not separator:  # unittest's `module.Class.method`
        return test.rpartition(".")[2]
    # pytest puts parameters in brackets, and Go puts subtests after a slash.
    if function := re.match(r"(?:\w+::)*(\w+)(?:\[.*\]$|/)", rest, re.DOTALL):
        return function[1]
    return _REPEAT.sub("", rest.rpartition("::")[2])


def _altered(names: Iterable[str], old: bytes, new: bytes) -> set[str]:
    longest_first = sorted((name.encode(errors="replace") for name in names), key=len, reverse=True)
    any_name = re.compile(rb"(?<!\w)(?:%s)(?!\w)" % b"|".join(map(re.escape, longest_first)))
    texts: list[tuple[bytes, list[bytes]]] = []
    for line in new.splitlines():
        if found := any_name.search(line):
            texts.append((found[0], []))
        if texts:
            texts[-1][1].append(line)
    before, altered = b"\n".join([*old.splitlines(), b""]), set()
    for name, lines in texts:
        while len(lines) > 1 and _LEADS_INTO_THE_NEXT.match(lines[-1]):
            lines.pop()
        if b"\n".join([*lines, b""]) not in before:
            altered.add(name.decode())
    return altered
