"""Instrumenting Python source, so that a run shows which of its parts it reached."""

import ast
import re
from collections.abc import Collection
from typing import NamedTuple

from canonset.guest.probes import REACH
from canonset.kinds.python_source import parse

TYPE_QUESTIONS = "isinstance|issubclass|type|hasattr|getattr|callable"

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
# New inputs keep their types, so they say nothing about what else such a condition may find.
_ASKS_A_TYPE = re.compile(rf"\b(?:None|{TYPE_QUESTIONS})\b")


class Marked(NamedTuple):
    """An instrumented source."""

    source: str
    parts: list[range]  # the lines of each, by its number
    idle: frozenset[int] = frozenset()  # the outcomes that may well be impossible

    def covers(self, line: int, reached: Collection[object]) -> bool:
        """Whether every part that lies on this line was reached."""
        on_it = (number for number, lines in enumerate(self.parts) if line in lines)
        return bool(self.parts) and all(number in reached for number in on_it)


def marked(source: str | bytes, outcomes: bool = False) -> Marked:
    """Instrument the source. The result has no parts if this Python cannot parse it.

    A part is a statement below the top level, or an operand that may be short-circuited. With
    `outcomes`, so is each outcome of a condition, a tie in a comparison, and each way in which
    `min` or `max` can choose between two values.
    """
    marker = _OutcomeMarker() if outcomes else _Marker()
    plain = source if isinstance(source, str) else ""
    try:
        return Marked(
            ast.unparse(marker.visit(parse(source))) or plain, marker.parts, frozenset(marker.idle)
        )
    except (RecursionError, ValueError):
        return Marked(plain, [])


class _Marker(ast.NodeTransformer):
    def __init__(self) -> None:
        self.parts: list[range] = []
        self.idle: list[int] = []

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.IfExp):
            node.body, node.orelse = self._operand(node.body), self._operand(node.orelse)
        elif isinstance(node, ast.BoolOp):
            node.values[1:] = map(self._operand, node.values[1:])
        elif not isinstance(node, ast.Module | ast.Lambda):
            for block in (getattr(node, name, []) for name in ("body", "orelse", "finalbody")):
                block[:] = [step for one in block for step in self._statement(one)]
        return node

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        mark = ast.Expr(self._mark(node))
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return [node, mark] if is_docstring else [mark, node]

    def _operand(self, operand: ast.expr) -> ast.expr:
        return ast.Subscript(ast.Tuple([self._mark(operand), operand]), ast.Constant(1))

    def _mark(self, node: ast.stmt | ast.expr) -> ast.expr:
        self.parts.append(range(node.lineno, (node.end_lineno or node.lineno) + 1))
        return ast.Call(ast.Name(REACH), [ast.Constant(len(self.parts) - 1)], [])


class _OutcomeMarker(_Marker):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        match node:
            case ast.If() | ast.IfExp():
                is_idle = not node.orelse and not _ASKS_A_TYPE.search(ast.unparse(node.test))
                node.test = self._condition(node.test)
                if is_idle:  # The last part is the false outcome, which has no code of its own.
                    self.idle.append(len(self.parts) - 1)
            case ast.comprehension():
                node.ifs[:] = map(self._condition, node.ifs)
            case ast.Compare(left, [operator], [right]) if isinstance(operator, _ORDERINGS):
                result = ast.unparse(ast.Compare(ast.Name("a"), [operator], [ast.Name("b")]))
                return self._noting(node, [left, right], result, "a == b")
            case ast.Call(ast.Name("min" | "max" as name), [left, right], []):
                if not any(isinstance(one, ast.Starred) for one in node.args):
                    return self._noting(node, [left, right], f"{name}(a, b)", "a < b", "a > b")
        return node

    def _condition(self, test: ast.expr) -> ast.expr:
        yes, no = (ast.copy_location(ast.Constant(value), test) for value in (True, False))
        return ast.IfExp(test, self._operand(yes), self._operand(no))

    def _noting(self, node: ast.expr, pair: list[ast.expr], result: str, *cases: str) -> ast.expr:
        """An expression that gives `result` for the pair, and marks each case that holds of it."""
        marks = [f"({case}) is True and {ast.unparse(self._mark(node))}" for case in cases]
        function = ast.parse(f"lambda a, b: ({', '.join(marks)}, {result})[-1]", mode="eval").body
        return ast.copy_location(ast.Call(function, pair, []), node)
