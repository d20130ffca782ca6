"""The tree-sitter grammar for each kind of source file."""

import functools
import importlib

from tree_sitter import Language

PYTHON = "tree_sitter_python", "language"
GRAMMARS = {
    ".py": PYTHON,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), ("tree_sitter_javascript", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("tree_sitter_typescript", "language_typescript")),
    ".tsx": ("tree_sitter_typescript", "language_tsx"),
    ".go": ("tree_sitter_go", "language"),
    ".rs": ("tree_sitter_rust", "language"),
}


@functools.cache
def language(module: str, name: str) -> Language:
    return Language(getattr(importlib.import_module(module), name)())
