"""Applying a git diff to a tree in memory: whole or not at all, and never in reverse.

It follows the rules of `git apply`, and a test compares the two. Running git itself
would need the program, and a copy of the tree on disk for every candidate.
"""

from canonset.patches.apply import Patched, apply
from canonset.patches.diff import PatchError
from canonset.patches.write import between, unified

__all__ = ["PatchError", "Patched", "apply", "between", "unified"]
