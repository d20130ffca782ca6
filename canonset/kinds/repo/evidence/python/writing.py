"""Writing examples as tests, beside the hidden tests that make calls like them."""

import ast
import io
import json
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import NamedTuple

from canonset.kinds.harness import Example
from canonset.kinds.python_source import parse
from canonset.kinds.repo.evidence.examples import TOLERANCE, with_listed_tests
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model.tree import File, Tree
from canonset.runners.unittest import ModuleIndex

_Owner = ast.ClassDef | ast.Module
_LONGEST_NAME, _LONGEST_LINE = 56, 72


class _Style(NamedTuple):
    """How the tests of one class or file are written."""

    uses_self: bool  # They assert with unittest's methods.
    unit: str  # one level of indentation


def with_examples(task: ParsedRepo, examples: Sequence[Example]) -> Tree:
    hidden = task.whole_hidden
    homes = [path for path, file in hidden.items() if task.runner.holds_tests(path, file.data)]
    by_home = defaultdict[str, list[Example]](list)
    for example in dict.fromkeys(examples) if homes else ():
        by_home[example.home if example.home in homes else homes[0]].append(example)
    files: dict[str, File] = {}
    unlisted: list[str] = []
    for path, some in by_home.items():
        file = _TestFile(hidden[path].data, task.spec.runner == "pytest")
        chosen = " ".join([*task.spec.tests, task.spec.command])
        for example in some:
            if names := file.add(example, chosen):
                unlisted += _unlisted(task, path, names)
        if file.data != hidden[path].data:
            files[f"hidden/{path}"] = hidden[path]._replace(data=file.data)
    if unlisted:
        quoted = (json.dumps(test) for test in unlisted)
        files["task.toml"] = with_listed_tests(task.toml, quoted)
    return files


def _unlisted(task: ParsedRepo, path: str, names: Sequence[str]) -> list[str]:
    """The entry that `tests` needs for a new test, if it lists that file's tests one by one."""
    tests = task.spec.tests
    if task.spec.runner == "pytest":
        module, separator = path, "::"
    else:
        index = ModuleIndex(task.with_tests(task.reference.files))
        found = (index.find(entry) for entry in tests)
        module, separator = next((name for name, file in found if file == path), ""), "."
    outer = [separator.join([module, *names[:n]]) for n in range(len(names) + 1)]
    is_selective = module and any(entry.startswith(module + separator) for entry in tests)
    return outer[-1:] if is_selective and set(outer).isdisjoint(tests) else []


def _tests_in(owner: _Owner) -> list[ast.stmt]:
    functions = (n for n in owner.body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    return [function for function in functions if function.name.startswith("test")]


class _TestFile:
    """A file of tests, to which more are added. Its other lines stay as they are."""

    def __init__(self, data: bytes, has_pytest: bool) -> None:
        self._data, self._has_pytest = data, has_pytest
        self._module = parse(data)
        self._lines = data.splitlines(keepends=True)
        self._added = defaultdict[int, list[str]](list)  # by the line that they follow
        self._names = set(re.findall(r"\w+", data.decode(errors="replace")))
        self._owners: list[tuple[_Owner, str]] = [
            (owner, "\n".join(map(ast.unparse, _tests_in(owner))))
            for owner in (*self._module.body, self._module)
            # A decorator of a class may hand arguments to each of its tests.
            if isinstance(owner, _Owner) and _tests_in(owner)
            if not re.search(
                "parametrize|patch",
                " ".join(map(ast.unparse, getattr(owner, "decorator_list", []))),
            )
        ]

    @property
    def data(self) -> bytes:
        if not self._added:
            return self._data
        encoding = tokenize.detect_encoding(io.BytesIO(self._data).readline)[0].removesuffix("-sig")
        ending = "\r\n" if b"\r\n" in self._data else "\n"
        lines = list(self._lines)
        for number, added in self._added.items():
            gap = "" if lines[number - 1].endswith((b"\n", b"\r")) else ending
            text = gap + "".join(line + ending for line in added)
            lines[number - 1] += text.encode(encoding, "backslashreplace")
        return b"".join(lines)

    def add(self, example: Example, chosen: str) -> list[str]:
        """Add a test where most like it are. Return its class, if it has one, and its name."""
        called = set(re.findall(r"(\w+)\(", " ".join([*example.setup, example.given])))
        called -= {"list", "len", "set", "range", "iter"}

        def likeness(pair: tuple[_Owner, str]) -> tuple[bool, int]:
            is_named = getattr(pair[0], "name", None) in re.findall(r"\w+", chosen)
            return is_named, sum(len(re.findall(rf"\b{name}\(", pair[1])) for name in called)

        owner, source = max(self._owners, key=likeness, default=(self._module, ""))
        if not self._module.body or (owner is self._module and not self._has_pytest):
            return []
        tests = _tests_in(owner) or self._module.body
        is_method = isinstance(owner, ast.ClassDef)
        indent = self._indent(tests[-1]) if is_method else ""
        unit = self._indent(getattr(tests[-1], "body", tests)[-1]).removeprefix(indent) or "    "
        style = _Style(is_method and ("self.assert" in source or not self._has_pytest), unit)
        name = self._new_name(example)
        body = [*_setup(example.setup, unit), *_checks(example, style)]
        body[:0] = [line for line in _imports(example, body) if not self._binds(line)]
        lines = [f"def {name}({'self' * is_method}):", *(unit + line for line in body)]
        gap = [""] if is_method else ["", ""]
        self._added[tests[-1].end_lineno or 0] += [*gap, *(indent + line for line in lines)]
        return [owner.name, name] if isinstance(owner, ast.ClassDef) else [name]

    def _indent(self, statement: ast.stmt) -> str:
        line = self._lines[statement.lineno - 1]
        return line[: len(line) - len(line.lstrip())].decode()

    def _binds(self, statement: str) -> bool:
        imports = (n for n in self._module.body if isinstance(n, ast.Import | ast.ImportFrom))
        bound = {alias.asname or alias.name.partition(".")[0] for n in imports for alias in n.names}
        return statement.rpartition(" ")[2] in bound

    def _new_name(self, example: Example) -> str:
        call = re.sub(r"^list\(|^\w+\.(?=\w)", "", example.given)
        call = re.sub(
            r"""\[\]|\{\}|''|(?<=[ (\[=])-(?=\d)""",
            lambda m: " minus " if m[0] == "-" else " empty ",
            call,
        )
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", call)
        while len("_".join(words)) > _LONGEST_NAME and len(words) > 1:
            words.pop()
        stem = "_".join(["test", *words, *(["raises"] if example.raises else [])]).lower()
        choices = (f"{stem}_case_{n}" if n > 1 else stem for n in count(1))
        name = next(name for name in choices if name not in self._names)
        self._names.add(name)
        return name


def _imports(example: Example, body: Sequence[str]) -> list[str]:
    uses_pytest = any(re.search(r"\bpytest\.(?:raises|approx)\(", line) for line in body)
    return [*(["import pytest"] if uses_pytest else []), *example.imports]


def _setup(steps: Sequence[str], unit: str) -> Iterator[str]:
    """The steps, with a loop in place of a long run of calls to one method."""

    def method(step: str) -> str:
        match parse(step).body:
            case [ast.Expr(ast.Call(ast.Attribute(ast.Name()) as callee, [_], []))]:
                return ast.unparse(callee)
        return ""

    for name, group in groupby(steps, method):
        if len(some := list(group)) > 3 and name:
            yield f"for value in [{', '.join(step[len(name) + 1 : -1] for step in some)}]:"
            yield f"{unit}{name}(value)"
        else:
            yield from some


def _checks(example: Example, style: _Style) -> Iterator[str]:
    given, expected = example.given, example.expected
    if example.raises:
        opener = "self.assertRaises" if style.uses_self else "pytest.raises"
        yield f"with {opener}({expected}){' as caught' * bool(example.message)}:"
        yield style.unit + given
        if example.message:
            actual = f"str(caught.{'exception' if style.uses_self else 'value'})"
            yield from _equality(actual, ast.Constant(example.message), style)
    elif not expected:  # It is enough that the step succeeds.
        yield given
    else:
        value = ast.parse(expected, mode="eval").body
        is_split = _has_floats(value) and isinstance(value, ast.List | ast.Tuple | ast.Dict)
        is_bare = not isinstance(ast.parse(given, mode="eval").body, ast.Compare)
        if is_split or not is_bare or len(given) + len(expected) > _LONGEST_LINE:
            yield f"result = {given}"
            given = "result"
        yield from _equality(given, value, style)


def _has_floats(value: ast.expr) -> bool:
    constants = (node.value for node in ast.walk(value) if isinstance(node, ast.Constant))
    return any(isinstance(one, float) for one in constants)


def _equality(actual: str, value: ast.expr, style: _Style) -> Iterator[str]:
    """Assertions that `actual` equals the value. Floats need only be close, at any depth."""
    expected = ast.unparse(value)
    match value:
        case ast.List(items) | ast.Tuple(items) if _has_floats(value):
            yield from _equality(f"len({actual})", ast.Constant(len(items)), style)
            for number, item in enumerate(items):
                yield from _equality(f"{actual}[{number}]", item, style)
        case ast.Dict(keys, items) if _has_floats(value):
            yield from _equality(f"len({actual})", ast.Constant(len(items)), style)
            for key, item in zip(keys, items, strict=True):
                yield from _equality(f"{actual}[{ast.unparse(key or item)}]", item, style)
        case ast.Constant(float(number)) | ast.UnaryOp(_, ast.Constant(float(number))):
            delta = f", delta={number * TOLERANCE:.0e}" if number > 1 else ""
            close = f"assert {actual} == pytest.approx({expected})"
            yield (
                f"self.assertAlmostEqual({actual}, {expected}{delta})" if style.uses_self else close
            )
        case ast.Constant(None):
            yield f"self.assertIsNone({actual})" if style.uses_self else f"assert {actual} is None"
        case _:
            equal = f"assert {actual} == {expected}"
            yield f"self.assertEqual({actual}, {expected})" if style.uses_self else equal
