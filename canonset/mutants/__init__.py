"""Mutants: faulty versions of a reference, made by editing its text. Nothing here runs code."""

from canonset.mutants.changes import ChangedFile, Mutant, changes, reverted_hunks
from canonset.mutants.operators import mutated_lines

__all__ = ["ChangedFile", "Mutant", "changes", "mutated_lines", "reverted_hunks"]
