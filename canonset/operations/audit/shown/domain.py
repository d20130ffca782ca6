"""Whether some cases are all the cases that there are. Then a table is a right answer."""

import math
import re
from collections.abc import Collection, Sequence
from decimal import Decimal

from canonset.mutants import ChangedFile, syntax
from canonset.operations.audit.shown import literals
from canonset.operations.audit.shown.literals import Call, Constant, Value

_COMPUTES = re.compile(r"binary_operator|for_\w+|while_statement|augmented_assignment\w*")
_OPERATORS = {"+", "-", "*", "/", "%", "**", "<", ">", "<=", ">="}
_ITEM = r"[\w-]+"
_CHOICE = re.compile(
    rf"\b{_ITEM}(?:, {_ITEM}){{0,60}},? or {_ITEM}|\bone of:? {_ITEM}(?:,? (?:and )?{_ITEM})+"
)


def is_covered(calls: Sequence[Call], statement: str, changes: Sequence[ChangedFile]) -> bool:
    inputs = {call.arguments for call in calls}
    columns = [set(column) for column in zip(*inputs, strict=False)]
    is_product = len(inputs) >= math.prod(map(len, columns))
    if is_product and all(_is_whole(column, statement) for column in columns):
        return True
    return _is_a_table(calls, changes)


def _is_whole(values: Collection[Value], statement: str) -> bool:
    """Whether these are all the values that the statement allows one argument."""
    if all(isinstance(value, Constant) for value in values):
        return len(values) > 1
    plain = " ".join(re.sub(r"""[`"'$]""", "", statement).split())
    numbers = sorted(value for value in values if isinstance(value, Decimal))
    if len(numbers) == len(values) > 1 and numbers[-1] - numbers[0] == len(numbers) - 1:
        low, high, at_most = numbers[0], numbers[-1], r" ?(?:<=|≤|\\leq?) ?"
        dash = r" ?(?:\.\.+|[-\u2013]) ?"
        forms = (
            rf"{low}(?:{at_most}\w+(?:, ?\w+)*{at_most}| (?:to|through) |{dash}){high}"
            rf"|between {low} and {high}|(?:in|range) \[{low}, ?{high}\]"
        )
        if re.search(rf"(?<![\w.])(?:{forms})(?!\w|\.\d)", plain):
            return True
    spelled = {str(value) for value in values}
    for choice in _CHOICE.findall(plain):
        items = set(re.findall(_ITEM, choice)) - {"or", "and", "one", "of"}
        if len(spelled) > 1 and items == spelled - {"one"}:
            return True
    return False


def _is_a_table(calls: Sequence[Call], changes: Sequence[ChangedFile]) -> bool:
    """Whether the reference itself computes nothing, and only spells out these cases."""
    held = set[Value]()
    for change in changes:
        if not change.source:
            return False
        for node in syntax.walk(change.source.root, syntax.is_prose):
            if change.source.line_at(node.start_byte) not in change.lines:
                continue
            if _COMPUTES.fullmatch(node.type) or node.type in _OPERATORS:
                return False
            if node.type in ("string", "integer", "float", "number"):
                held.add(literals.whole(syntax.text(node)))
            elif node.type == "property_identifier":
                held.add(syntax.text(node))
    inputs = {call.arguments for call in calls}
    listed = [given for given in inputs if held.issuperset(given)]
    # One case may be left to an `else`.
    return len(listed) >= max(2, len(inputs) - 1)
