"""Which submissions must pass and which must fail, by their folders and submissions.yaml."""

import re
from typing import Literal, NamedTuple

from canonset.errors import MalformedError
from canonset.formats.kattis.keys import SubmissionKeys
from canonset.formats.kattis.package import Package, keys_of

_PATH = "submissions/submissions.yaml"
_DEFAULTS = {
    "accepted": {"permitted": ["AC"]},
    "rejected": {"required": ["RTE", "TLE", "WA"]},
    "partially_accepted": {"required": ["RTE", "TLE", "WA"]},
    "wrong_answer": {"required": ["WA"]},
    "time_limit_exceeded": {"required": ["TLE"]},
    "run_time_error": {"required": ["RTE"]},
    "brute_force": {"required": ["RTE", "TLE"]},
}
_GLOB_SIGNS = {"*": "[^/]*", "{": "(?:", ",": "|", "}": ")"}


class Expected(NamedTuple):
    """What a package says of one submission."""

    folder: Literal["accepted", "rejected"] | None  # None if it may either pass or fail
    language: str


class _Rule(NamedTuple):
    """One entry of submissions.yaml."""

    submissions: re.Pattern[str]
    on_all_cases: SubmissionKeys
    on_some_cases: list[SubmissionKeys]


class Expectations:
    """The rules for a package's submissions. Every rule that matches a submission applies."""

    def __init__(self, package: Package) -> None:
        given = package.take_yaml(_PATH) if package.has(_PATH) else {}
        self._rules = [_rule(str(glob), given.get(glob) or {}) for glob in _DEFAULTS | given]

    def of(self, submission: str) -> Expected:
        rules = [rule for rule in self._rules if rule.submissions.match(submission)]
        overall = [rule.on_all_cases for rule in rules]
        partial = [keys for rule in rules for keys in rule.on_some_cases]
        language = next((keys.language for keys in reversed(overall) if keys.language), "")
        if any(keys.must_pass for keys in overall):
            return Expected("accepted", language)
        must_fail = any(keys.must_fail for keys in (*overall, *partial))
        return Expected("rejected" if must_fail else None, language)


def _rule(glob: str, given: object) -> _Rule:
    where = f'{_PATH}, under "{glob}"'
    if not isinstance(given, dict):
        raise MalformedError(f"{where}: there must be a mapping of keys")
    pattern = "".join(_GLOB_SIGNS.get(sign) or re.escape(sign) for sign in glob.rstrip("/"))
    try:
        submissions = re.compile(f"(?:{pattern})(?:/|$)")
    except re.error:
        raise MalformedError(f"{where}: the braces do not match") from None
    groups = {
        key: value
        for key, value in given.items()
        if isinstance(value, dict) and key not in SubmissionKeys.model_fields
    }
    own = {key: value for key, value in given.items() if key not in groups}
    return _Rule(
        submissions,
        keys_of(SubmissionKeys, _DEFAULTS.get(glob, {}) | own, where),
        [keys_of(SubmissionKeys, value, where) for value in groups.values()],
    )
