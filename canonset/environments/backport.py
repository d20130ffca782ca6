"""Makes the copy of the guest that Python 3.6 and 3.7 import. `guest/__init__.py` leads them to it.

Only what concerns types is rewritten. A module that runs there must avoid other new syntax itself.
"""

import ast
import functools
import itertools
from collections.abc import Iterator

from canonset.environments import cache
from canonset.guest import BACKPORT, layout, newer_typing
from canonset.model.tree import File, Tree


@functools.cache
def guest() -> Tree:
    """The guest's files, together with that copy."""
    copy = {
        f"{BACKPORT}/{path}": File(rewritten(file.data))
        for path, file in cache.guest().items()
        if path.endswith(".py")
    }
    return {**cache.guest(), **copy}


def rewritten(source: bytes) -> bytes:
    """Put a module's annotations in quotes, and import the names that `typing` lacks elsewhere."""
    starts = [0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
    edits = sorted(_edits(ast.parse(source)), key=lambda edit: (edit[0].lineno, edit[0].col_offset))
    for node, text in reversed(edits):
        assert node.end_lineno
        assert node.end_col_offset
        start = starts[node.lineno - 1] + node.col_offset
        end = starts[node.end_lineno - 1] + node.end_col_offset
        source = source[:start] + text.encode() + source[end:]
    return source


def _edits(module: ast.Module) -> Iterator[tuple[ast.stmt | ast.expr, str]]:
    """Yield each node that must change, with its new text."""
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            yield node, ""
        elif isinstance(node, ast.ImportFrom) and node.module == "typing":
            yield node, "; ".join(map(_import_of, node.names))
        elif annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
            yield annotation, repr(ast.unparse(annotation))


def _import_of(name: ast.alias) -> str:
    home = f"{layout.PACKAGE}.newer_typing" if name.name in newer_typing.__all__ else "typing"
    return f"from {home} import {ast.unparse(name)}"
