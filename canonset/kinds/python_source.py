"""Reading a task's Python on the host, which never runs it."""

import ast
import warnings
from typing import Any

_FILE = "<canonset problem>"
warnings.filterwarnings("ignore", module=_FILE)  # Odd escapes in a problem are not worth a warning.


def parse(source: str | bytes) -> ast.Module:
    """An empty module if the source does not parse. Running it shows its author the error."""
    try:
        return ast.parse(source, _FILE)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def literals(source: str) -> list[Any]:
    return [node.value for node in ast.walk(parse(source)) if isinstance(node, ast.Constant)]
