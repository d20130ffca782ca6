"""What to mutate in Rust, and what to leave alone. The tests beside the code are never touched."""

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
    swapped_operator,
)
from canonset.mutants.syntax import bare, field, is_prose, parts, text, walk

_MARKS_A_TEST = re.compile(
    r"#!?\[(?:(?:\w+::)*(?:test|bench|rstest|test_case)\b|cfg\((?:all\((?:[^()]*,)?)?test[,)])"
)
_LOGGING = re.compile(r"(?:(?:log|tracing)::)?(?:trace|debug|info|warn|error)|dbg|debug_assert\w*")
_ASKS_THE_PLATFORM = re.compile(r"cfg!?\(.*\b(?:target_\w+|windows)\b")
_METHODS = both_ways(
    "min~max", "any~all", "floor~ceil", "is_some~is_none", "is_ok~is_err", "first~last"
)
_RANGES = both_ways("..~..=")
_NUMBERS = ("integer_literal", "float_literal")
_EFFECTS = frozenset(
    {"call_expression", "assignment_expression", "compound_assignment_expr", "macro_invocation"}
    | {"try_expression", "await_expression", "break_expression", "continue_expression"}
    | {"return_expression"}
)
_DEFAULT = re.compile(r'None|""|vec!\[\]|(?:String|Vec|Hash\w+)::new\(\)|\w+::default\(\)')


def is_test(node: Node) -> bool:
    """Whether only tests compile the node. The attributes before an item are a part of it."""
    if any(_marks_a_test(inner) for inner in _inner_attributes(node)):
        return True
    item = node
    while item.type == "attribute_item" or is_prose(item):
        if not (after := item.next_named_sibling):
            return False
        item = after
    return node.is_named and any(map(_marks_a_test, _attributes(item)))


def _marks_a_test(attribute: Node) -> bool:
    return bool(_MARKS_A_TEST.match("".join(text(attribute).split())))


def _attributes(item: Node) -> Iterator[Node]:
    before = item.prev_named_sibling
    while before and (before.type == "attribute_item" or is_prose(before)):
        if before.type == "attribute_item":
            yield before
        before = before.prev_named_sibling


def _inner_attributes(node: Node) -> list[Node]:
    body = field(node, "body") if node.type == "mod_item" else node
    if not body or node.type not in ("mod_item", "source_file"):
        return []
    return [part for part in parts(body) if part.type == "inner_attribute_item"]


def is_inert(node: Node) -> bool:
    """Whether removing the node would change nothing that a test should check."""
    if node.type == "expression_statement" and _LOGGING.fullmatch(text(field(bare(node), "macro"))):
        return True
    is_import = node.type == "use_declaration" and not text(node).startswith("pub")
    return is_import or is_prose(node) or is_test(node)


def is_exempt(node: Node) -> bool:
    """Whether only a test of wording, tuning or the platform could catch a mutant in the node."""
    match node.type:
        # The grammar does not parse a macro's arguments, which are often a message.
        case "ERROR" | "token_tree" | "macro_definition" | "array_type" | "type_arguments":
            return True
        case "enum_item" | "attribute_item" | "inner_attribute_item":
            return True
        case "arguments" if node.parent:
            callee = text(field(node.parent, "function"))
            return callee.endswith((".expect", "::with_capacity", ".reserve"))
        case "impl_item" if text(field(node, "trait")).endswith(("Debug", "Hash")):
            return True
    conditions = [text(field(node, "condition")), *map(text, _attributes(node))]
    return any(map(_ASKS_THE_PLATFORM.search, conditions)) or is_inert(node)


def edits(node: Node) -> Iterator[Edit]:
    yield from _expressions(node)
    # `if let` binds names, so its condition cannot be replaced.
    if (condition := field(node, "condition")) and not condition.type.startswith("let_"):
        outcomes = ["false"] if node.type == "while_expression" else ["true", "false"]
        yield from forced(condition, *outcomes)
    elif node.type == "expression_statement" and parts(node)[0].type in _EFFECTS:
        if not text(node).startswith(("assert", "unreachable!")):
            yield disabled(node)
    elif node.type == "function_item":
        yield from _result(node)


def _expressions(node: Node) -> Iterator[Edit]:
    tokens = [child for child in node.children if not child.is_named]
    if node.type in ("binary_expression", "compound_assignment_expr"):
        is_text = any(part.type == "string_literal" for part in parts(node))
        yield from swapped_operator(tokens[0], is_text)
    elif node.type == "range_expression" and node.children[-1].is_named:
        if tokens[0].type in _RANGES:
            yield Edit("boundary", tokens[0], _RANGES[tokens[0].type])
    elif node.type == "unary_expression":
        if tokens[0].type in ("!", "-") and (operand := parts(node)[0]).type not in _NUMBERS:
            yield Edit("operator", node, text(operand))
    elif node.type == "call_expression" and (callee := field(node, "function")):
        if text(name := field(callee, "field", "name") or callee) in _METHODS:
            yield Edit("operator", name, _METHODS[text(name)])
    elif node.type == "boolean_literal":
        yield Edit("constant", node, BOOLEANS[text(node)])
    elif node.type in _NUMBERS and node.parent and node != field(node.parent, "field"):
        # A mutant cannot use a negative number, since the type may be unsigned.
        yield from (edit for edit in changed_number(node) if not edit.replacement.startswith("-"))


def _result(function: Node) -> Iterator[Edit]:
    """Return a default in place of a function's last value, if that has no other mutant."""
    body, returned = field(function, "body"), text(field(function, "return_type"))
    if not body or not returned or not parts(body):
        return
    value = parts(body)[-1]
    if value.type.endswith(("_statement", "_declaration")) or _DEFAULT.fullmatch(text(value)):
        return
    has_mutant = any(edit for node in walk(value, is_exempt) for edit in _expressions(node))
    if not has_mutant and text(value) != "Ok(())":
        is_result = re.match(r"[\w:]*Result\b", returned)
        yield Edit(
            "statement", value, "Ok(Default::default())" if is_result else "Default::default()"
        )
