"""`new` finds the tests that always fail without a whole round, where that is safe."""

import tomllib

import pytest
from support import BUGGY, FIXED, HIGH, PYTHON, History, cli, rows

from canonset.model.run import PASSED, Matrix, Outcome, Run
from canonset.operations.making import ignoring
from canonset.operations.making.screening import Screening

MANY = "import pytest\n@pytest.mark.parametrize('n', range(9))\ndef test_n(n): pass"
ROUND = "Running the starting code and the reference"


def made(here, old, fixed=FIXED, status=0):
    """Make a task of a commit with these old tests. Gives its row, `ignore` and whole rounds."""
    (here / "bare.toml").write_text("packages = []")
    history = History(here / "calc")
    history.commit("Start", {"calc.py": BUGGY, "tests/test_many.py": MANY, **old})
    tests = PYTHON["hidden/tests/test_calc.py"]
    history.commit("Fix", {"calc.py": fixed, "tests/test_calc.py": tests})
    flags = ["--sandbox", "native", "--environment", "bare.toml", "--json"]
    done = cli("new", "t", "--repo", "calc", *flags, status=status)
    (row,) = rows(done.stdout)
    if not status:
        cli("check", "t", "--rerun", "--sandbox", "native")
    spec = tomllib.loads((here / "t/task.toml").read_text())
    return row, spec.get("ignore", {}), done.stderr.count(ROUND)


@pytest.mark.slow
def test_a_test_and_a_file_that_always_fail_cost_no_extra_round(here):
    old = {"tests/test_a.py": "def test_a(): assert 1 == 2", "tests/test_b.py": "1 / 0"}
    row, ignore, rounds = made(here, old)
    assert (row["fail_to_pass"], len(row["pass_to_pass"]), rounds) == ([HIGH], 10, 1)
    assert set(ignore) == {"tests/test_a.py::test_a", "tests/test_b.py"}
    assert all(why.startswith("fails before and after the change") for why in ignore.values())


@pytest.mark.slow
@pytest.mark.parametrize(
    "leader",
    ["import calc\ndef test_a(): calc.ready = True; 1 / 0", "import calc\ncalc.ready = True\n1/0"],
    ids=["test", "file"],
)
def test_a_test_that_needs_an_ignored_one_is_ignored_too(here, leader):
    follower = "import calc\ndef test_b(): assert calc.ready"
    row, ignore, rounds = made(here, {"tests/test_a.py": leader, "tests/test_b.py": follower})
    assert row["fail_to_pass"] == [HIGH]
    assert "tests/test_b.py::test_b" in ignore
    assert rounds == 4  # Its result changed, so three rounds must agree after it is ignored.


@pytest.mark.slow
def test_a_test_that_the_commit_breaks_is_kept_although_it_fails_alone_on_the_start(here):
    old = {
        "tests/test_a.py": "import calc\ndef test_a(): calc.top = 5",
        "tests/test_b.py": "import calc\ndef test_b(): assert calc.clamp(9, 0, calc.top) == 9",
    }
    row, ignore, _ = made(here, old, status=1)
    assert not ignore
    assert [found["code"] for found in row["findings"]] == ["reference-fails"]


@pytest.mark.slow
def test_a_test_that_fails_only_in_the_trial_still_makes_three_rounds_agree(here):
    seeded = "import os\ndef test_a(): assert os.environ['PYTHONHASHSEED'] == '2'"
    _, ignore, rounds = made(here, {"tests/test_a.py": seeded})
    assert ignore == {
        "tests/test_a.py::test_a": "is flaky: it gives fail, then pass on the reference"
    }
    assert rounds == 4


def test_the_screening_runs_count_as_evidence_of_flakiness():
    failed = Outcome("fail")
    passing = Run(dict.fromkeys("abc", PASSED))
    later = Matrix.of(passing, [Run({**passing.tests, "b": failed})] * 2)
    last = Matrix.of(Run({**passing.tests, "c": failed}), later.references)
    first = Screening({}, Run({"a": failed}), passing).as_round(later)
    assert set(ignoring.flaky([first, later, last])) == {"a", "b", "c"}
