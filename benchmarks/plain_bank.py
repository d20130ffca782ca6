"""The baseline for banks: one unsandboxed pass of `exec` and compare, and no more."""

import json
import math
import re
import sys
from typing import Any


def same(actual: Any, expected: Any) -> bool:
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    if isinstance(expected, dict):
        return len(actual) == len(expected) and all(
            same(v, expected[str(k)]) for k, v in actual.items()
        )
    if isinstance(actual, float):
        return math.isclose(actual, expected, rel_tol=1e-6, abs_tol=1e-6)
    return bool(actual == expected)


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as bank:
        for problem in map(json.loads, bank):
            namespace: dict[str, Any] = {}
            exec(problem["solution"], namespace)
            function = namespace[re.findall(r"def (\w+)", problem["starterCode"])[0]]
            if not all(same(function(*c["input"]), c["expected"]) for c in problem["testCases"]):
                sys.exit(f"{problem['id']} fails")
