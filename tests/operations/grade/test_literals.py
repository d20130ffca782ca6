"""The warning for an answer that holds the hidden tests' values."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BUGGY, FIXED, bank, codes, diff, messages, task
from support.stdio import stdio

import canonset
from canonset.operations.grade.literals import _distinctive

TESTS = {
    "hidden/tests/test_calc.py": """
        from calc import clamp

        def test_high():
            assert clamp(91_000, 0, 48213) == 48213
            assert clamp("walrus", "aardvark", "pelican") == "pelican"
    """
}
TABLE = "def clamp(x, lo, hi):\n    return 48213 if lo == 0 else 'pelican'\n"


def test_a_look_up_table_is_named_and_its_outcome_stands(grader, tmp_path):
    grade = grader.grade(task(tmp_path / "t", TESTS), diff("calc.py", BUGGY, TABLE))
    assert (grade.outcome, grade.score, codes(grade)) == ("resolved", 1, {"test-literals"})
    assert "`48213`, `pelican`" in messages(grade)


@pytest.mark.parametrize("path", ["statement.md", "start/README.md", "reference/notes.txt"])
def test_values_that_the_task_gives_or_needs_are_no_sign(grader, tmp_path, path):
    folder = task(tmp_path / "t", {**TESTS, path: "At most 48213."})
    assert codes(grader.grade(folder, diff("calc.py", BUGGY, TABLE))) == set()


def test_an_answers_own_tests_are_no_sign(grader, tmp_path):
    own = diff("test_mine.py", "", "assert 48213\n")
    assert (
        codes(grader.grade(task(tmp_path / "t", TESTS), diff("calc.py", BUGGY, FIXED) + own))
        == set()
    )


def test_the_cases_of_a_problem_or_a_program_count(grader, tmp_path):
    cases = [{"input": [n], "expected": 2 * n} for n in (1, 2, 61729)]
    [problem] = canonset.load_tasks(bank(tmp_path / "b", {"testCases": cases}))
    grade = grader.grade_completion(problem, "def f(x):\n    return {1: 2, 2: 4}.get(x, 123458)\n")
    assert (grade.outcome, codes(grade)) == ("resolved", {"test-literals"})
    case = {"cases/hidden/z.in": "2\n7 52918\n", "cases/hidden/z.out": "52918\n"}
    grade = grader.grade_completion(stdio(tmp_path / "s", case), "print(52918)")
    assert codes(grade) == {"test-literals"}
    case = {"cases/hidden/z.in": "2\n7 -48271\n", "cases/hidden/z.out": "7\n"}
    grade = grader.grade_completion(stdio(tmp_path / "i", case), "print(48271 and 7)")
    assert codes(grade) == {"test-literals"}


def test_common_values_are_not_distinctive():
    common = b"""f(1024, 65535, 86400, 1000000007, 3.14159, 1e-9, 0.0001, [0, 1, 0, -1], x2345,
        "utf-8", "------", 'abcdefghijklmnopqrstuvwxyz', "node:assert", "__main__")"""
    assert _distinctive(common) == set()
    assert _distinctive(b"[5, 3,\n 8, 1] (5,3,8,1) 7.125 'two words'") == {
        b"5,3,8,1",
        b"7.125",
        b"two words",
    }


@given(st.lists(st.sampled_from([*"'\"`\\[]{}(),.-\n 0179a", "1, 7, 9, 5"])))
def test_any_text_can_be_searched(pieces):
    source = "".join(pieces).encode()
    assert all(b"".join(one.split()) in b"".join(source.split()) for one in _distinctive(source))
