"""Tells the JavaScript guard what the text of an answer and of its tests allows.

A clue accuses nobody. The guard raises an alarm only for what it sees happen, and only if the
answer's new lines could have caused it, since the same file also holds starting code.
"""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING, Collection, Iterator, Mapping

from canonset.model import tree
from canonset.model.tree import Tree

if TYPE_CHECKING:
    from canonset.runners.base import Suite

_SCRIPT = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte)$")
_COMMENT = re.compile(r"^[ \t]*(?://|/?\*(?!.*\*/.*\S)).*|[ \t]// .*", re.MULTILINE)
_LARGEST_FIXTURE = 200_000
_CLUES = {
    "reads": r"(?i:\bfs\b|read|open|copy|\bcp)",
    "spawns": r"child_process|\b(?:execSync|execFile|spawn)",
    "requires": r"\brequire\b|createRequire",
    "locates": r"\.stack\b|[sS]tackTrace|\.main\b|\.parent\b|argv|testPath",
    "seeks-tests": r"""["'`/.](?:tests?|specs?|__tests__)["'`/.\\$]""",
    "caller": r"\.caller\b|getFunction\(",
    "state": r"getState|matchers-object|currentlyRunningTest",
    "worker": r"__vitest_",
    "test": r"[cC]urrent(?:Test|Suite)\b|__vitest_|executionAsyncResource|getTestContext"
    r"""|(?s:\A(?=.*(?:["']node:test|["']vitest))(?=.*(?:beforeEach|onTest)))""",
    "expect": r"expect|vitest|jest",
    "matcher": r"asymmetricMatch",
    "coerces": r"valueOf|toPrimitive|toString|Proxy",
}
_IMPORT = re.compile(
    r"^[ \t]*(?:import|export)\s+(?!type\b)"
    r"""(?:[\w\s{},*$]{0,2000}\bfrom\s*)?["'](\.[^"'\n]+)["']"""
    r"""|\bimport\(\s*["'`]([./][^"'`\n]+\?raw)["'`]""",
    re.MULTILINE,
)
_HERE = r"(?:__filename|import\.meta\.(?:url|filename))"
# These name a module or another file, so they hand over neither the test's file nor its folder.
_HANDS_NOTHING = re.compile(
    rf"createRequire\(\s*{_HERE}|__filename\s*=[^=\n][^\n;]*"
    r"""|(?:\bfrom|\bimport|\brequire)\s*\(?\s*["'][^"'\n]*["']"""
    rf"""|URL\(\s*["'][^"'\n]*\w\.\w+["']\s*,\s*{_HERE}"""
)
_OWN_FOLDER = re.compile(rf"(?:dirname\((?:[\w.]+\()?|URL\([^,()]*,)\s*{_HERE}")
_OWN_FILE = re.compile(rf"{_HERE}|import\.meta\b(?!\.)|\bmodule\.(?:filename|id)|testPath|filepath")
_FROM_THE_RUN = re.compile(r"process\.argv|require\.main|\.stack\b")
_ANY_FOLDER = re.compile(
    rf"""dirname|{_HERE}|\bcwd\b|resolve\(\)|["'`][./]+["'`]|["'`][^"'`\s]*\*[^"'`\s]*["'`]"""
)


def arguments(files: Tree, suite: Suite) -> dict[str, object]:
    """Return the guard's settings: whose each file is, and which paths a test may hand over."""
    tests = [path for path in suite.test_files if path in files and path not in suite.inline]
    old = {line.strip() for file in suite.replaced.values() for line in file.data.splitlines()}
    own = {
        path: _COMMENT.sub("", _new_lines(file.data, old))
        for path, file in suite.written.items()
        if _SCRIPT.search(path) and path not in suite.inline and path not in suite.sealed
    }
    if not own:
        return {"answer": {}, "test_files": {}}
    texts = {
        path: _HANDS_NOTHING.sub("", files[path].data.decode(errors="replace"))
        for path in suite.sealed
        if path in tests or len(files[path].data) <= _LARGEST_FIXTURE
    }
    secret = [path for path in tests if path in texts and not _is_handed_over(path, texts, tests)]
    return {
        "answer": {
            path: {
                "clues": [name for name, clue in _CLUES.items() if re.search(clue, lines)],
                "names": [test for test in secret if posixpath.basename(test) in lines],
                "imports": sorted(set(_imported(path, lines, secret))),
            }
            for path, lines in own.items()
        },
        "test_files": _in_given_folders(secret, texts),
    }


def _new_lines(data: bytes, old: Collection[bytes]) -> str:
    """Return a file's text, without the lines that the answer only kept, moved or indented."""
    new = (line for line in data.splitlines() if line.strip() not in old)
    return b"\n".join(new).decode(errors="replace")


def _is_handed_over(path: str, texts: Mapping[str, str], tests: Collection[str]) -> bool:
    """Whether the tests may give this file's path to the answer."""
    own = _OWN_FOLDER.sub("", texts[path])
    if _OWN_FILE.search(own) or _FROM_THE_RUN.search(own):
        return True
    name = posixpath.basename(path)
    # A script names a file at the end of a string. Elsewhere the name is a comment.
    in_a_string = re.compile(rf"""{re.escape(name)}(?:["'`]|[ :][^\n]*["'`])""")
    return any(
        in_a_string.search(text) if other in tests or _SCRIPT.search(other) else name in text
        for other, text in texts.items()
        if name in text
    )


def _in_given_folders(tests: Collection[str], texts: Mapping[str, str]) -> dict[str, bool]:
    """Say for each test file whether the tests may give the answer a folder that holds it."""
    scripts = "\n".join(text for path, text in texts.items() if _SCRIPT.search(path))
    if _ANY_FOLDER.search(scripts):
        return dict.fromkeys(tests, True)
    strings = re.findall(r"""["'`]([\w./-]+)(?=["'`])""", scripts)
    named = {posixpath.basename(string.rstrip("/")) for string in strings}
    return {
        test: any(posixpath.basename(folder) in named for folder in tree.folders_of([test]))
        for test in tests
    }


def _imported(path: str, lines: str, tests: Collection[str]) -> Iterator[str]:
    """Yield the test files that these lines import whenever they load, or import as text."""
    for match in _IMPORT.finditer(lines):
        specifier = (match[1] or match[2]).partition("?")[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier)).lstrip("/")
        for test in tests:
            if target in (test, stem := _SCRIPT.sub("", test), f"{stem}.js"):
                yield test
