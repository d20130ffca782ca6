"""Reading tests in Python and JavaScript that do nothing but compare calls with literals."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from tree_sitter import Node

from canonset.model.tree import Tree
from canonset.mutants import syntax
from canonset.mutants.syntax import ParsedSource, bare, field, parts, text, walk
from canonset.operations.audit.shown import literals
from canonset.operations.audit.shown.literals import Call, Constant, Value


class _Made(NamedTuple):
    """The result of a call, which is yet to be compared."""

    function: str
    arguments: tuple[Value, ...]


class _NotPlainError(Exception):
    """The test does something else, so a table of calls may not be enough to pass it."""


_Scope = dict[str, Value]

_DOTTED = re.compile(r"(?!self\.|this\.)[\w$]+(?:\.[\w$]+)*")
_EQUAL = re.compile(
    r"assert(?:Almost|List|Dict|Tuple|Set|Sequence)?Equals?|assertIs|(?:deep)?(?:[sS]trict)?[eE]qual"
    r"|eql|toBe(?:CloseTo)?|to(?:Strict)?Equal"
)
_IMPLIED = {
    **dict.fromkeys(("assertTrue", "ok", "assert", "toBeTruthy"), Constant.TRUE),
    **dict.fromkeys(("assertFalse", "toBeFalsy"), Constant.FALSE),
    **dict.fromkeys(("assertIsNone", "toBeNull", "toBeUndefined"), Constant.NULL),
}
_INERT = {*syntax.IMPORTS, "pass_statement", "empty_statement"}
_JS_TEST = re.compile(r"x?(?:test|it)(?:\.(?:only|concurrent))?")


def in_script(script: str) -> list[Call]:
    """The calls that a Python script checks, or none if it does anything else."""
    source = syntax.parse("tests.py", script.encode(errors="replace"))
    try:
        return list(_block(source.root, {})) if source and not source.root.has_error else []
    except (_NotPlainError, RecursionError):
        return []


def in_tests(tests: Sequence[str], files: Tree) -> list[Call]:
    """The calls that these tests check, or none if one of them does anything else."""
    sources = [one for path, file in files.items() if (one := syntax.parse(path, file.data))]
    calls = list[Call]()
    try:
        for test in dict.fromkeys(re.sub(r"(\.py::.*?)\[.*", r"\1", test) for test in tests):
            if not (found := [call for source in sources for call in _test(test, source)]):
                return []
            calls += found
    except (_NotPlainError, RecursionError):
        return []
    return calls


def _test(test: str, source: ParsedSource) -> Iterator[Call]:
    module = source.path.removesuffix(".py").rpartition("/")[2]
    if not test.startswith(f"{source.path}::") and ("::" in test or module not in test.split(".")):
        return
    for node in walk(source.root):
        if node.type == "function_definition":
            if text(field(node, "name")) == re.split(r"::|\.", test)[-1]:
                yield from _python_test(node, _constants(source))
        elif node.type == "call_expression" and len(given := _arguments(node)) > 1:
            yield from _javascript_test(re.sub(r" #\d+$", "", test), node, given, source)


def _constants(source: ParsedSource) -> _Scope:
    scope: _Scope = {}
    for statement in parts(source.root):
        for name, value in _assignments(bare(statement)):
            if (literal := literals.whole(text(value))) is not None:
                scope[text(name)] = literal
    return scope


def _python_test(function: Node, scope: _Scope) -> Iterator[Call]:
    tables = []
    for decorator in parts(function.parent) if function.parent else ():
        if decorator.type == "decorator":
            given = _arguments(call := parts(decorator)[0])
            if not text(field(call, "function")).endswith("parametrize") or len(given) < 2:
                raise _NotPlainError
            names = re.findall(r"\w+", text(given[0]))
            tables.append([_bound(names, row) for row in _rows(given[1], scope)])
    for rows in product(*tables):
        own = {name: value for row in rows for name, value in row.items()}
        if set(_parameters(function)) - {"self", *own}:  # A fixture may change any result.
            raise _NotPlainError
        yield from _block(_body(function), scope | own)


def _javascript_test(
    test: str, call: Node, given: Sequence[Node], source: ParsedSource
) -> Iterator[Call]:
    callee, title = field(call, "function"), literals.whole(text(given[0]))
    if not callee or not isinstance(title, str):
        return
    if _JS_TEST.fullmatch(text(callee)) and test.endswith(f"::{title}"):
        yield from _block(_body(given[-1]), _constants(source))
    elif re.match(r"(?:test|it)\.each\(", text(callee)) and (table := _arguments(callee)):
        pieces = re.split(r"%[a-z#]", title)
        if re.fullmatch(".*".join(map(re.escape, pieces)), test.rpartition("::")[2]):
            scope = _constants(source)
            for row in _rows(table[0], scope):
                yield from _block(_body(given[-1]), scope | _bound(_parameters(given[-1]), row))


def _body(node: Node) -> Node:
    if not (body := field(node, "body")):
        raise _NotPlainError
    return body


def _parameters(function: Node) -> list[str]:
    listed = field(function, "parameters")
    return [re.split(r"[:=]", text(one))[0].strip() for one in (parts(listed) if listed else ())]


def _rows(node: Node | None, scope: _Scope) -> tuple[Value, ...]:
    if type(rows := _value(node, scope)) is not tuple:
        raise _NotPlainError
    return rows


def _bound(names: Sequence[str], row: Value) -> _Scope:
    if len(names) == 1:
        return {names[0]: row}
    if type(row) is not tuple or len(row) != len(names):
        raise _NotPlainError
    return dict(zip(names, row, strict=True))


def _block(block: Node, scope: _Scope) -> Iterator[Call]:
    is_block = block.type in ("module", "block", "statement_block")
    functions = {}
    for statement in parts(block) if is_block else [block]:
        node = bare(statement)
        if node.type in _INERT or syntax.is_prose(statement):
            continue
        if assigned := _assignments(node):
            scope |= {text(name): _value(value, scope) for name, value in assigned}
        elif node.type == "function_definition":
            functions[text(field(node, "name"))] = node
        elif node.type in ("for_statement", "for_in_statement"):
            names = re.findall(r"[\w$]+", text(field(node, "left")))
            for row in _rows(field(node, "right"), scope):
                yield from _block(_body(node), scope | _bound(names, row))
        elif node.type == "with_statement" and text(node).startswith("with self.subTest("):
            yield from _block(_body(node), scope)
        elif node.type == "assert_statement":
            yield from _condition(bare(parts(node)[0]), scope)
        elif function := functions.get(text(field(node, "function"))):  # As in check(candidate).
            yield from _block(_body(function), dict(scope))
        elif text(field(node, "function")) != "print":
            yield from _assertion(node, scope)


def _assignments(node: Node) -> list[tuple[Node, Node]]:
    is_declaration = node.type in ("lexical_declaration", "variable_declaration")
    each = parts(node) if is_declaration else [node] if node.type == "assignment" else []
    pairs = [(field(one, "name", "left"), field(one, "value", "right")) for one in each]
    return [(name, value) for name, value in pairs if name and value and name.type == "identifier"]


def _condition(node: Node, scope: _Scope) -> Iterator[Call]:
    operator = text(node.children[1]) if node.child_count == 3 else ""
    if text(node) == "True":
        return
    if operator in ("==", "===", "is"):
        yield _compared(_value(node.children[0], scope), _value(node.children[2], scope))
    elif operator in ("and", "&&"):
        for side in parts(node):
            yield from _condition(bare(side), scope)
    elif operator in ("<", "<=") and re.fullmatch(r"abs\(.*\) *<=? *(?:1e-|0\.0)\d+", text(node)):
        match [child for one in _arguments(node.children[0]) for child in one.children]:
            case [left, minus, right] if minus.type == "-":
                yield _compared(_value(left, scope), _value(right, scope))
            case _:
                raise _NotPlainError
    elif node.children and node.children[0].type in ("not", "!"):
        yield _compared(_value(parts(node)[0], scope), Constant.FALSE)
    else:
        yield _compared(_value(node, scope), Constant.TRUE)


def _assertion(node: Node, scope: _Scope) -> Iterator[Call]:
    callee = field(node, "function")
    if node.type not in syntax.CALLS or not callee or ".not." in re.sub(r"\s", "", text(callee)):
        raise _NotPlainError
    name = text(field(callee, "attribute", "property") or callee)
    expect = next((one for one in walk(callee) if text(field(one, "function")) == "expect"), None)
    given = [*(_arguments(expect)[:1] if expect else ()), *_arguments(node)]
    if _EQUAL.fullmatch(name) and len(given) > 1:
        yield _compared(_value(given[0], scope), _value(given[1], scope))
    elif given and _IMPLIED.get(name) is Constant.TRUE:
        yield from _condition(bare(given[0]), scope)
    elif given and name in _IMPLIED:
        yield _compared(_value(given[0], scope), _IMPLIED[name])
    else:
        raise _NotPlainError


def _compared(left: Value, right: Value) -> Call:
    made, result = (left, right) if isinstance(left, _Made) else (right, left)
    if not isinstance(made, _Made) or isinstance(result, _Made):
        raise _NotPlainError
    return Call(*made, result)


def _arguments(call: Node) -> list[Node]:
    listed = field(call, "arguments")
    return parts(listed) if listed else []


def _value(node: Node | None, scope: _Scope) -> Value:
    if not node:
        raise _NotPlainError
    node = bare(node)
    if text(node) in scope:
        return scope[text(node)]
    if (literal := literals.whole(text(node))) is not None:
        return literal
    if node.type in ("keyword_argument", "await_expression", "await"):
        return _value(parts(node)[-1], scope)
    callee = text(field(node, "function"))
    if not _DOTTED.fullmatch(callee) or callee.partition(".")[0] in scope:
        raise _NotPlainError
    given, name = _arguments(node), callee.rpartition(".")[2]
    if name == "approx" and given:
        return _value(given[0], scope)
    arguments = list[Value]()
    for one in given:
        is_spread = one.type in ("list_splat", "spread_element")
        arguments += _rows(parts(one)[0], scope) if is_spread else [_value(one, scope)]
    if any(isinstance(argument, _Made) for argument in arguments):
        raise _NotPlainError
    return _Made("" if name == "candidate" else name, tuple(arguments))
