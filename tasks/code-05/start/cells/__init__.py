"""Named cells whose formulas read one another."""

from cells.errors import CycleError, UnknownCellError
from cells.sheet import Sheet

__all__ = ["CycleError", "Sheet", "UnknownCellError"]
