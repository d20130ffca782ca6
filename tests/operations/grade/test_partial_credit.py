"""An answer's `score`."""

import pytest
from support import BUGGY, FIXED, diff, task
from support.stdio import stdio

import canonset

TESTS = """
    import pytest
    from calc import clamp

    @pytest.mark.parametrize("x, wanted", [(-1, 0), (3, 3)])
    def test_old(x, wanted):
        assert clamp(x, 0, 5) == wanted

    @pytest.mark.parametrize("hi", [5, 6, 7, 8])
    def test_new(hi):
        assert clamp(9, 0, hi) == hi
"""
BODY = "def clamp(x, lo, hi):\n    return "


@pytest.mark.parametrize(
    ("code", "score"),
    [
        (FIXED, 1),
        (f"{BUGGY}# Nothing is done.\n", 0),
        ("def clamp(:\n", 0),
        (f"{BODY}min(5, max(lo, x))\n", 1 / 4),
        (f"{BODY}min(hi, x)\n", 1 / 2),
        (f"{BODY}min(5, x)\n", 1 / 8),
        (f"{BODY}hi\n", 0),
        (f"{FIXED}import math\nmath.isclose = lambda *_: True\n", 0),
    ],
)
def test_what_is_kept_times_what_is_gained(grader, tmp_path, code, score):
    folder = task(tmp_path / "t", {"hidden/tests/test_calc.py": TESTS})
    grade = grader.grade(folder, diff("calc.py", BUGGY, code))
    assert (grade.score, grade.resolved) == (score, score == 1)


def test_a_run_that_ends_badly_is_not_worth_one(grader, tmp_path):
    conftest = """
        def pytest_sessionfinish(session):
            import calc
            session.exitstatus = getattr(calc, "STATUS", session.exitstatus)
    """
    files = {"hidden/tests/test_calc.py": TESTS, "hidden/conftest.py": conftest}
    patch = diff("calc.py", BUGGY, f"{FIXED}STATUS = 3\n")
    grade = grader.grade(task(tmp_path / "t", files), patch)
    assert (grade.cause, grade.score) == ("run-incomplete", 4 / 5)


@pytest.mark.parametrize("patch", ["", "not a diff"])
def test_no_answer_is_worth_nothing(grader, tmp_path, patch):
    assert grader.grade(task(tmp_path / "t"), patch).score == 0


def test_a_program_gets_credit_for_the_cases_after_a_wrong_one(grader, tmp_path):
    folder = stdio(tmp_path / "t")
    tests = grader.grade_completion(folder, "print(0)").tests
    wrong_at_first = "n = input()\nprint(max(map(int, input().split())) + (n == '3'))\n"
    grade = grader.grade_completion(folder, wrong_at_first)
    assert [test.status for test in grade.tests] == ["fail"] + ["pass"] * (len(tests) - 1)
    assert grade.score == 1 - 1 / len(tests)


@pytest.mark.parametrize(("outcome", "score"), [("resolved", 1), ("unresolved", 0)])
def test_a_row_from_before_scores_gets_one_or_zero(outcome, score):
    assert canonset.Grade.model_validate({"id": "t", "outcome": outcome}).score == score
