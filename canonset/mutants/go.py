"""What to mutate in Go, and what to leave alone."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from canonset.mutants.edits import (
    BOOLEANS,
    Edit,
    both_ways,
    changed_number,
    disabled,
    forced,
    quoted,
    swapped_operator,
)
from canonset.mutants.syntax import ancestors, bare, field, is_prose, parts, text, walk

_LOGGING = re.compile(r"(?i:.*\bs?log(?:ger)?)\.(?:Print|Debug|Info|Warn|Error|Trace)\w*")
_MAKES_A_MESSAGE = re.compile(r"errors\.New|fmt\.Errorf|panic|log\.(?:Fatal|Panic)\w*")
_CALLEES = both_ways("min~max", "math.Min~math.Max", "math.Floor~math.Ceil")
_NUMBERS = ("int_literal", "float_literal")
_UPDATES = ("assignment_statement", "inc_statement", "dec_statement")
_EFFECTS = frozenset(
    {*_UPDATES, "expression_statement", "send_statement", "defer_statement", "go_statement"}
    | {"break_statement", "continue_statement"}
)
_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_ZERO = re.compile(r'nil|""|[\w.]+\{\}')


def is_inert(node: Node) -> bool:
    """Whether removing the node would change nothing that a test should check."""
    if node.type == "expression_statement":
        return bool(_LOGGING.fullmatch(text(field(bare(node), "function"))))
    return is_prose(node) or node.type == "import_declaration"


def is_exempt(node: Node) -> bool:
    """Whether only a test of wording, tuning or the platform could catch a mutant in the node."""
    parent = node.parent
    if parent and parent.type == "argument_list" and parent.parent and node.is_named:
        callee = text(field(parent.parent, "function"))
        is_capacity = callee == "make" and _is_capacity(node, parts(parent))
        return is_capacity or bool(_MAKES_A_MESSAGE.fullmatch(callee))
    if node.type == "if_statement" and "runtime.GO" in text(field(node, "condition")):
        return True
    return node.type in ("ERROR", "array_type", "type_declaration") or is_inert(node)


def _is_capacity(argument: Node, arguments: list[Node]) -> bool:
    """Whether this argument of `make` only says how much room to reserve."""
    position = {"slice_type": 2, "map_type": 1}.get(arguments[0].type, len(arguments))
    return argument in arguments[position:]


def edits(node: Node) -> Iterator[Edit]:
    yield from _expressions(node)
    if node.type == "if_statement" and (condition := field(node, "condition")):
        yield from forced(condition, "true", "false")
    elif node.type == "return_statement":
        yield from _results(node)
    elif _can_be_dropped(node):
        yield disabled(node)


def _can_be_dropped(node: Node) -> bool:
    """Whether it is a statement with an effect, and not a part of the head of a loop or an `if`."""
    is_in_block = bool(node.parent and node.parent.type == "statement_list")
    return node.type in _EFFECTS and is_in_block and not text(node).startswith("_ =")


def _expressions(node: Node) -> Iterator[Edit]:
    if node.type in ("binary_expression", *_UPDATES):
        is_text = any(re.match(r'["`]', text(part)) for part in parts(node))
        for token in (child for child in node.children if not child.is_named):
            yield from swapped_operator(token, is_text)
    elif node.type == "unary_expression" and (operand := field(node, "operand")):
        if text(field(node, "operator")) in ("!", "-", "^") and operand.type not in _NUMBERS:
            yield Edit("operator", node, text(operand))
    elif node.type == "call_expression" and (callee := field(node, "function")):
        if text(callee) in _CALLEES:
            yield Edit("operator", callee, _CALLEES[text(callee)])
    elif node.type in ("true", "false"):
        yield Edit("constant", node, BOOLEANS[text(node)])
    elif node.type in _NUMBERS:
        yield from changed_number(node)


def _results(statement: Node) -> Iterator[Edit]:
    """Return zero in place of each value that has no other mutant. For an error, that is nil."""
    function = next((outer for outer in ancestors(statement) if outer.type in _FUNCTIONS), None)
    if not function or not (result := field(function, "result")) or not parts(statement):
        return
    values, types = parts(parts(statement)[0]), _types(result)
    if len(values) != len(types):
        return
    for value, name in zip(values, types, strict=True):
        has_mutant = any(edit for node in walk(value, is_exempt) for edit in _expressions(node))
        if not has_mutant and not _ZERO.fullmatch(text(value)):
            code = f"func({name}) (zero {name}) {{ return }}({text(value)})"
            yield Edit("statement", value, code, f"{quoted(text(value))} becomes the zero value")


def _types(result: Node) -> list[str]:
    if result.type != "parameter_list":
        return [text(result)]
    return [
        text(field(declared, "type"))
        for declared in parts(result)
        for _ in declared.children_by_field_name("name") or [declared]
    ]
