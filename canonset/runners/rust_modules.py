"""Follows `mod` declarations, to tell which file holds each module of a tree's Rust targets."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from canonset.model.tree import Tree
from canonset.runners import cargo_manifest, rust_source
from canonset.runners.rust_source import Block

_DEEPEST = 32


class Modules:
    """The modules of a tree. Each is named as test ids are, such as `src/lib.rs::parser`."""

    def __init__(self, files: Tree) -> None:
        self.paths: dict[str, str] = {}  # by module, for those that have a file of their own
        self._files = files
        self._seen: set[tuple[str, str, bool]] = set()
        self._code: set[str] = set()
        self._tests: set[str] = set()
        for root, is_test in cargo_manifest.roots(files).items():
            self._read(root, root, posixpath.dirname(root), is_test)

    @property
    def test_files(self) -> set[str]:
        """The files that are compiled only for tests."""
        return self._tests - self._code

    def file_of(self, test: str) -> str:
        """Return the file of the innermost module that holds this test."""
        while test not in self.paths and "::" in test:
            test = test.rpartition("::")[0]
        return self.paths.get(test, test)

    def _read(self, module: str, path: str, folder: str, is_test: bool) -> None:
        visit = module.partition("::")[0], path, is_test
        if visit in self._seen or module.count("::") > _DEEPEST:
            return
        self._seen.add(visit)
        block = rust_source.parse(self._files[path].data)
        is_test = is_test or block.is_test
        self.paths.setdefault(module, path)
        (self._tests if is_test else self._code).add(path)
        self._follow(block, module, posixpath.dirname(path), folder, is_test)

    def _follow(self, block: Block, module: str, here: str, folder: str, is_test: bool) -> None:
        """Read a block's modules. `#[path]` starts from `here`, and a plain name from `folder`."""
        for item in (item for item in block.items if item.module):
            name, for_tests = f"{module}::{item.module}", is_test or item.is_test
            below = _join(here, item.path) if item.path else _join(folder, item.module)
            if item.body:
                self._follow(item.body, name, below, below, for_tests)
            elif not item.path:
                for path in (f"{below}.rs", f"{below}/mod.rs"):
                    if path in self._files:
                        self._read(name, path, below, for_tests)
            elif below in self._files:
                # An integration test may reach into the code under test in this way.
                is_code = is_test and not f"/{below}".startswith(f"/{here}/".replace("//", "/"))
                is_code = is_code and not cargo_manifest.is_in_tests(below)
                self._read(name, below, posixpath.dirname(below), for_tests and not is_code)


def tests_in(block: Block) -> Iterator[str]:
    """Yield the name of each test function, and of each module that is only for tests."""
    for item in block.items:
        if item.is_test:
            yield item.module or item.function
        elif item.body:
            yield from tests_in(item.body)


def _join(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))
