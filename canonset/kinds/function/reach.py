"""Instrumenting a solution, so that a run reports which of its parts it reached."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from canonset.guest.probes import REACH
from canonset.kinds.function.source import parse


class Marked(NamedTuple):
    """An instrumented source."""

    source: str
    parts: list[range]  # the lines of each, by its number

    def covers(self, line: int, reached: Collection[object]) -> bool:
        """Whether every part that lies on this line was reached."""
        on_it = (number for number, lines in enumerate(self.parts) if line in lines)
        return bool(self.parts) and all(number in reached for number in on_it)


def marked(source: str) -> Marked:
    """Instrument the source. The result has no parts if this Python cannot parse it."""
    marker = _Marker()
    try:
        return Marked(ast.unparse(marker.visit(parse(source))) or source, marker.parts)
    except RecursionError:
        return Marked(source, [])


class _Marker(ast.NodeTransformer):
    """A part is a statement below the top level, or an operand that may be short-circuited."""

    def __init__(self) -> None:
        self.parts: list[range] = []

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.IfExp):
            node.body, node.orelse = self._operand(node.body), self._operand(node.orelse)
        elif isinstance(node, ast.BoolOp):
            node.values[1:] = map(self._operand, node.values[1:])
        elif not isinstance(node, ast.Module | ast.Lambda):
            for block in (getattr(node, name, []) for name in ("body", "orelse", "finalbody")):
                block[:] = [step for one in block for step in (ast.Expr(self._mark(one)), one)]
        return node

    def _operand(self, operand: ast.expr) -> ast.expr:
        return ast.Subscript(ast.Tuple([self._mark(operand), operand]), ast.Constant(1))

    def _mark(self, node: ast.stmt | ast.expr) -> ast.expr:
        self.parts.append(range(node.lineno, (node.end_lineno or node.lineno) + 1))
        return ast.Call(ast.Name(REACH), [ast.Constant(len(self.parts) - 1)], [])
