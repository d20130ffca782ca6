"""MBPP, whole or sanitised, and MBPP+ in the same format. The starting code is empty."""

import re
from typing import Any

from canonset.errors import MalformedError
from canonset.formats import humaneval
from canonset.kinds.function import source, unread
from canonset.model.findings import Code, Finding, finding

_IMPORT = re.compile(r"^(?:import|from)[ \t][^\n(;\\]*$", re.MULTILINE)
_CALLED = re.compile(r"(?<![.\w])(\w+)\(")
_CHALLENGE = "challenge_test_list"
_READ = ("test_list", "test_setup_code", "test_imports", "test", _CHALLENGE)
_NUMBER = re.compile(r"(?:Mbpp/)?(\d+)")


def other_id(name: str) -> str:
    """A problem's id as EvalPlus spells it, given MBPP's own, or the other way round."""
    if not (match := _NUMBER.fullmatch(name)):
        return ""
    return f"Mbpp/{name}" if name == match[1] else match[1]


def unused(row: dict[str, Any]) -> list[Finding]:
    if not row.get(_CHALLENGE):
        return []
    why = f'"{_CHALLENGE}" is left out, as it is from MBPP\'s published scores'
    cure = "Set challenge_tests to true or false under [bank] in canonset.toml"
    return [finding(Code.UNUSED_TESTS, f"{why}. {cure}")]


def convert(row: dict[str, Any], with_challenge: bool = False) -> dict[str, Any]:
    match {"text": row.get("prompt"), "test_setup_code": "", "test_imports": [], **row}:
        case {
            "task_id": int(name) | str(name),
            "text": str(text),
            "code": str(code),
            "test_list": list(tests),
            "test_setup_code": str(setup),
            "test_imports": list(imports),
        } if all(isinstance(line, str) for line in (*tests, *imports)):
            pass
        case _:
            raise MalformedError("looks like MBPP, but lacks a task_id, text, code or test_list")
    for why in unread.refusals(row, _READ):
        raise MalformedError(f"is refused: {why}")
    named = {f"test {n}": test.strip() for n, test in enumerate(tests, 1)}
    if with_challenge:
        named |= _challenge_tests(row)
    # The tests rely on the solution's imports, and their setup code relies on its classes.
    prelude = "\n".join([*imports, *_IMPORT.findall(code)])
    used = set(re.findall(r"(?<![.\w])\w+", "\n".join([setup, *named.values()])))
    defined = source.top_level_names(code) - source.top_level_names(prelude)
    exports = defined & used
    if plus := row.get("test"):
        if not isinstance(plus, str):
            raise MalformedError('has a "test" that is not a string of code')
        exports |= (defined - set(source.functions(plus))) & set(_CALLED.findall(plus))
        named["plus"] = _larger_suite(plus, exports)
        name = f"Mbpp/{name}" if str(name).isdecimal() else name
    return {
        "id": str(name),
        "title": text,
        "category": "MBPP+" if plus else "MBPP",
        "description": text,
        "starterCode": "",
        "solution": code,
        "checks": {
            "prelude": prelude,
            "exports": sorted(exports),
            "classes": re.findall(r"^class[ \t]+(\w+)", code, re.MULTILINE),
            "setup": setup,
            "tests": named,
        },
    }


def _challenge_tests(row: dict[str, Any]) -> dict[str, str]:
    tests = row.get(_CHALLENGE) or []
    if not isinstance(tests, list) or not all(isinstance(test, str) for test in tests):
        raise MalformedError(f'has a "{_CHALLENGE}" that is not an array of strings')
    return {f"challenge {n}": test.strip() for n, test in enumerate(tests, 1)}


def _larger_suite(test: str, exports: set[str]) -> str:
    """MBPP+ runs its suite at the top level. Some copies wrap it in HumanEval's `check`."""
    if not re.search(r"^def check\(", test, re.MULTILINE):
        return test
    if len(exports) != 1:
        raise MalformedError('has a "test" that defines `check`, but no one function to give to it')
    return humaneval.with_call(test, *exports)
