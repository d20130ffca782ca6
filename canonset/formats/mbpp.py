"""MBPP, whole or sanitised. It has no starter, so the starting code is empty."""

import re
from typing import Any

from canonset.errors import MalformedError
from canonset.kinds.function import source

_IMPORT = re.compile(r"^(?:import|from)[ \t][^\n(;\\]*$", re.MULTILINE)


def convert(row: dict[str, Any]) -> dict[str, Any]:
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
    # The tests rely on the solution's imports, and their setup code relies on its classes.
    prelude = "\n".join([*imports, *_IMPORT.findall(code)])
    used = set(re.findall(r"(?<![.\w])\w+", "\n".join([setup, *tests])))
    exports = (source.top_level_names(code) - source.top_level_names(prelude)) & used
    return {
        "id": str(name),
        "title": text,
        "category": "MBPP",
        "description": text,
        "starterCode": "",
        "solution": code,
        "checks": {
            "prelude": prelude,
            "exports": sorted(exports),
            "classes": re.findall(r"^class[ \t]+(\w+)", code, re.MULTILINE),
            "setup": setup,
            "tests": {f"test {n}": test.strip() for n, test in enumerate(tests, 1)},
        },
    }
