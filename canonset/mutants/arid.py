"""Code that no fair test pins down, and edits that cannot change a result."""

import re

from tree_sitter import Node

from canonset.mutants.syntax import CALLS, bare, field, is_prose, parts, text

_TYPES = frozenset(
    {"type", "type_annotation", "type_arguments", "type_parameters", "type_parameter"}
    | {"interface_declaration", "type_alias_declaration", "type_alias_statement", "literal_type"}
    | {"ambient_declaration", "function_signature", "accessibility_modifier"}
    | {"type_predicate_annotation", "asserts_annotation"}
)
_LOGGING = re.compile(
    r"(?i:.*\b_*(?:log|logger|logging))\.(?:debug|info|warn|warning|error|exception|critical|log)"
    r"|console\.(?:debug|info|warn|error|trace)|debug|Error\.captureStackTrace"
)
_DECLARATIONS = frozenset({"__all__", "__version__", "__slots__", "__author__", "__doc__"})
_MAKES_A_MESSAGE = re.compile(r".*(?:Error|Exception|Warning)|(?:warnings\.)?warn")
_NEVER_RUNS = re.compile(r"\bTYPE_CHECKING\b|__name__ *==|require\.main\b")
_ASKS_THE_PLATFORM = re.compile(r"\bsys\.(?:version_info|platform)|\bos\.name|\bprocess\.platform")
_UNCOVERED = re.compile(r"pragma: no (?:cover|mutate)")
_TUNING = re.compile(r"maxsize|stacklevel|timeout|buffering|chunk_?size|flush")


def is_inert(node: Node) -> bool:
    """Whether a program does the same without it, as far as a test should care."""
    if node.type == "expression_statement":
        inner = bare(node)
        if inner.type in CALLS:
            return bool(_LOGGING.fullmatch(text(field(inner, "function"))))
        if inner.type == "assignment":
            return text(field(inner, "left")) in _DECLARATIONS
    if node.type == "if_statement":
        return bool(_NEVER_RUNS.search(text(field(node, "condition"))))
    if node.type == "export_statement" and (declared := field(node, "declaration")):
        return declared.type in _TYPES
    if node.type == "decorated_definition":
        return bool(re.match(r"@(?:\w+\.)?overload\b", text(node)))
    return is_prose(node) or (node.is_named and node.type in _TYPES)


def is_arid(node: Node) -> bool:
    """Whether a mutant in it would only call for a test of wording, tuning or the platform."""
    match node.type:
        case "ERROR" | "decorator" | "assert_statement" | "enum_body":
            return True
        case "argument_list" | "arguments":
            callee = node.parent and field(node.parent, "function", "constructor")
            return bool(_MAKES_A_MESSAGE.fullmatch(text(callee)))
        case "keyword_argument":
            return bool(_TUNING.fullmatch(text(field(node, "name"))))
        case "function_definition" if text(field(node, "name")) in ("__repr__", "__hash__"):
            return True
        case "if_statement" if _ASKS_THE_PLATFORM.search(text(field(node, "condition"))):
            return True
    is_statement = node.type.endswith(("_statement", "_clause", "_definition"))
    return is_inert(node) or bool(is_statement and _UNCOVERED.search(text(node).partition("\n")[0]))


def is_tie_harmless(comparison: Node) -> bool:
    """Whether it only picks the larger or the smaller of two values, or takes a sign away."""
    operands = set(map(text, parts(comparison)))
    choice = comparison.parent
    while choice and choice.type == "parenthesized_expression":
        choice = choice.parent
    if not choice:
        return False
    if choice.type in ("conditional_expression", "ternary_expression"):
        branches = {text(bare(part)) for part in parts(choice) if bare(part) != comparison}
        return branches == operands or (
            "0" in operands and {b.lstrip("-") for b in branches} < operands
        )
    body = field(choice, "consequence")
    if not body:
        return False
    action = bare(body)
    if action.type in ("assignment", "assignment_expression"):
        sides = {text(field(action, "left")), text(field(action, "right"))}
        is_alone = not field(choice, "alternative")
        return is_alone and (
            sides == operands or {s.lstrip("-") for s in sides} | {"0"} == operands
        )
    # `if x > high: return high`, where the way ends in `return x`.
    block = choice.parent and (
        choice.parent.parent if choice.type == "elif_clause" else choice.parent
    )
    ending = re.search(r"\breturn +(.*?);?[\s}]*\Z", text(block))
    returned = set(map(text, parts(action))) if action.type == "return_statement" else set()
    return bool(ending and returned and returned | {ending[1]} == operands)
