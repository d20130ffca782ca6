"""Applying a git diff to a tree in memory: whole or not at all, and never in reverse.

The rules are `git apply`'s, and a test holds the two to the same results. Running git itself
would need the program, and a copy of the tree on disk for every candidate.
"""

from canonset.patches.apply import Patched, apply
from canonset.patches.diff import PatchError
from canonset.patches.write import between

__all__ = ["PatchError", "Patched", "apply", "between"]
