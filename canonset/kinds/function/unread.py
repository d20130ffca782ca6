"""Fields that other banks use to change a verdict, and that canonset does not read.

A row with one of them is refused, since passing over it would grade by other rules than its
author's. Any other extra field is taken to be a note.
"""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from canonset.kinds.function.oracles import FLOAT_TOLERANCE

_TOLERANCE = "(abs|rel|absolute|relative|float)?(tol|tolerance)|[ar]tol|eps|epsilon|precision"
# Each pattern matches a key in lower case, without separators. Each text ends a sentence.
_CURES = {
    _TOLERANCE: "Round the function's results, or write the tests as code in HumanEval's format",
    "compar(e|ator|ison)(mode|type|fn)?|checker|unordered|(any|ignore)order|orderinsensitive"
    "|raises|throws|expect(s|ed)?(error|exception)|(expected)?stdout|stdin|inplace"
    "|kwargs|keywordarg(ument)?s|(test)?setup(code)?|testimports|suffix"
    "|(accepted|alternative|alternate)(outputs|answers|results)|expectedany|anyof": (
        "Write the tests as code, in HumanEval's format"
    ),
    "(hidden|private|extra|additional|secret|plus)(tests?|testcases|cases|inputs?)"
    "|(challenge)?test(case)?list|testcases|tests?|testcode|baseinput": (
        "Move its tests in among the row's others"
    ),
    "(timeout|timelimit|memorylimit)(s|ms|sec|seconds|mb)?": "Set [limits] in canonset.toml",
    "skip|disabled|xfail": "Remove what should not be run",
}
_NAMES_THE_FUNCTION = frozenset({"entrypoint", "functionname", "fnname", "funcname"})


def refusals(row: Mapping[str, Any], read: Collection[str], function: str = "") -> Iterator[str]:
    """A reason for each field of a row or a case that is not `read` and cannot be passed over."""
    for key, value in row.items():
        if key in read or (not value and type(value) not in (int, float)):
            continue
        name, cure = _classified(key)
        if name in ("language", "lang") and _is_another_language(value):
            yield f'"{key}" is "{value}", but function problems are in Python'
        elif name in _NAMES_THE_FUNCTION and function and value != function:
            yield f'"{key}" is "{value}", but the starter\'s function is `{function}`'
        elif cure and not _is_the_default(name, value):
            yield f'"{key}" could change a verdict, and canonset does not read it. {cure}'


@functools.lru_cache(maxsize=256)
def _classified(key: str) -> tuple[str, str]:
    name = re.sub(r"[-_ ]", "", key.lower())
    return name, next((cure for keys, cure in _CURES.items() if re.fullmatch(keys, name)), "")


def _is_another_language(value: object) -> bool:
    """The key may also give the language of the statement, such as "en", which is harmless."""
    languages = (
        r"c|c\+\+|cpp|c#|csharp|go|java|javascript|js|typescript|ts|rust|ruby|php|kotlin|swift"
    )
    return isinstance(value, str) and bool(re.fullmatch(languages, value.lower()))


def _is_the_default(name: str, value: object) -> bool:
    if re.fullmatch(_TOLERANCE, name):
        return value == FLOAT_TOLERANCE
    return not value or (name.startswith("compar") and value in ("exact", "equal", "default"))
