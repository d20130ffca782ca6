"""HumanEval, with HumanEval+ in the same format, and HumanEvalFix, which starts from a bug."""

import re
from typing import Any

from canonset.errors import MalformedError
from canonset.kinds.function import source, unread

_KEYS = ("task_id", "prompt", "entry_point", "canonical_solution", "test")
_OPTIONAL_CODE = ("import", "test_setup")  # HumanEvalPack's
_OTHER_LANGUAGE = re.compile(r"(CPP|Go|Java|JavaScript|Rust)/\d+")
_CALL = re.compile(r"^check\(", re.MULTILINE)


def convert(row: dict[str, Any]) -> dict[str, Any]:
    for key in (*_KEYS, *row.keys() & {"buggy_solution"}, *filter(row.get, _OPTIONAL_CODE)):
        if not isinstance(row.get(key), str):
            raise MalformedError(f'looks like HumanEval, but has no string "{key}"')
    if other := _OTHER_LANGUAGE.fullmatch(row["task_id"]):
        raise MalformedError(f'has a "task_id" in {other[1]}, but function problems are in Python')
    for why in unread.refusals(row, {*_KEYS, *_OPTIONAL_CODE}):
        raise MalformedError(f"is refused: {why}")
    function, imports = row["entry_point"], row.get("import")
    prompt = f"{imports}\n{row['prompt']}" if imports else row["prompt"]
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
            "setup": row.get("test_setup") or "",
            "tests": {"check": with_call(row["test"], function)},
        },
    }


def with_call(test: str, function: str) -> str:
    """A test that defines `check(candidate)`, followed by the call of it."""
    if function in source.functions(test):
        # The test defines a function of the same name, so the candidate's is put aside first.
        test = re.sub(rf"(?m)^check\({re.escape(function)}\)", "", test)
        return f"_candidate = {function}\n{test}\ncheck(_candidate)\n"
    # HumanEvalFix ends its test with the call; HumanEval leaves that to its harness.
    return test if _CALL.search(test) else f"{test}\ncheck({function})\n"
