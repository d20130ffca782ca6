"""HumanEval+ and MBPP+ as EvalPlus releases them: inputs, with no expected values.

The rules that EvalPlus keeps in its code, and not in its rows, are those of its version 0.3.1.
"""

from collections.abc import Callable
from typing import Any

from canonset.errors import MalformedError
from canonset.guest import tagged
from canonset.kinds.function import unread

_TEXTS = ("task_id", "prompt", "entry_point", "canonical_solution")
_SUITES = {"base": "base_input", "plus": "plus_input"}
# EvalPlus grades without these. `contract` filtered the inputs when they were made, and `test` and
# `assertion` are the original tests, whose inputs are in `base_input`.
_SUPERSEDED = ("contract", "test", "assertion")

_HUMANEVAL_COMPARISONS = {"find_zero": "root"}
_MBPP_COMPARISONS = {
    "are_equivalent": "anything",
    "sum_div": "or-zero",
    "surface_Area": "pyramid-area",
    "digit_distance_nums": "padded-distance",
    **dict.fromkeys(("check_str", "text_match_three", "text_starta_endb"), "not-none"),
    **dict.fromkeys(("similar_elements", "find_char_long", "common_in_nested_lists"), "set"),
    **dict.fromkeys(("extract_singly", "larg_nnum", "intersection_array"), "set"),
    **dict.fromkeys(("find_dissimilar", "Diff"), "set"),
}

Restore = Callable[[Any], Any]


def _rows(value: Any) -> list[tuple[Any, ...]]:
    return list(map(tuple, value))


def _nested(value: Any) -> Any:
    return tuple(map(_nested, value)) if isinstance(value, list) else value


def _each(restore: Restore) -> Restore:
    return lambda arguments: list(map(restore, arguments))


def _at(place: int, restore: Restore) -> Restore:
    return lambda given: [*given[:place], restore(given[place]), *given[place + 1 :]]


# JSON has no tuple, set or complex number. These restore MBPP's arguments, by problem.
_RESTORERS: dict[tuple[int, ...], Restore] = {
    (2, 116, 132, 143, 222, 261, 273, 394, 399, 421, 424): _each(tuple),
    (429, 470, 560, 579, 596, 616, 630, 726, 740, 744, 809): _each(tuple),
    (63, 64, 70, 94, 120, 237, 272, 299, 400, 409, 417, 438, 473, 614, 780): _each(_rows),
    (259, 401, 445): _each(lambda rows: tuple(_rows(rows))),
    (580, 615, 791): _each(_nested),
    (75, 413, 444, 753): _at(0, _rows),
    (250, 307, 405, 446, 617, 720, 763, 808): _at(0, tuple),
    (106, 750): _at(1, tuple),
    (115,): _at(0, _each(lambda item: set(item) if item and isinstance(item, list) else {})),
    (124,): lambda given: [float(given[0]), complex(given[1])],
    (252,): _at(0, complex),
    (278,): _at(0, lambda items: tuple(tuple(i) if isinstance(i, list) else i for i in items)),
    (722,): _at(0, lambda mapping: {key: tuple(value) for key, value in mapping.items()}),
}
_RESTORER_BY_ID = {f"Mbpp/{n}": how for numbers, how in _RESTORERS.items() for n in numbers}


def restorer(task_id: str) -> Restore:
    """What turns one of this problem's inputs from JSON into the function's arguments."""
    return _RESTORER_BY_ID.get(task_id, list)


def is_row(row: dict[str, Any]) -> bool:
    return "canonical_solution" in row and any(row.get(k) is not None for k in _SUITES.values())


def convert(row: dict[str, Any]) -> dict[str, Any]:
    for key in _TEXTS:
        if not isinstance(row.get(key), str):
            raise MalformedError(f'looks like EvalPlus, but has no string "{key}"')
    atol = row.get("atol") or 0
    if type(atol) not in (int, float) or not atol >= 0:
        raise MalformedError('has an "atol" that is not a number of 0 or more')
    for why in unread.refusals(row, {*_SUITES.values(), *_SUPERSEDED, "atol"}):
        raise MalformedError(f"is refused: {why}")
    name, prompt, function = row["task_id"], row["prompt"], row["entry_point"]
    is_mbpp = name.lower().startswith("mbpp/")
    comparisons = _MBPP_COMPARISONS if is_mbpp else _HUMANEVAL_COMPARISONS
    inputs = {suite: _inputs(row, key) for suite, key in _SUITES.items()}
    return {
        "id": name,
        "title": function,
        "category": "MBPP+" if is_mbpp else "HumanEval+",
        "description": prompt,
        "prompt": prompt,
        "starterCode": prompt,
        "solution": prompt + row["canonical_solution"],
        "suites": {
            "function": function,
            "compare": comparisons.get(function, "equal"),
            "atol": atol,
            "inputs": {suite: some for suite, some in inputs.items() if some},
        },
    }


def _inputs(row: dict[str, Any], key: str) -> list[Any]:
    inputs = [] if row.get(key) == {} else row.get(key)  # One published row has {} for no inputs.
    if not isinstance(inputs, list) or not all(isinstance(given, list) for given in inputs):
        raise MalformedError(f'looks like EvalPlus, but "{key}" is not an array of argument arrays')
    restore = restorer(row["task_id"])
    try:
        return [tagged.tag(restore(given)) for given in inputs]
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
        why = f'has a "{key}" that does not fit the arguments of EvalPlus\'s {row["task_id"]}'
        raise MalformedError(f"{why}. If the problem is your own, give it another id") from None
