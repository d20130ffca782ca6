"""Function problems: a starter, a solution and a few cases, kept by the thousand in a bank."""

from canonset.kinds.function.task import FunctionTask

__all__ = ["FunctionTask"]
