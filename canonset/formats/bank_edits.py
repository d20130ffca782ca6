"""Adding a test to one entry of a bank, in that entry's own format."""

import ast
import itertools
import re
from typing import Any

from canonset.formats import evalplus
from canonset.formats.json_edits import appended, replaced
from canonset.guest import tagged
from canonset.kinds.function import examples, values
from canonset.kinds.harness import Example, UnwritableError
from canonset.kinds.python_source import parse


def with_example(entry: str, example: Example) -> str:
    """The JSON text of a well-formed problem, with this test too. Raises UnwritableError."""
    row = values.decode(entry)
    if evalplus.is_row(row):
        suite = "plus_input" if isinstance(row.get("plus_input"), list) else "base_input"
        return appended(entry, [suite], _as_evalplus_has_them(row, example))
    if "canonical_solution" in row:
        return replaced(entry, ["test"], _with_assertion(row["test"], example))
    if "test_list" in row:
        tests = "\n".join(test.strip() for test in row["test_list"])
        return appended(entry, ["test_list"], examples.as_assertion(example, tests))
    if "checks" in row:
        named = row["checks"]["tests"]
        name = next(name for n in itertools.count(1) if (name := f"audit {n}") not in named)
        assertion = examples.as_assertion(example, "\n".join(named.values()))
        return appended(entry, ["checks", "tests"], assertion, key=name)
    if "testCases" in row:
        return appended(entry, ["testCases"], examples.as_case(example))
    *_, suite = row["suites"]["inputs"]
    arguments = tagged.tag(examples.arguments_of(example))
    return appended(entry, ["suites", "inputs", suite], arguments)


def _as_evalplus_has_them(row: dict[str, Any], example: Example) -> object:
    """The arguments as JSON, from which EvalPlus restores the tuples of some problems."""
    arguments = examples.arguments_of(example)
    try:
        plain = values.decode(values.encode(arguments))
        restored = evalplus.restorer(row["task_id"])(plain)
    except (TypeError, ValueError, LookupError, AttributeError):
        plain = restored = None
    if repr(restored) != repr(arguments):
        raise UnwritableError("JSON cannot hold its input")
    return plain


def _with_assertion(test: str, example: Example) -> str:
    """HumanEval's test code, with one more line at the end of `check`."""
    functions = (node for node in parse(test).body if isinstance(node, ast.FunctionDef))
    check = {function.name: function for function in functions}.get("check")
    if not check or len(check.args.args) != 1 or check.body[0].lineno == check.lineno:
        raise UnwritableError("its test has no `check(candidate)` to add a line to")
    assertion = examples.as_assertion(example, test, alias=check.args.args[0].arg)
    lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", test)
    first = check.body[0]
    indent = lines[first.lineno - 1][: first.col_offset]
    before = "".join(lines[: check.end_lineno]).rstrip("\r\n")
    line_end = "\r\n" if "\r\n" in test else "\n"
    return before + line_end + indent + assertion + test[len(before) :]
