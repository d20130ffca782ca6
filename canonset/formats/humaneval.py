"""HumanEval, and HumanEvalFix, whose starter is its buggy solution."""

import re
from typing import Any

from canonset.errors import MalformedError

_KEYS = ("task_id", "prompt", "entry_point", "canonical_solution", "test")


def convert(row: dict[str, Any]) -> dict[str, Any]:
    for key in (*_KEYS, *row.keys() & {"buggy_solution"}):
        if not isinstance(row.get(key), str):
            raise MalformedError(f'looks like HumanEval, but has no string "{key}"')
    prompt, function = row["prompt"], row["entry_point"]
    # HumanEvalFix ends its test with the call; HumanEval leaves that to its harness.
    call = "" if re.search(r"^check\(", row["test"], re.MULTILINE) else f"\ncheck({function})\n"
    starter = prompt + row.get("buggy_solution", "")
    return {
        "id": row["task_id"],
        "title": function,
        "category": "HumanEvalFix" if "buggy_solution" in row else "HumanEval",
        "description": starter,
        "prompt": prompt,
        "starterCode": starter,
        "solution": prompt + row["canonical_solution"],
        "checks": {
            # Some tests call a helper that the prompt defines. Some prompts end on a signature.
            "prelude": f"{prompt.rstrip()} pass" if prompt.rstrip().endswith(":") else prompt,
            "exports": [function],
            "classes": [],
            "setup": "",
            "tests": {"check": row["test"] + call},
        },
    }
