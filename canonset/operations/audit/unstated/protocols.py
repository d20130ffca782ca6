"""Special methods that the tests need, as `len(cart)` needs `__len__`, and nothing asks for."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, syntax
from canonset.mutants.syntax import ParsedSource, ancestors, field, text, walk
from canonset.operations.audit.unstated.given import Given
from canonset.operations.audit.unstated.members import has_plain_bases
from canonset.operations.audit.unstated.suspects import CLASSES, Edit, Suspect, edited


class _Protocol(NamedTuple):
    """A special method, how a test uses it on the value `@`, and how a statement may ask for it."""

    what: str
    usage: str
    request: str


_COLLECTION = r"|sequence|mapping|container|collection|like an? |-like\b|protocol|dunder"
_ITERATION = _Protocol(
    "iteration over",
    r"\b(?:list|tuple|set|sorted|iter|sum|Array\.from)\(@\)|\bfor\b.* (?:in|of) @"
    r"|\[(?:\*|\.\.\.)@\]",
    r"iter|\bloop|\bfor\b.* (?:in|of)\b.*`|`for\b|spread|\.\.\.\w|\b(?:list|from)\(|yield|travers"
    + _COLLECTION,
)
_PROTOCOLS = {
    "__len__": _Protocol("`len()` of", r"\blen\(@\)", r"\blen\b|length|\bsized\b" + _COLLECTION),
    "__iter__": _ITERATION,
    "[Symbol.iterator]": _ITERATION,
    "__contains__": _Protocol(
        "`in` on",
        r"\bassert\b.* in @|assert(?:Not)?In\(.*, @\)",
        r"`[^`\n]*\bin\b[^`\n]*`|\bin operator|contain|member|iter" + _COLLECTION,
    ),
    "__getitem__": _Protocol("indexing of", r"@\[", r"\w\[|index|subscript|bracket" + _COLLECTION),
    "__enter__": _Protocol(
        "`with` on", r"\bwith @", r"`with\b|context|with[- ](?:statement|block)|with \w+\("
    ),
}


def protocols(
    code: Sequence[ChangedFile], tests: Sequence[ParsedSource], given: Given, reference: Tree
) -> Iterator[Suspect]:
    for change in code:
        assert change.source
        for node in walk(change.source.root):
            name = field(node, "name") if node.type in syntax.FUNCTIONS else None
            if not name or not (protocol := _PROTOCOLS.get(text(name))):
                continue
            holder = next((outer for outer in ancestors(node) if outer.type in CLASSES), None)
            is_new = change.source.line_at(name.start_byte) in change.lines
            if not is_new or not holder or not has_plain_bases(holder):
                continue
            owner = text(field(holder, "name"))
            place = _place(protocol, owner, tests)
            if place and not _is_asked_for(protocol, text(name), owner, change, given):
                files = edited(reference, [Edit(change.path, name.byte_range, "renamed")])
                what = f"{protocol.what} a `{owner}` (`{text(name)}` in {change.path})"
                yield Suspect(what, place, [files], f"{owner}.{text(name)}", "Without it")


def _place(protocol: _Protocol, owner: str, tests: Sequence[ParsedSource]) -> str:
    """Where a test uses the protocol on what is plainly an instance of the class."""
    made = rf"(?:new )?(?:\w+\.)?{re.escape(owner)}\("
    for source in tests:
        code = syntax.without_prose(source.path, source.data).decode(errors="replace")
        names = re.findall(rf"(?m)([\w.]+) = {made}[^.\n]*(?:\.\d[^.\n]*)*$", code)
        names += re.findall(rf"def (\w+)\(.*\):\s+(?:return|yield) {made}", code)  # A fixture.
        value = "|".join([rf"{made}[^()]*\)", *map(re.escape, names)])
        if match := re.search(protocol.usage.replace("@", rf"(?<!\w)(?:{value})(?![\w.])"), code):
            return f"{source.path}:{code.count(chr(10), 0, match.start()) + 1}"
    return ""


def _is_asked_for(
    protocol: _Protocol, method: str, owner: str, change: ChangedFile, given: Given
) -> bool:
    old = syntax.parse(change.path, change.old or b"")
    assert old
    told = [given.statement, *(text(node) for node in walk(old.root) if syntax.is_prose(node))]
    if any(method in one or re.search(protocol.request, one, re.IGNORECASE) for one in told):
        return True
    users = (syntax.parse(path, content.encode()) for path, content in given.files_with(owner))
    return method in text(old.root) or bool(_place(protocol, owner, list(filter(None, users))))
