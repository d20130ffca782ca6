"""Fairness: do the tests need something that an agent could only guess?

Reading the code gives suspects. One is reported only if the reference fails the tests once it
does that one thing in another way, and is otherwise the same.
"""

from canonset.operations.audit.unstated.check import examine

__all__ = ["examine"]
