"""The statement and the function that a mutant of Python code lies in."""

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from canonset.model.tree import Tree
from canonset.mutants.changes import Mutant
from canonset.mutants.syntax import ParsedSource, ancestors, field


class Extent(NamedTuple):
    """The lines, counted from 1, by which to tell whether a test runs a mutant."""

    statement: range  # empty if the mutant is not within one statement of a function's body
    function: range  # the outermost function's body; outside any, the mutant's own lines
    is_local: bool = False  # whether one function holds all of the mutant


def extent(mutant: Mutant, source: ParsedSource) -> Extent:
    start, end = mutant.span
    edited = source.data[start:end]
    start += len(edited) - len(edited.lstrip())
    end = start + len(edited.strip())
    node = source.root.descendant_for_byte_range(start, end)
    around = [node, *ancestors(node)] if node else []
    functions = [one for one in around if one.type == "function_definition"]
    body = field(functions[-1], "body") if functions else None
    if not body:
        return Extent(range(0), mutant.lines)

    def lines(first: Node, stop: int) -> range:
        return range(source.line_at(first.start_byte), source.line_at(stop - 1) + 1)

    statement = range(0)
    # A reverted hunk may bring back a branch that other tests take, so it has no one statement.
    if start >= body.start_byte and not mutant.id.startswith("hunk-"):
        inner = next((one for one in around if one.type.endswith("_statement")), body)
        statement = lines(inner, inner.end_byte)
    return Extent(statement, lines(body, body.end_byte), is_local=True)


def all_applied(mutants: Sequence[Mutant], reference: Tree) -> Tree:
    """The reference with several mutants, whose spans must not overlap."""
    for mutant in sorted(mutants, key=lambda one: one.span, reverse=True):
        reference = mutant.applied_to(reference)
    return reference
