"""Wrong versions of a reference, made from its text. Nothing here runs any code."""

from canonset.mutants.changes import Change, changes
from canonset.mutants.hunks import reverted_hunks
from canonset.mutants.mutant import Mutant
from canonset.mutants.operators import mutated_lines

__all__ = ["Change", "Mutant", "changes", "mutated_lines", "reverted_hunks"]
