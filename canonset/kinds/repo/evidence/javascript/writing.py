"""Writing examples as tests, at the end of the hidden file whose tests make calls like them."""

import json
import re
from collections.abc import Sequence
from itertools import count

from canonset.kinds.harness import Example
from canonset.kinds.repo.evidence.examples import TOLERANCE, with_listed_tests
from canonset.kinds.repo.evidence.javascript import scripts, sources
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model.tree import File, Tree

_LONGEST_TITLE = 60
_ASSERT = re.compile(r"(?:node:)?assert(?:/strict)?")
_FRACTION = re.compile(r"-?\d+(?:\.\d+|(?:\.\d+)?e-\d+)")


def with_examples(task: ParsedRepo, examples: Sequence[Example]) -> Tree:
    files: dict[str, File] = {}
    unlisted: list[str] = []
    for path, home in sources.test_files(task).items():
        if some := [example for example in dict.fromkeys(examples) if example.home == path]:
            writer = _Writer(home, task.spec.runner)
            tests = [f"{path}::{writer.add(example)}" for example in some]
            files[f"hidden/{path}"] = task.hidden[path]._replace(data=writer.data())
            if any(entry.startswith(f"{path}::") for entry in task.spec.tests):
                unlisted += tests  # The task lists this file's tests one by one.
    if unlisted:
        quoted = (json.dumps(test, ensure_ascii=False) for test in unlisted)
        files["task.toml"] = with_listed_tests(task.toml, quoted)
    return files


class _Writer:
    """Adds tests to one file, with its quotes, semicolons, indentation and line ends."""

    def __init__(self, home: sources.TestFile, runner: str) -> None:
        self._home, source = home, home.source
        self._added = ""
        self._end = ";" if re.search(r"(?m);\s*$", source) else ""
        self._unit = next(iter(re.findall(r"(?m)^([ \t]+)[^\s*]", source)), "  ")
        self._expects = runner in ("jest", "vitest") and bool(re.search(r"\.to[A-Z]", source))
        imported = (name for name, origin in home.imports.items() if _ASSERT.fullmatch(origin))
        self._has_assert = "assert" in imported
        self._assert = "assert"
        if not self._has_assert and re.search(r"""(?<![:"'])\bassert\b""", source):
            self._assert = "nodeAssert"

    def add(self, example: Example) -> str:
        """Returns the title of the new test."""
        call = example.given.removeprefix("await ")
        words = f"{call} throws" if example.raises else f"{call} gives {example.expected}"
        words = words if len(words) <= _LONGEST_TITLE else f"{words[:_LONGEST_TITLE]}..."
        titles = (f"{words} ({number})" if number > 1 else words for number in count(1))
        title = next(t for t in titles if self._string(t) not in self._home.source + self._added)
        check = self._expectation(example) if self._expects else self._assertion(example)
        body = "".join(f"{self._unit}{line}{self._end}\n" for line in (*example.setup, check))
        function = "async () =>" if call != example.given else "() =>"
        head = f"{self._home.test_function}({self._string(title)}, {function} {{"
        self._added += f"\n{head}\n{body}}}){self._end}\n"
        return title

    def data(self) -> bytes:
        home, name, line = self._home, self._assert, ""
        if not (self._expects or self._has_assert):
            origin = self._string("node:assert")
            is_module = any(node.type == "import_statement" for node in home.root.children)
            if is_module or home.path.endswith((".mjs", ".mts")):
                line = f"\nimport {{ strict as {name} }} from {origin}{self._end}"
            else:
                line = f"\nconst {name} = require({origin}){self._end}"
        added = self._added if home.data.endswith(b"\n") else f"\n{self._added}"
        newline = "\r\n" if b"\r\n" in home.data else "\n"
        new_import, tests = (one.replace("\n", newline).encode() for one in (line, added))
        return home.data[: home.imports_end] + new_import + home.data[home.imports_end :] + tests

    def _string(self, text: str) -> str:
        return scripts.spelled(text, self._home.quote)

    def _expectation(self, example: Example) -> str:
        given, expected = example.given, example.expected
        if example.raises:
            what = self._string(example.message) if example.message else expected
            if given.startswith("await "):
                return f"await expect({given.removeprefix('await ')}).rejects.toThrow({what})"
            return f"expect(() => {given}).toThrow({what})"
        if _FRACTION.fullmatch(expected):
            return f"expect({given}).toBeCloseTo({expected}, 6)"
        return f"expect({given}).{'toEqual' if expected[0] in '[{' else 'toBe'}({expected})"

    def _assertion(self, example: Example) -> str:
        given, expected, name = example.given, example.expected, self._assert
        if example.raises:
            facts = {"name": expected, "message": example.message}
            known = {key: fact for key, fact in facts.items() if fact}
            what = f", {scripts.spelled(known, self._home.quote)}" if known else ""
            if given.startswith("await "):
                return f"await {name}.rejects({given.removeprefix('await ')}{what})"
            return f"{name}.throws(() => {given}{what})"
        if _FRACTION.fullmatch(expected):
            return f"{name}.ok(Math.abs({given} - {expected}) < {TOLERANCE})"
        method = "deepStrictEqual" if expected[0] in "[{" else "strictEqual"
        return f"{name}.{method}({given}, {expected})"
