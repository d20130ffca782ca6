"""Problems that read standard input and write standard output."""

from canonset.kinds.stdio.task import StdioTask

__all__ = ["StdioTask"]
