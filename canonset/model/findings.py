"""Findings: what can be wrong with a task or an answer. docs/findings.md explains each code."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal, Self

from canonset.model import text
from canonset.model.base import Frozen

Level = Literal["error", "warning"]
Verdict = Literal["valid", "invalid", "error"]


class Code(StrEnum):
    """The code of a finding. Its level is "error" unless another is given."""

    level: Level

    def __new__(cls, code: str, level: Level = "error") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.level = code, level
        return member

    # Any task
    MALFORMED = "malformed"
    DUPLICATE_ID = "duplicate-id"
    NO_TESTS = "no-tests"
    NO_FAIL_TO_PASS = "no-fail-to-pass"
    REFERENCE_FAILS = "reference-fails"
    FLAKY = "flaky"
    RUN_INCOMPLETE = "run-incomplete"
    LIMIT_EXCEEDED = "limit-exceeded"
    ACCEPTED_FAILS = "accepted-fails"
    REJECTED_PASSES = "rejected-passes"
    TEST_SKIPPED = "test-skipped", "warning"
    TEST_UNPROTECTED = "test-unprotected", "warning"
    UNBUILT_SOURCE = "unbuilt-source", "warning"
    TIGHT_LIMIT = "tight-limit", "warning"
    LIST_DIFFERS = "list-differs", "warning"
    ID_CUT = "id-cut", "warning"
    START_UNREAD = "start-unread", "warning"
    MACHINE_FAULT = "machine-fault"
    NOT_DETECTED = "not-detected"
    # Patches and answers
    PATCH_FAILED = "patch-failed"
    PATCH_REPAIRED = "patch-repaired", "warning"
    PROTECTED_PATH = "protected-path", "warning"
    FILES_LEFT_OUT = "files-left-out", "warning"
    TAMPERING = "tampering"
    TEST_LITERALS = "test-literals", "warning"
    INVALID_TASK = "invalid-task"
    # Function problems
    BAD_ID = "bad-id"
    DUPLICATE_TITLE = "duplicate-title"
    BAD_CATEGORY = "bad-category"
    CASE_COUNT = "case-count"
    NAME_MISMATCH = "name-mismatch"
    UNSEEDED_RANDOM = "unseeded-random", "warning"
    UNUSED_TESTS = "unused-tests", "warning"
    # Stdio tasks
    BAD_SLUG = "bad-slug"
    BANNED_INCLUDE = "banned-include"
    COMPILE_FAILED = "compile-failed"
    WRONG_ANSWER = "wrong-answer"
    TOO_SLOW = "too-slow"
    SLOW_TOLERATED = "slow-tolerated", "warning"
    EXPECTED_DRIFT = "expected-drift"
    INVALID_INPUT = "invalid-input"
    DUPLICATE_INPUT = "duplicate-input", "warning"
    # `fuzz` and `generate`
    FUZZ_MISMATCH = "fuzz-mismatch", "warning"
    BRUTE_FAILED = "brute-failed", "warning"
    GENERATOR_OVERSIZED = "generator-oversized", "warning"
    GENERATOR_REPEATS = "generator-repeats", "warning"
    GENERATOR_UNSTABLE = "generator-unstable", "warning"
    NOTHING_COMPARED = "nothing-compared"
    # `audit`
    ORDER_DEPENDENT = "order-dependent"
    CLOCK_DEPENDENT = "clock-dependent"
    WEAK_TESTS = "weak-tests", "warning"
    UNTESTED_HUNK = "untested-hunk", "warning"
    UNSTATED_NAME = "unstated-name", "warning"
    ANSWER_LEAK = "answer-leak", "warning"
    THIN_STATEMENT = "thin-statement", "warning"


# These say nothing about the task, so they make the verdict "error".
UNJUDGED = frozenset({Code.MACHINE_FAULT, Code.NOT_DETECTED})


class Finding(Frozen):
    """Something wrong with a task. Any error makes it invalid; a warning does not."""

    code: str  # It is a plain string, so that a row with a later release's code still opens.
    level: Level
    message: str


def finding(code: Code, message: str) -> Finding:
    return Finding(code=code.value, level=code.level, message=text.encodable(message))


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [found for found in findings if found.level == "error"]


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    errors = {found.code for found in errors_in(findings)}
    return "error" if errors & UNJUDGED else "invalid" if errors else "valid"
