"""Checking a row of a bank, and reading its tests."""

import functools
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from canonset.errors import MalformedError
from canonset.guest import tagged
from canonset.kinds.function import oracles, source, unread, values
from canonset.model.config import BankRules
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import suggestion

Fields = dict[str, Any]

SOLUTION = "solution.py"  # the file in which a patch or a working copy has its code

_TEXTS = ("id", "title", "category", "difficulty", "description", "starterCode", "solution")
_CODE_TEXTS = ("id", "description", "starterCode", "solution")
_CASE_KEYS = ("input", "expected")
_READ_WITH_CASES = frozenset({*_TEXTS, "testCases"})
_CALLS_AS_CODE = 20


class Cases(NamedTuple):
    """Tests that are data. Only the inputs enter a sandbox."""

    function: str
    ids: Sequence[str]
    inputs: list[str]  # each as JSON
    expected: list[Any]
    expected_json: list[str]

    def for_guest(self) -> Fields:
        return {"function": self.function, "tests": self.inputs}

    def selected(self, ids: Sequence[str]) -> "Cases":
        """Only these cases, in this order."""
        places = list(map(self.ids.index, ids))
        columns = (self.inputs, self.expected, self.expected_json)
        return Cases(self.function, ids, *([column[n] for n in places] for column in columns))

    def as_code(self) -> str:
        lines = (f"assert {self.function}(...) == {value}" for value in self.expected_json)
        return "\n".join([*lines, f"from solution import {self.function}"])


@functools.cache
def _case_ids(number: int) -> list[str]:
    return [f"case {n}" for n in range(1, number + 1)]


class Checks(NamedTuple):
    """Tests that are code."""

    prelude: str  # the task's own helpers, which no candidate can replace
    exports: list[str]  # the names that the tests take from the candidate
    classes: list[str]  # the exports with which the tests build their inputs
    setup: str
    tests: dict[str, str]

    @property
    def ids(self) -> list[str]:
        return list(self.tests)

    def for_guest(self) -> Fields:
        return {**self._asdict(), "tests": list(self.tests.values())}

    def selected(self, ids: Sequence[str]) -> "Checks":
        return self._replace(tests={test: self.tests[test] for test in ids})

    def as_code(self) -> str:
        imports = (f"from solution import {name}" for name in self.exports)
        return "\n".join([*self.tests.values(), self.setup, *imports])


class Suites(NamedTuple):
    """Tests that are lists of inputs, on which a candidate must agree with the solution."""

    function: str
    compare: str  # one of `oracles.COMPARISONS`
    atol: float
    inputs: dict[str, list[Any]]  # by the name of the suite, in the form of `guest.tagged`

    @property
    def ids(self) -> list[str]:
        return list(self.inputs)

    def selected(self, ids: Sequence[str]) -> "Suites":
        return self._replace(inputs={suite: self.inputs[suite] for suite in ids})

    def as_checks(self) -> Checks:
        """Code that makes the first calls of each suite, for a reader or an audit."""
        tests = {
            suite: "\n".join(
                f"{self.function}(*{tagged.loads(values.encode(given))!a})"
                for given in inputs[:_CALLS_AS_CODE]
            )
            for suite, inputs in self.inputs.items()
        }
        return Checks("from math import inf, nan", [self.function], [], "", tests)

    def as_code(self) -> str:
        return self.as_checks().as_code()


Tests = Cases | Checks | Suites


class Submission(NamedTuple):
    """A candidate's source together with the tests to run on it."""

    source: str
    tests: Cases | Checks
    exact_integers: bool
    bytecode: str = ""  # from an earlier run of the same source

    def for_guest(self) -> dict[str, Any]:
        code = {"bytecode": self.bytecode} if self.bytecode else {"source": self.source}
        return code | self.tests.for_guest()


def examine(fields: Fields, rules: BankRules) -> tuple[Tests | None, list[Finding]]:
    problems = list(_bad_texts(fields, _CODE_TEXTS if is_imported(fields) else _TEXTS))
    try:
        tests = _tests(fields)
    except MalformedError as error:
        problems.append(str(error))
    if problems:
        return None, [finding(Code.MALFORMED, problem) for problem in problems]
    if not isinstance(tests, Cases):
        return tests, []
    return tests, [*_shape(fields, tests, rules), *_code(fields, tests)]


def is_imported(fields: Fields) -> bool:
    """Whether the problem came from another format, to which a bank's rules do not apply."""
    return "checks" in fields or _has_suites(fields)


def needs_numpy(tests: Tests) -> bool:
    """Whether the tests import NumPy, as those of HumanEval+ and MBPP+ do when they are code."""
    return isinstance(tests, Checks) and any(map(source.imports_numpy, tests.tests.values()))


def _has_suites(fields: Fields) -> bool:
    return "suites" in fields and "testCases" not in fields


def _tests(fields: Fields) -> Tests:
    tests: Tests
    if "checks" in fields:
        tests, refused = _checks(fields["checks"]), unread.refusals(fields, ())
    elif _has_suites(fields):
        tests, refused = _suites(fields["suites"]), unread.refusals(fields, ())
    else:
        tests = _cases(fields)
        refused = unread.refusals(fields, _READ_WITH_CASES, tests.function)
    if why := "; ".join(refused):
        raise MalformedError(why)
    return tests


def _bad_texts(fields: Fields, keys: tuple[str, ...]) -> Iterator[str]:
    for key in keys:
        if key not in fields:
            near = get_close_matches(key, fields.keys() - set(keys), n=1)
            yield f'the key "{key}" is missing' + "".join(f'; rename "{one}"' for one in near)
        elif type(fields[key]) is not str:
            yield f'"{key}" must be a string, not {values.shown(values.encode(fields[key]))}'
        elif not fields[key].strip() and key != "starterCode":
            yield f'"{key}" must not be empty'


def _cases(fields: Fields) -> Cases:
    cases = fields.get("testCases")
    if type(cases) is not list:
        raise MalformedError('"testCases" must be an array of {"input": [...], "expected": ...}')
    problems = []
    for number, case in enumerate(cases, 1):
        if type(case) is not dict or type(case.get("input")) is not list:
            problems.append(f'case {number}: "input" must be an array of the arguments')
        elif "expected" not in case:
            problems.append(f'case {number}: "expected" is missing. For None, write null')
        elif len(case) > len(_CASE_KEYS):
            problems += (f"case {number}: {why}" for why in unread.refusals(case, _CASE_KEYS))
    if problems:
        raise MalformedError("; ".join(problems[:5]))
    codes = [fields.get(key) for key in ("starterCode", "solution")]
    expected = [case["expected"] for case in cases]
    return Cases(
        source.entry_point(*(code if type(code) is str else "" for code in codes)),
        _case_ids(len(cases)),
        [values.spell(case["input"]) for case in cases],
        expected,
        list(map(values.spell, expected)),
    )


def _checks(given: object) -> Checks:
    match given:
        case {
            "prelude": str(prelude),
            "exports": list(exports),
            "classes": list(classes),
            "setup": str(setup),
            "tests": dict(tests),
        } if all(type(text) is str for text in (*exports, *classes, *tests.values())):
            return Checks(prelude, exports, classes, setup, tests)
    raise MalformedError('"checks" must be as `canonset import` writes it')


def _suites(given: object) -> Suites:
    match given:
        case {
            "function": str(function),
            "compare": str(compare),
            "atol": int(atol) | float(atol),
            "inputs": dict(inputs),
        } if compare in oracles.COMPARISONS and all(map(_is_suite, inputs.values())):
            return Suites(function, compare, atol, inputs)
    raise MalformedError('"suites" must be as `canonset import` writes it')


def _is_suite(inputs: object) -> bool:
    try:
        calls = tagged.loads(values.encode(inputs))
    except (ValueError, RecursionError):
        return False
    return type(calls) is list and set(map(type, calls)) == {list}


def _shape(fields: Fields, cases: Cases, rules: BankRules) -> Iterator[Finding]:
    name, category, difficulty = fields["id"], fields["category"], fields["difficulty"]
    if not re.fullmatch(rules.id_pattern, name):
        yield finding(Code.BAD_ID, f'the id "{name}" does not match {rules.id_pattern}')
    if rules.difficulties and difficulty not in rules.difficulties:
        allowed = ", ".join(rules.difficulties)
        yield finding(Code.MALFORMED, f'"difficulty" must be one of {allowed}, not "{difficulty}"')
    listed = rules.categories.get(category)
    prefix = f"{listed.prefix.removesuffix('-')}-" if listed and listed.prefix else ""
    if rules.categories and not listed:
        hint = suggestion(category, rules.categories)
        yield finding(Code.BAD_CATEGORY, f'canonset.toml lists no category "{category}"{hint}')
    elif not name.startswith(prefix):
        yield finding(
            Code.BAD_CATEGORY, f'ids in "{category}" start with "{prefix}", unlike "{name}"'
        )
    if not rules.min_cases <= len(cases.inputs) <= rules.max_cases:
        wanted = f"{rules.min_cases} to {rules.max_cases}"
        yield finding(Code.CASE_COUNT, f"a problem needs {wanted} cases, not {len(cases.inputs)}")


def _code(fields: Fields, cases: Cases) -> Iterator[Finding]:
    if not cases.function:
        yield finding(Code.NAME_MISMATCH, "the starter defines no function at its top level")
    elif not source.defines(fields["solution"], cases.function):
        yield finding(Code.NAME_MISMATCH, f"the solution does not define `{cases.function}`")
    if draw := source.unseeded_random(fields["solution"]):
        cure = "Take a seed as an argument, and use random.Random(seed)"
        yield finding(Code.UNSEEDED_RANDOM, f"the solution draws with no seed ({draw}). {cure}")
