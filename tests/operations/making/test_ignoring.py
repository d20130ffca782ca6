"""Which tests a new task ignores, which it counts as the change's own, and its limits."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.guest.selection import expression
from canonset.model.config import Limits
from canonset.model.run import PASSED, Matrix, Outcome, Run
from canonset.model.tree import File
from canonset.operations.making import ignoring, limits
from canonset.operations.making.own_tests import own_tests
from canonset.projects.changes import SplitChange
from canonset.runners import RUNNERS

FAILED = Outcome("fail", "assertion", "no")
FIX = "t.py::test_fix"


def unusable(start, first, second, own=(FIX,)):
    references = [Run({FIX: PASSED, **tests}) for tests in (first, second)]
    return ignoring.unusable([Matrix.of(Run({FIX: FAILED, **start}), references)], own)


def matches(patterns, test):
    return bool(re.match(expression(patterns), test))


def test_an_id_that_holds_the_time_is_ignored_at_any_time_and_its_neighbours_are_kept():
    runs = [
        {f"t.py::test_a[{time}]": PASSED, "t.py::test_a[x]": PASSED} for time in ("9:59", "10:00")
    ]
    assert unusable(runs[0], *runs) == {
        "t.py::test_a[*:*]": "has an id that changes from run to run"
    }


def test_an_id_that_holds_random_words_costs_every_case_of_its_test():
    runs = [{f"t.py::test_a[{word}]": PASSED, "t.py::test_ab": PASSED} for word in ("qx", "zv")]
    assert list(unusable(runs[0], *runs)) == ["t.py::test_a"]


def test_an_id_that_holds_todays_date_is_ignored_although_both_runs_agree():
    tests = {f"t.py::test_a[{datetime.now(UTC):%Y-%m-%d}]": PASSED, "t.py::test_a[x]": PASSED}
    assert list(unusable(tests, tests, tests)) == ["t.py::test_a[*-*-*]"]


@given(st.lists(st.text("ab1[]*?:- ", min_size=1), min_size=2, max_size=6, unique=True))
def test_every_unstable_id_is_covered_and_the_fix_never_is(parameters):
    ids = [f"t.py::test_a[{one}]" for one in parameters]
    first, second = (dict.fromkeys(ids[at::2], PASSED) for at in (0, 1))
    patterns = unusable(first, first, second)
    assert all(matches(patterns, test) for test in ids)
    assert not matches(patterns, FIX)


def test_a_flaky_test_is_ignored_unless_it_is_the_changes_own():
    runs = {"t.py::test_a": PASSED}, {"t.py::test_a": PASSED}, {"t.py::test_a": FAILED}
    assert unusable(*runs) == {
        "t.py::test_a": "is flaky: it gives pass, then fail on the reference"
    }
    assert unusable(*runs, own=["t.py::test_a"]) == {}


def test_a_test_that_fails_on_the_starting_code_in_only_one_round_is_flaky():
    after = [Run({"t.py::a": PASSED})] * 2
    rounds = [Matrix.of(Run({"t.py::a": before}), after) for before in (PASSED, FAILED)]
    why = "is flaky: it gives pass, then fail on the starting code"
    assert ignoring.unusable(rounds, own=[]) == {"t.py::a": why}


def test_an_own_test_with_an_unstable_id_is_not_ignored():
    first, second = {"t.py::test_a[1]": PASSED}, {"t.py::test_a[2]": PASSED}
    assert unusable(first, first, second, own=[*first, *second]) == {}


def test_a_test_that_the_change_breaks_is_not_ignored():
    assert unusable({"t.py::a": PASSED}, {"t.py::a": FAILED}, {"t.py::a": FAILED}) == {}


def test_without_a_fix_the_changes_own_failure_stays_in_sight():
    run = Run({FIX: FAILED, "t.py::old": FAILED, "t.py::good": PASSED})
    assert list(ignoring.unusable([Matrix.of(run, [run, run])], [FIX])) == ["t.py::old"]


@pytest.mark.parametrize(
    ("runner", "path", "old", "new", "own", "others"),
    [
        (
            "pytest",
            "test_a.py",
            "def test_a():\n    pass\n\ndef test_ab():\n    f(1)\n",
            "def test_a():\n    pass\n\n@mark\ndef test_new(x): 0\n\ndef test_ab():\n    f(2)\n",
            ["test_new[a/b]", "test_ab"],
            ["test_a"],
        ),
        (
            "node",
            "a.test.js",
            "test('adds (a)', () => {\n})\n",
            "test('adds (a)', () => {\r\n})\r\n// Why\r\ntest('adds', () => {\r\n})\r\n",
            ["suite::adds"],
            ["suite::adds (a)", "suite::made at run time"],
        ),
    ],
)
def test_own_tests_are_those_whose_text_changes(runner, path, old, new, own, others):
    start = {path: File(old.encode())}
    change = SplitChange(start, start, {path: File(new.encode())}, [])
    tests = [f"{path}::{name}" for name in (*own, *others)]
    assert own_tests(tests, change, RUNNERS[runner]) == set(tests[: len(own)])


@pytest.mark.parametrize(("slowest", "limit"), [(0.01, 5), (0.8, 10), (20, 120), (90, 300)])
def test_a_tests_limit_leaves_the_slowest_passing_test_room(slowest, limit):
    run = Run({"a": PASSED, "b": Outcome("timeout")}, elapsed={"a": slowest, "b": 120})
    assert limits.fitted(limits.GENEROUS, run) == {"test_seconds": limit, "run_seconds": 1200}


def test_only_the_limits_that_the_reference_met_are_raised():
    run = Run(
        {"a": Outcome("error", limit="memory_mb"), "b": Outcome("timeout", limit="test_seconds")}
    )
    assert limits.raised(Limits(), run) == {"memory_mb": 8192}
