"""What not to mutate: code that no fair test checks, and edits that cannot change a result."""

import re

from tree_sitter import Node

from canonset.mutants.syntax import CALLS, FUNCTIONS, ancestors, bare, field, is_prose, parts, text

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
_KEEPS_A_MESSAGE = re.compile(r"(?:self|this)\.(?:message|msg) = \w+;?")
_NEVER_RUNS = re.compile(r"\bTYPE_CHECKING\b|__name__ *==|require\.main\b")
_ASKS_THE_PLATFORM = re.compile(r"\bsys\.(?:version_info|platform)|\bos\.name|\bprocess\.platform")
_UNCOVERED = re.compile(r"pragma: no (?:cover|mutate)")
_TERNARIES = ("conditional_expression", "ternary_expression")
_EXITS = ("return_statement", "raise_statement", "throw_statement", "continue_statement")
_ASSIGNMENTS = ("assignment", "assignment_expression", "assignment_statement")
_TUNING = re.compile(r"maxsize|stacklevel|timeout|buffering|chunk_?size|flush")


def is_inert(node: Node) -> bool:
    """Whether removing the node would change nothing that a test should check."""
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


def is_exempt(node: Node) -> bool:
    """Whether only a test of wording, tuning or the platform could catch a mutant in the node."""
    match node.type:
        case "ERROR" | "decorator" | "assert_statement" | "enum_body":
            return True
        case "argument_list" | "arguments":
            callee = node.parent and field(node.parent, "function", "constructor")
            return bool(_MAKES_A_MESSAGE.fullmatch(text(callee)))
        case "expression_statement" if _KEEPS_A_MESSAGE.fullmatch(text(node)):
            owners = (field(outer, "name") for outer in ancestors(node) if "class" in outer.type)
            return any(_MAKES_A_MESSAGE.fullmatch(text(name)) for name in owners)
        case "keyword_argument":
            return bool(_TUNING.fullmatch(text(field(node, "name"))))
        case "function_definition" if text(field(node, "name")) in ("__repr__", "__hash__"):
            return True
        case "if_statement" if _ASKS_THE_PLATFORM.search(text(field(node, "condition"))):
            return True
    in_block = node.parent and node.parent.type in ("block", "statement_block")
    if in_block and (before := node.prev_named_sibling) and before.type in _EXITS:
        return node.type != "function_declaration"  # Unreachable code, unless it is hoisted.
    is_statement = node.type.endswith(("_statement", "_clause", "_definition"))
    return is_inert(node) or bool(is_statement and _UNCOVERED.search(text(node).partition("\n")[0]))


def is_only_a_sign(number: Node) -> bool:
    """Whether it is a comparator's 1 or -1, for which 2 or -2 would do as well."""
    results = re.findall(r"(?:\breturn|\belse|[?:]) +(-?1)\b(?! *[-+*/.])", text(_scope(number)))
    value = number.parent if number.parent and text(number.parent) == "-1" else number
    if value.parent and value.parent.type == "expression_list" and not value.parent.children[1:]:
        value = value.parent  # Go puts even one value in a list.
    is_result = value.parent and value.parent.type in (*_TERNARIES, "return_statement")
    return bool(is_result) and text(number) == "1" and set(results) == {"1", "-1"}


def is_tie_harmless(comparison: Node) -> bool:
    """Whether `<` and `<=` give the same result here."""
    operands = set(map(text, parts(comparison)))
    choice = next((n for n in ancestors(comparison) if n.type != "parenthesized_expression"), None)
    if not choice or len(operands) != 2:
        return False
    if choice.type in _TERNARIES:
        outcomes = {text(bare(part)) for part in parts(choice) if bare(part) != comparison}
    else:
        outcomes = _outcomes(choice)
    return _picks_one(outcomes, operands) or _is_tie_settled(comparison, operands)


def _picks_one(outcomes: set[str], operands: set[str]) -> bool:
    """Whether the outcomes amount to `min`, `max` or `abs` of the operands."""
    is_abs = "0" in operands and any(outcomes == {x, f"-{x}"} for x in operands)
    return outcomes == operands or is_abs


def _outcomes(branch: Node) -> set[str]:
    """The two values that an `if` chooses between, such as `high` and `x` in these:

    `if x > high: x = high`, or `if x > high: return high` followed by `return x`.
    """
    if not (body := field(branch, "consequence")):
        return set()
    action = bare(body)
    if branch.type == "if_expression" and (otherwise := field(branch, "alternative")):
        return {text(action), text(bare(parts(otherwise)[0]))}
    if action.type in _ASSIGNMENTS and not field(branch, "alternative"):
        return {text(field(action, "left")), text(field(action, "right"))}
    ending = re.search(r"\breturn +(.*?);?[\s}]*\Z", text(_scope(branch)))
    if action.type == "return_statement" and ending:
        return {*map(text, parts(action)), ending[1]}
    return set()


def _is_tie_settled(comparison: Node, operands: set[str]) -> bool:
    """Whether the operands cannot be equal: under `if a != b`, or after `if a == b: return`."""

    def compares(branch: Node, *operators: str) -> bool:
        condition = branch.type == "if_statement" and field(branch, "condition")
        test = bare(condition) if condition else branch
        is_same = set(map(text, parts(test))) == operands
        return is_same and any(token.type in operators for token in test.children)

    inner = comparison
    for outer in ancestors(comparison):
        if inner == field(outer, "consequence") and compares(outer, "!=", "!=="):
            return True
        before = inner.prev_named_sibling
        if before and (body := field(before, "consequence")) and compares(before, "==", "==="):
            return bare(body).type in ("return_statement", "continue_statement")
        inner = outer
    return False


def _scope(node: Node) -> Node:
    return next((outer for outer in ancestors(node) if outer.type in FUNCTIONS), node)
