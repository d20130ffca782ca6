"""Reading a hidden test file, and rewriting it to use `guest/node/evidence.cjs`."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from tree_sitter import Node, Parser

from canonset.grammars import GRAMMARS, language
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model import tree

_HOOK = "globalThis.process.canonsetEvidence"
_SCRIPT = re.compile(r"\.(?:[cm]?[jt]s|[jt]sx)$")
_DOTTED = re.compile(r"[\w$]+(?:\.[\w$]+)*", re.ASCII)
_LOADS = re.compile(r"""(?:await\s+)?\(?(?:require|import)\(\s*["']([^"']+)["']\s*\)""")
_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_ASSIGNMENTS = ("variable_declarator", "assignment_expression")
_TESTS = ("test", "it", "specify")
_SUITES = ("describe", "suite", "context")
_LARGEST = 1 << 20


def is_script(path: str) -> bool:
    return bool(_SCRIPT.search(path))


def parse(path: str, data: bytes) -> Node:
    """A file that is too large to have been written by hand counts as empty."""
    parser = Parser(language(*GRAMMARS[posixpath.splitext(path)[1]]))
    return parser.parse(data if len(data) <= _LARGEST else b"").root_node


def walk(root: Node | None) -> Iterator[Node]:
    waiting = [root] if root else []
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


class TestFile:
    """A hidden test file. Only its top-level names count, since a new test sees no others."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data, self.root = path, data, parse(path, data)
        self.source = data.decode(errors="replace")
        self.imports: dict[str, str] = {}  # the specifier that each name comes from
        self.imports_end = 0
        for statement in self.root.named_children:
            for names, specifier in _imports(statement):
                self.imports.update((text(n), specifier) for n in walk(names) if n.type in _NAMES)
                self.imports_end = statement.end_byte
        called = (_root_of_call(node) for node in walk(self.root))
        self.test_function = next((name for name in called if name in _TESTS), "")
        quotes = [text(node)[0] for node in walk(self.root) if node.type == "string"]
        self.quote = max("\"'", key=quotes.count)

    def recording(self, names: Collection[str]) -> bytes:
        """The file, rewritten to report its calls of these imports, and its uses of the results."""
        edits: list[tuple[int, int, str]] = []
        variables = {
            text(node.parent.named_children[0])
            for node in walk(self.root)
            if _callee(node, names) and node.parent and node.parent.type in _ASSIGNMENTS
        }
        for node in walk(self.root):
            if name := _callee(node, names):
                listed = node.child_by_field_name("arguments") or node
                words = f"{json.dumps(self.path)}, {json.dumps(name)}, {_forwarding(name)}"
                edits.append((node.start_byte, listed.start_byte, f"{_HOOK}.calling({words})"))
            used = node.child_by_field_name("object") if node.type == "member_expression" else None
            if used and (text(used) in variables or _callee(used, names)):
                edits.append((used.start_byte, used.start_byte, f"{_HOOK}.on("))
                edits.append((used.end_byte, used.end_byte, ")"))
        return self._edited(edits)

    def probing(self, names: Iterable[str]) -> bytes:
        """The file, with one test that runs the host's scripts in place of its own tests."""
        edits = [
            (node.start_byte, node.end_byte, ";")
            for node in self.root.named_children
            if not node.type.endswith("declaration")
            and any(_root_of_call(inner) in _TESTS + _SUITES for inner in walk(node))
        ]
        functions = ", ".join(f"{json.dumps(name)}: {_forwarding(name)}" for name in names)
        probe = f"{_HOOK}.probe({json.dumps(self.path)}, JSON.parse, {{ {functions} }})"
        return self._edited(edits) + f'\n;{self.test_function}("probe", () => {probe});\n'.encode()

    def _edited(self, edits: list[tuple[int, int, str]]) -> bytes:
        # The edits have no types. The first comment stays first, since jest reads it.
        code = (n for n in self.root.named_children if n.type not in ("comment", "hash_bang_line"))
        top = next(code, self.root).start_byte
        pieces, done = [self.data[:top], b"// @ts-nocheck\n"], top
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            pieces += self.data[done:start], new.encode()
            done = end
        return b"".join([*pieces, self.data[done:]])


def test_files(task: ParsedRepo) -> dict[str, TestFile]:
    """The hidden files whose tests the task runs."""
    places = task.suite.places or ["."]
    files = (
        TestFile(path, file.data)
        for path, file in task.whole_hidden.items()
        if is_script(path)
        and (task.runner.is_test_file(path) or task.runner.holds_tests(path, file.data))
        and any(place == "." or tree.holds({path: file}, place) for place in places)
    )
    return {file.path: file for file in files if file.test_function}


def project_names(task: ParsedRepo, file: TestFile) -> set[str]:
    """The names that the file imports from the project, and not from a package or a test."""
    paths = filter(is_script, task.reference.files)
    words = {word for path in paths for word in _SCRIPT.sub("", path).split("/")}
    hidden = {_SCRIPT.sub("", path) for path in task.whole_hidden}

    def is_own(specifier: str) -> bool:
        stem = _SCRIPT.sub("", specifier)
        if specifier.startswith("."):
            return posixpath.normpath(f"{posixpath.dirname(file.path) or '.'}/{stem}") not in hidden
        return not specifier.startswith("node:") and stem.rpartition("/")[2].lstrip("#") in words

    return {name for name, specifier in file.imports.items() if is_own(specifier)}


def _imports(statement: Node) -> Iterator[tuple[Node | None, str]]:
    """The part of a statement that binds imported names, and the specifier."""
    if statement.type == "import_statement":
        strings = (node for node in walk(statement) if node.type == "string")
        yield statement, text(next(strings, None))[1:-1]
    for node in statement.named_children:
        loads = _LOADS.match(text(node.child_by_field_name("value")))
        if loads and node.type == "variable_declarator":
            yield node.child_by_field_name("name"), loads[1]


def _root_of_call(node: Node) -> str:
    """For example, "test" for `test.each(rows)(title, body)`."""
    found = _DOTTED.match(text(node)[:80]) if node.type == "call_expression" else None
    return found[0].partition(".")[0] if found else ""


def _callee(node: Node, names: Collection[str]) -> str:
    """What this node calls, if it is one of these names or a member of one."""
    if node.type not in ("call_expression", "new_expression"):
        return ""
    is_new, listed = node.type == "new_expression", node.child_by_field_name("arguments")
    name = text(node.child_by_field_name("constructor" if is_new else "function"))
    if not (listed and listed.type == "arguments" and _DOTTED.fullmatch(name)):
        return ""
    return f"{'new ' if is_new else ''}{name}" if name.partition(".")[0] in names else ""


def _forwarding(name: str) -> str:
    return f"(...$words) => {name}(...$words)"
