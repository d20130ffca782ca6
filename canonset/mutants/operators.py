"""The slips that people make, made on purpose in the lines that a reference adds or changes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from canonset.mutants import skip_rules
from canonset.mutants.changes import Change
from canonset.mutants.mutant import Mutant, identity, told_apart
from canonset.mutants.syntax import CALLS, Source, bare, field, parts, text, walk


def _both_ways(*pairs: str) -> dict[str, str]:
    return {a: b for pair in pairs for a, b in (pair.split("~"), pair.split("~")[::-1])}


_SWAPS = {
    "boundary": _both_ways("<~<=", ">~>="),
    "comparison": _both_ways("==~!=", "===~!==", "is~is not"),
    "operator": _both_ways("+~-", "+=~-=", "++~--", "and~or", "&&~||", "&~|", "&=~|=", "<<~>>")
    | {"*": "+", "/": "*", "//": "*", "%": "*", "**": "*", "^": "|", "??": "&&"}
    | {"*=": "+=", "/=": "*=", "//=": "*=", "%=": "*=", "^=": "|=", "<<=": ">>=", ">>=": "<<="},
}
_MEMBERSHIP = _both_ways("in~not in")
_REVERSALS = _both_ways("<~>", "<=~>=")
_CALLEES = _both_ways("min~max", "any~all", "Math.min~Math.max", "Math.floor~Math.ceil")
_TRUTHS = _both_ways("True~False", "true~false")
_HOLD_OPERATORS = frozenset(
    {"comparison_operator", "binary_operator", "boolean_operator", "augmented_assignment"}
    | {"binary_expression", "augmented_assignment_expression", "update_expression"}
)
_BRANCHES = ("if_statement", "elif_clause", "ternary_expression")
_JUMPS = ("raise", "throw", "break", "continue", "delete")
_NUMBERS = ("integer", "float", "number")
_NOTHING = re.compile(r"""None|null|undefined|NotImplemented|""|''|-?1""")
_QUOTED = 60


class Edit(NamedTuple):
    kind: str
    node: Node
    replacement: str
    description: str = ""


def mutated_lines(change: Change) -> list[Mutant]:
    if not (source := change.source):
        return []
    first, last = min(change.lines, default=0), max(change.lines, default=0)

    def is_aside(node: Node) -> bool:
        is_far = source.line_at(node.end_byte) < first or source.line_at(node.start_byte) > last
        return is_far or skip_rules.is_arid(node)

    edits = (edit for node in walk(source.root, is_aside) for edit in _edits(node, source))
    mutants = (_mutant(edit, source) for edit in edits)
    return list(told_apart(one for one in mutants if one.lines.start in change.lines))


def _owners(node: Node) -> list[str]:
    """The functions and classes around it, so that a mark cannot pass to another's like line."""
    names = []
    while node.parent:
        node = node.parent
        is_definition = node.type.endswith(("_definition", "_declaration", "_declarator"))
        if is_definition and (name := node.child_by_field_name("name")):
            names.append(text(name))
    return names


def _mutant(edit: Edit, source: Source) -> Mutant:
    start, end = edit.node.byte_range
    before = source.data[source.data.rfind(b"\n", 0, start) + 1 : start].lstrip()
    after = source.data[end:].partition(b"\n")[0].rstrip()
    line = source.line_at(start)
    return Mutant(
        identity(
            edit.kind,
            source.path,
            _owners(edit.node),
            before,
            text(edit.node),
            edit.replacement,
            after,
        ),
        source.path,
        range(line, line + 1),
        edit.description or f"{_quoted(text(edit.node))} becomes {_quoted(edit.replacement)}",
        (start, end),
        edit.replacement.encode(),
    )


def _edits(node: Node, source: Source) -> Iterator[Edit]:
    yield from _operators(node)
    yield from _constants(node)
    yield from _conditions(node, source)
    if _can_be_dropped(node):
        nothing = "pass" if source.is_python else ";"
        yield Edit("statement", node, nothing, f"{_quoted(text(node))} is dropped")
    elif node.type == "return_statement" and _has_no_other_mutant(node, source):
        yield Edit("statement", node, "return None" if source.is_python else "return;")


def _operators(node: Node) -> Iterator[Edit]:
    if node.type in _HOLD_OPERATORS:
        is_text = any(part.type in ("string", "template_string") for part in parts(node))
        for token in (child for child in node.children if not child.is_named):
            for kind, swaps in _SWAPS.items():
                if token.type not in swaps or (is_text and token.type in ("+", "+=", "%", "*")):
                    continue
                if kind == "boundary" and skip_rules.is_tie_harmless(node):
                    yield Edit("comparison", token, _REVERSALS[token.type])
                else:
                    yield Edit(kind, token, swaps[token.type])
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
    if node.type in ("true", "false") and text(node) in _TRUTHS:
        yield Edit("constant", node, _TRUTHS[text(node)])
    elif node.is_named and node.type in _NUMBERS and not skip_rules.is_only_a_sign(node):
        spelled = text(node).replace("_", "")
        if whole := re.fullmatch(r"(0|[1-9]\d{0,30}|0[xXoObB][0-9a-fA-F]{1,30})(n?)", spelled):
            yield Edit("constant", node, f"{int(whole[1], 0) + _step(node)}{whole[2]}")
        elif re.fullmatch(r"\d*\.\d*", spelled):  # One with an exponent is a tolerance, or a bound.
            yield Edit("constant", node, f"{float(spelled) + 1:.12}")


def _step(number: Node) -> int:
    """`x < 5` becomes `x < 4`, because `x <= 5` is a mutant already, and the same as `x < 6`."""
    before, after = (text(one) for one in (number.prev_sibling, number.next_sibling))
    return -1 if before in ("<", ">=") or after in (">", "<=") else 1


def _conditions(node: Node, source: Source) -> Iterator[Edit]:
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
            outcomes = ["true"]  # To drop that statement is the same as never to reach it.
        for outcome in outcomes:
            # `if(x)` and `if-x` need no space, but `ifTrue` would.
            gap = " " * source.data[: condition.start_byte][-1:].isalpha()
            yield Edit(
                "condition", condition, gap + (outcome.title() if source.is_python else outcome)
            )


def _has_no_other_mutant(result: Node, source: Source) -> bool:
    """Without one, nothing would show that no test looks at what this returns."""
    values = [value for value in parts(result) if not _NOTHING.fullmatch(text(value))]
    nodes = (node for value in values for node in walk(value, skip_rules.is_arid))
    return bool(values) and not any(edit for node in nodes for edit in _edits(node, source))


def _only_statement(body: Node) -> Node:
    inner = parts(body)
    return inner[0] if body.type in ("block", "statement_block") and len(inner) == 1 else body


def _can_be_dropped(node: Node) -> bool:
    """A statement that is there for its effect. Without a definition, code only crashes."""
    if node.type.removesuffix("_statement") in _JUMPS and node.is_named:
        return True
    if node.type != "expression_statement" or skip_rules.is_arid(node):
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
    earlier = (scope.text or b"")[: statement.start_byte - scope.start_byte].decode(
        errors="replace"
    )
    names = re.findall(r"\w+", text(target))
    return all(re.search(rf"(?<![\w.]){name}\b", earlier) for name in names)


def _quoted(code: str) -> str:
    code = " ".join(code.split())
    return f"`{code}`" if len(code) <= _QUOTED else f"`{code[:_QUOTED]}...`"
