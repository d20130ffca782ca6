"""Strength: is every case shown to the agent, so that a look-up table passes?"""

from canonset.operations.audit.shown.check import examine

__all__ = ["examine"]
