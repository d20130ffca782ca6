"""Reading what a script imports, without running it."""

import posixpath
import re
from collections.abc import Iterator

from canonset.model.tree import Tree

SCRIPT = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte)$")
TYPE_TEST = re.compile(
    r"[.-](?:test-d|spec-d|tst|d)\.[cm]?tsx?$|(?:^|/)(?:test-d|dts-test|type-?tests?)/"
    r"|(?:^|/)tests?/(?:types|typescript|typings|flow)/"
)
_SPECIFIER = re.compile(
    rb"""(?:\bfrom|\bimport|\brequire(?:\.resolve|Actual)?|\.mock)\s*\(?\s*["']([\w@.][^"'\s]*)["']"""
)
_EXTENSIONS = ("", ".js", ".ts", ".mjs", ".cjs", ".mts", ".cts", ".jsx", ".tsx", ".json")


def specifiers(data: bytes) -> list[str]:
    return [one.decode(errors="replace") for one in _SPECIFIER.findall(data)]


def package_of(specifier: str) -> str:
    """Return "@a/b" for "@a/b/c", and "a" for "a/b"."""
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def targets(files: Tree, path: str) -> Iterator[str]:
    """The places in the tree that a script imports by a relative path, as it spells them."""
    for specifier in specifiers(files[path].data):
        if specifier.startswith("."):
            yield posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))


def file_at(files: Tree, target: str) -> str | None:
    """The file that an import leads to. TypeScript writes "a.js" for a.ts."""
    stems = (target, re.sub(r"\.[cm]?jsx?$", "", target), posixpath.normpath(f"{target}/index"))
    return next((s + end for s in stems for end in _EXTENSIONS if s + end in files), None)


def reached(files: Tree, paths: list[str]) -> set[str]:
    """These scripts, and all that they import by relative paths, directly or not."""
    seen, waiting = set(), [path for path in paths if path in files]
    while waiting:
        if (path := waiting.pop()) not in seen and SCRIPT.search(path):
            seen.add(path)
            waiting += filter(None, (file_at(files, one) for one in targets(files, path)))
    return seen
