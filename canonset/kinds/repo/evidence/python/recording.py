"""What the hidden tests do with the project, from one run of the reference.

The tests are instrumented, not the project. So a script holds only the outermost calls, and never
one that only the project makes to a helper of its own.
"""

import ast
import builtins
import contextlib
import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from canonset.guest import layout
from canonset.guest.probes import RECORDER
from canonset.kinds.python_source import parse
from canonset.kinds.repo.evidence.python import scripts
from canonset.kinds.repo.evidence.python.scripts import Script, Step
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model.tree import File
from canonset.runners import Suite, outcomes
from canonset.sandbox.pool import PreparedSandbox

_VARIABLE = re.compile(r"_\d+_\d+")
_EXPECTS_AN_ERROR = {"raises": 1, "assertRaises": 1, "assertRaisesRegex": 2}  # and calls this one
_MOST_STEPS, _LONGEST = 60, 2000
_SLOWDOWN = 2


class Recorded(NamedTuple):
    """A script from the tests, with what its steps gave there."""

    script: Script
    values: tuple[str, ...]  # Each is empty if it was not plain data.
    error: str  # the type of exception that its last step raised, if any


class Recording(NamedTuple):
    """All that was seen of the tests."""

    scripts: list[Recorded]
    imports: dict[str, str]  # the statement that binds each global name
    roots: list[str]  # the folders of the tree that were importable
    errors: set[tuple[str, str]]  # each function with a type of exception that a test got from it
    unspelled: set[str]  # the functions that were also given something that is not plain data


def record(task: ParsedRepo, suite: Suite, sandbox: PreparedSandbox) -> Recording:
    files = dict(task.with_tests(task.reference.files))
    for path, file in task.whole_hidden.items():
        if path.endswith(".py") and file.mode != "link":
            files[path] = File(instrumented(file.data), file.mode)
    longer = {
        name: _SLOWDOWN * getattr(suite.limits, name) for name in ("run_seconds", "test_seconds")
    }
    suite = suite._replace(limits=suite.limits.model_copy(update=longer))
    if not (request := task.runner.first_request(files, suite)):
        return _read([])
    arguments = {**request.arguments, "runner": request.driver}
    request = dataclasses.replace(
        request, driver="python_record", arguments=arguments, cold=sandbox.cold
    )
    return _read(event for event in sandbox.run(request).events if event.get("event") == "noted")


def instrumented(source: bytes) -> bytes:
    """The source, with its calls, attributes and items passed through `guest.recorder`."""
    module = parse(source)
    with contextlib.suppress(RecursionError, ValueError):
        _Instrumenter().visit(module)
        first = next((n for n, one in enumerate(module.body) if not _must_come_first(one)), None)
        if first is not None:
            alias = ast.alias("recorder", RECORDER)
            module.body.insert(first, ast.ImportFrom(layout.PACKAGE, [alias], 0))
            return ast.unparse(module).encode()
    return source


def _must_come_first(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
            return True
    return False


def _through(function: str, value: ast.expr, *texts: str) -> ast.expr:
    return ast.Call(ast.Name(f"{RECORDER}.{function}"), [value, *map(ast.Constant, texts)], [])


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


class _Instrumenter(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.pattern() | ast.arg():
                return node
            case ast.Call():
                return self._call(node)
            case ast.Lambda() if _is_closed(node):
                return _through("function", node, ast.unparse(node))
        self.generic_visit(node)
        match node:
            case ast.Attribute(owner) | ast.Subscript(owner) if _dotted(owner) != "self":
                node.value = _through("holder", owner)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [owner]):
                node.comparators = [_through("holder", owner)]
        return node

    def _call(self, node: ast.Call) -> ast.Call:
        written = _dotted(node.func)
        called = _EXPECTS_AN_ERROR.get(written.rpartition(".")[2])
        node.args = [
            self._callee(one) if number == called and _dotted(one) else self._expression(one)
            for number, one in enumerate(node.args)
        ]
        for named in node.keywords:
            named.value = self._expression(named.value)
        if written != "super" and not written.startswith("self.assert"):
            node.func = self._callee(node.func)
        return node

    def _callee(self, callee: ast.expr) -> ast.expr:
        written = _dotted(callee)
        if isinstance(callee, ast.Attribute):  # Looking a method up is no step of its own.
            callee.value = self._expression(callee.value)
        else:
            callee = self._expression(callee)
        return _through("callee", callee, written)

    def _expression(self, node: ast.expr) -> ast.expr:
        result = self.visit(node)
        return result if isinstance(result, ast.expr) else node


def _is_closed(function: ast.Lambda) -> bool:
    nodes = list(ast.walk(function))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return all(hasattr(builtins, name) for name in names - own)


def _read(events: Iterable[Mapping[str, Any]]) -> Recording:
    """The tests' code ran beside the recorder, so any field may be missing or of another type."""
    found = Recording([], {}, [], set(), set())
    notes = []
    for event in events:
        facts = defaultdict(str, {k: v for k, v in event.items() if isinstance(v, str)})
        if isinstance(roots := event.get("roots"), list):
            new = dict.fromkeys(filter(None, map(outcomes.text, roots)))
            found.roots.extend(root for root in new if root not in found.roots)
        elif facts["binds"]:
            found.imports[facts["binds"]] = facts["statement"]
        elif facts["unspelled"]:
            found.unspelled.add(facts["unspelled"])
        elif facts["code"]:
            notes.append(facts)
    known = set[tuple[str, ...]]()
    for one in _scripts(notes, found.imports):
        if one.error:  # It may come from any call of the step, such as a generator in a `list`.
            found.errors.update((code.name, one.error) for code in scripts.calls(one.script[-1:]))
        if (text := scripts.source(one.script)) not in known and len(str(text)) <= _LONGEST:
            known.add(text)
            found.scripts.append(one)
    return found


def _scripts(notes: list[defaultdict[str, str]], imports: Mapping[str, str]) -> Iterator[Recorded]:
    """Steps that share an object make a script. One that raises ends a copy of that script."""
    steps: dict[int, Step] = {}
    groups: dict[str, list[int]] = {}  # the steps so far, by each variable that they bind
    ended: list[list[int]] = []
    for number, note in enumerate(notes):
        try:
            code = scripts.read(note["code"], note["name"], _VARIABLE.fullmatch)
        except (SyntaxError, ValueError, TypeError, RecursionError):
            continue
        if not all(name in groups for name in code.variables):
            continue
        steps[number] = Step(code, note["variable"], note["home"], note["path"])
        group = [*sorted({n for name in code.variables for n in groups[name]}), number]
        if len(group) > _MOST_STEPS:
            continue
        if note["error"] or not (code.variables or note["variable"]):
            ended.append(group)
        else:
            groups.update({steps[n].variable: group for n in group if steps[n].variable})
    kinds = {note["variable"]: note["kind"] for note in notes}
    for group in sorted([*ended, *{group[-1]: group for group in groups.values()}.values()]):
        if any(steps[n].path for n in group):
            left = scripts.folded(tuple(steps[n] for n in group))
            values = tuple(notes[group[at]]["value"] for at in left)
            script = scripts.renamed(list(left.values()), kinds, imports)
            yield Recorded(script, values, notes[group[-1]]["error"])
