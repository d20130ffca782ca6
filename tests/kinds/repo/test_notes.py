"""An answer costs one run, once the reference has run on this machine."""

import pytest
from support import BUGGY, FIXED, cli, diff, task

import canonset
from canonset.kinds.repo import notes
from canonset.sandbox.pool import PreparedSandbox

# The project patches a module that the guard watches, and takes long enough to get a note.
SLOW = f"import math, time\nmath.floor = int\ntime.sleep(0.6)\n{'#' * 100_000}\n"
FILES = {"hidden/tests/test_slow.py": f"{SLOW}def test_slow(): pass\n"}


@pytest.fixture
def graded(here, monkeypatch):
    """Grades in a new grader, and gives the answer's cause and the number of runs of pytest."""
    drivers, run = [], PreparedSandbox.run
    monkeypatch.setattr(
        PreparedSandbox, "run", lambda self, one: drivers.append(one.driver) or run(self, one)
    )

    def grade(code):
        drivers.clear()
        with canonset.Grader(record="samples.jsonl") as grader:
            return grader.grade("t", diff("calc.py", BUGGY, code)).cause, drivers.count("pytest")

    return grade


def test_an_honest_answer_to_an_ordinary_task_costs_one_run(here, graded):
    cli("verify", task(here / "t"))
    assert graded(FIXED) == ("", 1)


@pytest.mark.slow
def test_verify_leaves_what_grading_needs_to_know_of_the_reference(here, graded, monkeypatch):
    cli("verify", task(here / "t", {**FILES, "statement.md": str(here)}))
    assert graded(FIXED) == ("", 1)
    assert graded(f"{BUGGY}# wrong\n") == ("tests-failed", 1)
    # Before an answer is accused, the reference runs once as usual and once traced.
    assert graded(f"import math\nmath.ceil = int\n{FIXED}") == ("tampering", 3)

    monkeypatch.setattr(notes.time, "strftime", lambda *_: "another day")
    assert graded(f"{BUGGY}# wrong\n") == ("tests-failed", 3)
    assert graded(f"{BUGGY}# wrong\n") == ("tests-failed", 1)
