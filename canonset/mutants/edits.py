"""The edits that are spelled the same way in every language that is mutated."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from canonset.mutants import skip_rules
from canonset.mutants.syntax import text


def both_ways(*pairs: str) -> dict[str, str]:
    return {a: b for pair in pairs for a, b in (pair.split("~"), pair.split("~")[::-1])}


BOOLEANS = both_ways("True~False", "true~false")

_SWAPS = {
    "boundary": both_ways("<~<=", ">~>="),
    "comparison": both_ways("==~!=", "===~!==", "is~is not"),
    "operator": both_ways("+~-", "+=~-=", "++~--", "and~or", "&&~||", "&~|", "&=~|=", "<<~>>")
    | {"*": "+", "/": "*", "//": "*", "%": "*", "**": "*", "^": "|", "??": "&&", "&^": "&"}
    | {"*=": "+=", "/=": "*=", "//=": "*=", "%=": "*=", "^=": "|=", "<<=": ">>=", ">>=": "<<="},
}
_REVERSALS = both_ways("<~>", "<=~>=")
_WHOLE = re.compile(r"(0|[1-9]\d{0,30}|0[xXoObB][0-9a-fA-F]{1,30})(n|[iu](?:\d+|size))?")
_FRACTION = re.compile(r"(\d*\.\d*)(f32|f64)?")  # One with an exponent is usually a tolerance.
_LONGEST_QUOTE = 60


class Edit(NamedTuple):
    """New text for one syntax node. `kind` becomes the prefix of the mutant's id."""

    kind: str
    node: Node
    replacement: str
    description: str = ""


def swapped_operator(token: Node, is_text: bool) -> Iterator[Edit]:
    for kind, swaps in _SWAPS.items():
        if token.type not in swaps or (is_text and token.type in ("+", "+=", "%", "*")):
            continue
        if kind == "boundary" and token.parent and skip_rules.is_tie_harmless(token.parent):
            yield Edit("comparison", token, _REVERSALS[token.type])
        else:
            yield Edit(kind, token, swaps[token.type])


def changed_number(number: Node) -> Iterator[Edit]:
    if skip_rules.is_only_a_sign(number):
        return
    digits = text(number).replace("_", "")
    if whole := _WHOLE.fullmatch(digits):
        yield Edit("constant", number, f"{int(whole[1], 0) + _step(number)}{whole[2] or ''}")
    elif fraction := _FRACTION.fullmatch(digits):
        yield Edit("constant", number, f"{float(fraction[1]) + 1:.12}{fraction[2] or ''}")


def _step(number: Node) -> int:
    """-1 or 1. `x < 5` becomes `x < 4`, because `x < 6` would repeat the mutant `x <= 5`."""
    before, after = (text(one) for one in (number.prev_sibling, number.next_sibling))
    return -1 if before in ("<", ">=") or after in (">", "<=") else 1


def forced(condition: Node, *outcomes: str) -> Iterator[Edit]:
    """Fix a condition's value, but keep its text. A compiler may refuse a name that is unused."""
    if text(condition) not in BOOLEANS:
        for outcome in outcomes:
            code = f" {outcome} {'||' if outcome == 'true' else '&&'} ({text(condition)})"
            yield Edit(
                "condition", condition, code, f"{quoted(text(condition))} is always {outcome}"
            )


def disabled(statement: Node) -> Edit:
    """Keep a statement from running, but keep its text, as `forced` does."""
    code = text(statement)
    return Edit("statement", statement, f"if false {{ {code} }}", f"{quoted(code)} is dropped")


def quoted(code: str) -> str:
    code = " ".join(code.split())
    return f"`{code}`" if len(code) <= _LONGEST_QUOTE else f"`{code[:_LONGEST_QUOTE]}...`"
