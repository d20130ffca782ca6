"""The files in which a reference changes behaviour, and mutants that undo one hunk of them."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, filterfalse
from typing import NamedTuple

from tree_sitter import Node

from canonset.lazy import lazy
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.mutants import go, renames, rust, skip_rules, syntax
from canonset.patches.parse import split_lines

# Docs, examples, type stubs, and files that only build or release a project.
_NO_BEHAVIOUR = re.compile(
    r"(?:^|/)\.|^(?:docs?|documentation|examples?|benchmarks?|changelog\.d)/"
    r"|\.(?:md|mdx|markdown|rst|adoc|pyi|lock|map)$|\.(?:test-)?d\.[cm]?ts$"
    r"|(?:^|/)(?:README|CHANGE\w*|HISTORY|NEWS|LICEN[SC]E|AUTHORS|CONTRIBUT\w+|NOTICE|TODO|NOTES)"
    r"(?:\.txt)?$|(?:^|/)(?:setup\.(?:py|cfg)|pyproject\.toml|tox\.ini|noxfile\.py|MANIFEST\.in"
    r"|requirements[^/]*\.txt|package(?:-lock)?\.json|pnpm-lock\.yaml|tsconfig[^/]*\.json"
    r"|Makefile|Dockerfile|mkdocs\.yml|py\.typed|go\.(?:mod|sum|work)|Cargo\.toml)$",
    re.IGNORECASE,
)

_CONTEXT = 3  # Lines of context, as in `git diff`.
_DEFINES = re.compile(rb"\s*(?:export |(?:async )?(?:def|class|function) )")
_DEFINITION_STARTS = {
    "go": re.compile(rb"func |type "),
    "rust": re.compile(
        rb"\s*(?:pub\S* )?(?:(?:async|const|unsafe) )*(?:fn|impl|struct|enum|mod)\b"
    ),
}
_IS_INERT = {"go": go.is_inert, "rust": rust.is_inert}
_DEFINITIONS = frozenset(
    {"function_definition", "class_definition", "decorated_definition", "assignment"}
    | {"function_declaration", "class_declaration", "lexical_declaration", "export_statement"}
    | {"method_declaration", "function_item"}
)


class Mutant(NamedTuple):
    """One edit that puts a fault into one file of the reference."""

    id: str
    path: str
    lines: range  # The lines that it edits, counted from 1.
    description: str
    span: tuple[int, int]  # The bytes that it replaces.
    replacement: bytes | None  # None removes the file.

    def applied_to(self, reference: Tree) -> Tree:
        files = dict(reference)
        file, (start, end) = files.pop(self.path), self.span
        if self.replacement is not None:
            data = file.data[:start] + self.replacement + file.data[end:]
            files[self.path] = file._replace(data=data)
        return files


def identity(kind: str, *facts: object) -> str:
    """An id made from text, not line numbers, so that edits elsewhere do not change it."""
    return f"{kind}-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]}"


def with_unique_ids(mutants: Iterable[Mutant]) -> Iterator[Mutant]:
    """Add -2, -3 and so on to repeated ids, which identical lines in a file produce."""
    seen = Counter[str]()
    for mutant in mutants:
        seen[mutant.id] += 1
        yield mutant._replace(id=f"{mutant.id}-{seen[mutant.id]}".removesuffix("-1"))


@dataclass(frozen=True)
class ChangedFile:
    """A text file that the reference adds or changes."""

    path: str
    old: bytes | None  # It is None for a new file.
    new: bytes

    @lazy
    def source(self) -> syntax.ParsedSource | None:
        return syntax.parse(self.path, self.new)

    @lazy
    def lines(self) -> frozenset[int]:
        """The numbers, from 1, of added or changed lines. A change of indentation is ignored."""
        old = [line.strip() for line in split_lines(self.old or b"")]
        new = [line.strip() for line in split_lines(self.new)]
        edits = matcher(old, new).get_opcodes()
        return frozenset(n + 1 for tag, _, _, a, b in edits if tag != "equal" for n in range(a, b))


def changes(start: Tree, reference: Tree, is_test: Callable[[str], bool]) -> list[ChangedFile]:
    texts = [
        ChangedFile(path, start[path].data if path in start else None, file.data)
        for path in tree.changed(start, reference)
        if (file := reference.get(path)) and file.mode != "link" and b"\0" not in file.data
        if not is_test(path)
    ]
    # If only docs, examples or build files change, their code is what the task is about.
    behaviour = [change for change in texts if not _NO_BEHAVIOUR.search(change.path)]
    return behaviour or [change for change in texts if change.source]


def matcher(old: Sequence[bytes], new: Sequence[bytes]) -> "SequenceMatcher[bytes]":
    # autojunk gives a worse diff, but keeps a long file from taking minutes.
    return SequenceMatcher(None, old, new, autojunk=len(new) > 2000)


def reverted_hunks(changes: Sequence[ChangedFile]) -> list[Mutant]:
    """A reference with only one hunk gets none: reverting it would give the starting code."""
    mutants = list(with_unique_ids(mutant for change in changes for mutant in _reverts(change)))
    return mutants if len(mutants) > 1 else []


def _reverts(change: ChangedFile) -> Iterator[Mutant]:
    path, old, new = change.path, split_lines(change.old or b""), split_lines(change.new)
    offsets = [0, *accumulate(map(len, new))]
    tokens = _Tokens(path)
    whole = tokens.of(change.new)
    old_tests, new_tests = (_test_lines(path, data) for data in (change.old or b"", change.new))
    defines = _DEFINITION_STARTS.get(change.source.language if change.source else "", _DEFINES)
    for old_start, old_end, first, last in _hunks(old, new, defines):
        start, end = offsets[first], offsets[last]
        # Tests that live beside the code stay as the reference has them.
        before = b"".join(old[n] for n in range(old_start, old_end) if n not in old_tests)
        before += b"".join(new[n] for n in range(first, last) if n in new_tests)
        reverted = change.new[:start] + before + change.new[end:]
        if (left := tokens.of(reverted)) == whole:
            continue
        is_as_long = len(left) == len(whole) and path.endswith(".py")
        if is_as_long and renames.is_only_a_rename(reverted, change.new):
            continue
        if not change.new[start:end].strip() and _only_defines(path, before):
            continue  # The hunk only removes unused definitions.
        name = identity("hunk", path, before.split(), change.new[start:end].split())
        lines = range(min(first + 1, len(new)), last + 1)
        if change.old is None:
            yield Mutant(name, path, lines, "this new file is left out", (start, end), None)
        else:
            yield Mutant(name, path, lines, "this hunk is reverted", (start, end), before)


def _test_lines(path: str, data: bytes) -> set[int]:
    """The numbers, from 0, of the lines that hold Rust's tests."""
    if not path.endswith(".rs") or not (source := syntax.parse(path, data)):
        return set()
    code = [source.root, *syntax.walk(source.root, rust.is_test)]
    tests = (node for outer in code for node in outer.named_children if rust.is_test(node))
    spans = ((source.line_at(node.start_byte), source.line_at(node.end_byte - 1)) for node in tests)
    return {n for first, last in spans for n in range(first - 1, last)}


def _hunks(
    old: list[bytes], new: list[bytes], defines: re.Pattern[bytes]
) -> list[tuple[int, int, int, int]]:
    """The hunks of `git diff`, also split at each definition, as spans of old and new lines."""
    hunks: list[tuple[int, int, int, int]] = []
    for tag, old_start, old_end, first, last in matcher(old, new).get_opcodes():
        if tag != "equal":
            between = new[hunks[-1][3] : first] if hunks else []
            if 0 < len(between) <= 2 * _CONTEXT and not any(map(defines.match, between)):
                old_start, _, first, _ = hunks.pop()
            hunks.append((old_start, old_end, first, last))
    return hunks


class _Tokens:
    """The tokens of versions of one file, without those that cannot change its behaviour."""

    def __init__(self, path: str) -> None:
        self._path = path
        # The versions differ in one hunk, so most top-level statements need reading only once.
        self._known: dict[tuple[str, bytes | None], list[str]] = {}

    def of(self, data: bytes) -> list[str]:
        source = syntax.parse(self._path, data)
        if not source:
            return syntax.without_prose(self._path, data).decode(errors="replace").split()
        is_inert = _IS_INERT.get(source.language, skip_rules.is_inert)
        reexports = self._path.endswith("__init__.py")

        def is_ignored(node: Node) -> bool:
            # If an import is needed, the hunk that uses it has a mutant of its own.
            is_import = node.type in syntax.IMPORTS and not reexports
            return is_import or is_inert(node) or _is_layout(node)

        def read(statement: Node) -> Iterator[str]:
            for node in syntax.walk(statement, is_ignored):
                if node.type == "block" and source.is_python:  # No token marks where a block ends.
                    yield f"{sum(not is_ignored(part) for part in node.named_children)} statements"
                elif node.type.endswith(("string_content", "literal_content")):
                    yield syntax.text(node)
                elif not node.child_count:
                    yield syntax.text(node).replace("'", '"')

        tokens = []
        for statement in filterfalse(is_ignored, source.root.children):
            if (key := (statement.type, statement.text)) not in self._known:
                self._known[key] = list(read(statement))
            tokens += self._known[key]
        return tokens


def _is_layout(node: Node) -> bool:
    """Whether it is optional punctuation, or the `:` or `->` before a type."""
    if node.type not in (":", "->", ",", ";") or not (after := node.next_sibling):
        return node.type == ";"
    if node.type == ",":  # A trailing comma is optional, unless it makes a tuple.
        makes_tuple = bool(node.parent and node.parent.type in ("tuple", "subscript"))
        return after.type in (")", "]", "}") and not makes_tuple
    return after.type == "type"


def _only_defines(path: str, code: bytes) -> bool:
    source = syntax.parse(path, code)
    if not source or code.lstrip(b"\r\n")[:1].isspace():
        return False
    kinds = {syntax.bare(node).type for node in syntax.parts(source.root)}
    return kinds <= _DEFINITIONS | syntax.IMPORTS
