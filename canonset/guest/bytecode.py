"""Lets a run load modules that were compiled beforehand. Nothing in the tree shows it.

The host attaches the bytecode to the request, as a series of entries. An entry is found by a hash
of all that its code depends on, the text that was just read included. So a file that has changed,
even during the run, has no entry and is compiled as usual.
"""

from __future__ import annotations

import builtins
import hashlib
import importlib
import marshal
import mmap
import os
import struct
import sys
from importlib import util
from types import BuiltinFunctionType, CodeType
from typing import Any

_HEADER = struct.Struct("!32s?I")  # an entry's key, whether it is exact, and the size of its code


def key_of(path: str, source: bytes, rewriter: str) -> bytes:
    """`rewriter` is the version of pytest, if that rewrites the module's assertions."""
    compiler = repr((sys.version, util.MAGIC_NUMBER, sys.flags.optimize, rewriter, path))
    return hashlib.sha256(compiler.encode(errors="backslashreplace") + source).digest()


def entry(key: bytes, code: CodeType, is_exact: bool) -> bytes:
    """An entry is exact unless its code may go through a set in another order than its source."""
    data = marshal.dumps(code)
    return _HEADER.pack(key, is_exact, len(data)) + data


class Entries:
    """The entries in a file that cannot be changed. It takes over the descriptor."""

    def __init__(self, handle: int, only_exact: bool = True) -> None:
        self._data = mmap.mmap(handle, 0, mmap.MAP_PRIVATE, mmap.PROT_READ)
        os.close(handle)
        self._places = {}
        offset = 0
        while offset < len(self._data):
            key, is_exact, size = _HEADER.unpack_from(self._data, offset)
            offset += _HEADER.size + size
            if is_exact or not only_exact:
                self._places[key] = slice(offset - size, offset)

    def find(self, path: str, source: bytes, rewriter: str = "") -> CodeType | None:
        place = self._places.get(key_of(path, source, rewriter))
        code: CodeType | None = marshal.loads(self._data[place]) if place else None
        return code

    def serve_imports(self) -> None:
        """Stand in for the compiler in Python's loaders, unless something has customised that."""
        # An import hook may patch this class or any below it, and must then take precedence.
        loader: Any = importlib.import_module("importlib._bootstrap_external").SourceLoader
        compile_source = loader.source_to_code
        if compile_source.__module__ != loader.__module__:
            return

        def source_to_code(own: Any, data: Any, path: Any, *more: Any, **named: Any) -> Any:
            is_plain = type(data) is bytes and type(path) is str and not named
            code = is_plain and _has_usual_compiler() and self.find(path, data)
            return code or compile_source(own, data, path, *more, **named)

        loader.source_to_code = source_to_code

    def serve_pytest(self) -> None:
        """Stand in for pytest's rewriting of assertions, unless something has customised that."""
        import pytest
        from _pytest.assertion import rewrite

        module: Any = rewrite
        if not can_serve(pytest.__version__):
            return
        rewrite_test, usual = module._rewrite_test, _rewriter(module)
        # The first result is only used to write pytest's own cache. It is one of these two.
        gives_a_hash = "source_hash" in rewrite_test.__code__.co_varnames

        def rewritten(path: Any, config: Any) -> Any:
            is_usual = _rewriter(module) == usual and _has_usual_compiler()
            if is_usual and not config.getini("enable_assertion_pass_hook"):
                status, source = os.stat(path), path.read_bytes()
                code = self.find(str(path), source, pytest.__version__)
                if code:
                    return util.source_hash(source) if gives_a_hash else status, code
            return rewrite_test(path, config)

        module._rewrite_test = rewritten


def can_serve(pytest_version: str) -> bool:
    """Whether this release of pytest is known to rewrite a module as `drivers.compile` does."""
    return pytest_version.partition(".")[0] in ("7", "8", "9")


def _rewriter(module: Any) -> object:
    rewriter = module.AssertionRewriter
    return module.rewrite_asserts, module.ast.parse, rewriter, dict(vars(rewriter))


def _has_usual_compiler() -> bool:
    return isinstance(builtins.compile, BuiltinFunctionType)
