"""Mutation operators: typical mistakes, put into the lines that a reference adds or changes."""

import functools
import re
from collections.abc import Iterator

from tree_sitter import Node

from canonset.mutants import go, rust, skip_rules
from canonset.mutants.changes import ChangedFile, Mutant, identity, with_unique_ids
from canonset.mutants.edits import (
    BOOLEANS,
    Edit,
    both_ways,
    changed_number,
    quoted,
    swapped_operator,
)
from canonset.mutants.syntax import CALLS, ParsedSource, ancestors, bare, field, parts, text, walk

# The rest of this module holds the rules for Python, JavaScript and TypeScript.
_OWN_RULES = {"go": (go.edits, go.is_exempt), "rust": (rust.edits, rust.is_exempt)}

_MEMBERSHIP = both_ways("in~not in")
_CALLEES = both_ways("min~max", "any~all", "Math.min~Math.max", "Math.floor~Math.ceil")
_OPERATOR_NODES = frozenset(
    {"comparison_operator", "binary_operator", "boolean_operator", "augmented_assignment"}
    | {"binary_expression", "augmented_assignment_expression", "update_expression"}
)
_BRANCHES = ("if_statement", "elif_clause", "ternary_expression")
_JUMPS = ("raise", "throw", "break", "continue", "delete")
_NUMBERS = ("integer", "float", "number")
_NOTHING = re.compile(r"""None|null|undefined|NotImplemented|""|''|-?1""")


def mutated_lines(change: ChangedFile) -> list[Mutant]:
    if not (source := change.source):
        return []
    scripts = functools.partial(_edits, source=source), skip_rules.is_exempt
    edits_of, is_exempt = _OWN_RULES.get(source.language, scripts)
    first, last = min(change.lines, default=0), max(change.lines, default=0)

    def is_skipped(node: Node) -> bool:
        is_unchanged = (
            source.line_at(node.end_byte) < first or source.line_at(node.start_byte) > last
        )
        return is_unchanged or is_exempt(node)

    edits = (edit for node in walk(source.root, is_skipped) for edit in edits_of(node))
    mutants = (_mutant(edit, source) for edit in edits)
    return list(with_unique_ids(one for one in mutants if one.lines.start in change.lines))


def _enclosing_names(node: Node) -> list[str]:
    """The functions and classes around a node. They tell identical lines in a file apart."""
    endings = ("_definition", "_declaration", "_declarator", "function_item")
    names = (field(outer, "name") for outer in ancestors(node) if outer.type.endswith(endings))
    return [text(name) for name in names if name]


def _mutant(edit: Edit, source: ParsedSource) -> Mutant:
    start, end = edit.node.byte_range
    before = source.data[source.data.rfind(b"\n", 0, start) + 1 : start].lstrip()
    after = source.data[end:].partition(b"\n")[0].rstrip()
    line = source.line_at(start)
    old, new, scopes = text(edit.node), edit.replacement, _enclosing_names(edit.node)
    name = identity(edit.kind, source.path, scopes, before, old, new, after)
    description = edit.description or f"{quoted(old)} becomes {quoted(new)}"
    return Mutant(name, source.path, range(line, line + 1), description, (start, end), new.encode())


def _edits(node: Node, source: ParsedSource) -> Iterator[Edit]:
    yield from _operators(node)
    yield from _constants(node)
    yield from _conditions(node, source)
    if _can_be_dropped(node):
        nothing = "pass" if source.is_python else ";"
        yield Edit("statement", node, nothing, f"{quoted(text(node))} is dropped")
    elif node.type == "return_statement" and _has_no_other_mutant(node, source):
        yield Edit("statement", node, "return None" if source.is_python else "return;")


def _operators(node: Node) -> Iterator[Edit]:
    if node.type in _OPERATOR_NODES:
        is_text = any(part.type in ("string", "template_string") for part in parts(node))
        for token in (child for child in node.children if not child.is_named):
            yield from swapped_operator(token, is_text)
            if node.type == "comparison_operator" and token.type in _MEMBERSHIP:
                yield Edit("comparison", token, _MEMBERSHIP[token.type])
    elif node.type in ("not_operator", "unary_operator", "unary_expression"):
        operand = field(node, "argument")
        is_number = operand and operand.type in _NUMBERS
        if node.children[0].type in ("not", "!", "-", "~") and not is_number:
            yield Edit("operator", node, text(operand))
    elif node.type in CALLS and (callee := field(node, "function")) and text(callee) in _CALLEES:
        yield Edit("operator", callee, _CALLEES[text(callee)])


def _constants(node: Node) -> Iterator[Edit]:
    if node.type in ("true", "false") and text(node) in BOOLEANS:
        yield Edit("constant", node, BOOLEANS[text(node)])
    elif node.is_named and node.type in _NUMBERS:
        yield from changed_number(node)


def _conditions(node: Node, source: ParsedSource) -> Iterator[Edit]:
    outcomes = ["true", "false"]
    if node.type in _BRANCHES:
        condition = field(node, "condition")
    elif node.type == "while_statement":
        condition, outcomes = field(node, "condition"), ["false"]
    elif node.type == "if_clause":
        condition, outcomes = parts(node)[0], ["true"]
    elif node.type == "conditional_expression":
        condition = parts(node)[1]
    else:
        return
    if condition and (condition := bare(condition)).type not in ("true", "false"):
        body = field(node, "consequence")
        if body and not field(node, "alternative") and _can_be_dropped(_only_statement(body)):
            outcomes = ["true"]  # "false" would repeat the mutant that drops the statement.
        for outcome in outcomes:
            # `if(x)` and `if-x` need no space, but `ifTrue` would.
            gap = " " if source.data[: condition.start_byte][-1:].isalpha() else ""
            constant = outcome.title() if source.is_python else outcome
            yield Edit("condition", condition, gap + constant)


def _has_no_other_mutant(result: Node, source: ParsedSource) -> bool:
    """Whether a return value has no mutant yet, so that nothing would show if it is untested."""
    values = [value for value in parts(result) if not _NOTHING.fullmatch(text(value))]
    nodes = (node for value in values for node in walk(value, skip_rules.is_exempt))
    return bool(values) and not any(edit for node in nodes for edit in _edits(node, source))


def _only_statement(body: Node) -> Node:
    inner = parts(body)
    return inner[0] if body.type in ("block", "statement_block") and len(inner) == 1 else body


def _can_be_dropped(node: Node) -> bool:
    """Whether a statement is there for its effect. Dropping a definition would only crash."""
    if node.type.removesuffix("_statement") in _JUMPS and node.is_named:
        return True
    if node.type != "expression_statement" or skip_rules.is_exempt(node):
        return False
    inner = bare(node)
    if inner.type == "assignment" and (target := field(inner, "left")):
        is_bound = target.type in ("attribute", "subscript") or _is_bound_before(target, node)
        return is_bound and field(inner, "right") is not None
    return inner.type != "ellipsis" and not text(inner).startswith(("super(", "module.exports"))


def _is_bound_before(target: Node, statement: Node) -> bool:
    scope = statement
    while scope.parent and scope.type not in ("function_definition", "class_definition"):
        scope = scope.parent
    length = statement.start_byte - scope.start_byte
    earlier = (scope.text or b"")[:length].decode(errors="replace")
    names = re.findall(r"\w+", text(target))
    return all(re.search(rf"(?<![\w.]){name}\b", earlier) for name in names)
