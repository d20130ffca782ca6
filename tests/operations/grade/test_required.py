"""Which tests an answer must pass, and what happens if the reference cannot pass them here."""

import json
import os
import subprocess

import pytest
from support import BUGGY, FIXED, cli, codes, command, diff, messages, rows, task, write

import canonset
from canonset.formats import portable

UNPROVEN = {
    "reference/calc.py": f"{FIXED}UNITS = {{'km': 1000}}\nSIGN = -1\n",
    "hidden/tests/test_more.py": """
        import pytest, calc

        def pytest_generate_tests(metafunc):
            if "unit" in metafunc.fixturenames:
                metafunc.parametrize("unit", ["m", *getattr(calc, "UNITS", ())])

        def test_unit(unit):
            assert unit == "m" or calc.UNITS[unit] == 1000

        @pytest.mark.skipif(not hasattr(calc, "SIGN"), reason="not there yet")
        def test_sign():
            assert calc.SIGN == -1
    """,
}
MISSING, SKIPPED = "tests/test_more.py::test_unit[km]", "tests/test_more.py::test_sign"


def test_a_test_that_the_start_skips_or_lacks_is_named_and_required(here):
    loaded = canonset.load_task(task(here / "t", UNPROVEN))
    row = canonset.verify(loaded)
    assert (row.verdict, codes(row)) == ("valid", {"test-skipped"})
    assert f"{MISSING} is never run on the starting code" in messages(row)
    assert f"{SKIPPED} is skipped on the starting code" in messages(row)
    assert {MISSING, SKIPPED}.isdisjoint(row.fail_to_pass + row.pass_to_pass)

    # Rows of the first release have no such warning, and must require the same tests.
    old = row.model_copy(update={"findings": []})
    write(here, {"samples.jsonl": old.to_json().encode()})
    additions = {
        "UNITS = {'km': 1000}\nSIGN = -1\n": [],
        "UNITS = {'km': 1}\nSIGN = -1\n": [MISSING],
        "": [MISSING, SKIPPED],
    }
    with canonset.Grader(record="samples.jsonl") as grader:
        for added, unmet in additions.items():
            grade = grader.grade(loaded, diff("calc.py", BUGGY, FIXED + added))
            assert [test.id for test in grade.tests if test.status != "pass"] == unmet
            assert grade.outcome == ("unresolved" if unmet else "resolved")

    exported = portable.of(loaded, old)
    assert {MISSING, SKIPPED} <= set(exported.fail_to_pass)
    assert {MISSING, SKIPPED} <= json.loads(exported.proof["job.json"].data)["required"].keys()


def test_an_answer_may_skip_only_as_many_subtests_as_the_reference(grader, tmp_path):
    tests = """
        import unittest
        from calc import clamp

        class Test(unittest.TestCase):
            def test_all(self):
                for hi in (5, 6, None):
                    with self.subTest(hi=hi):
                        if hi is None:
                            self.skipTest("not specified")
                        self.assertEqual(clamp(9, 0, hi), hi)
    """
    folder = task(tmp_path / "t", {"hidden/tests/test_calc.py": tests})
    assert grader.grade(folder, diff("calc.py", BUGGY, FIXED)).resolved
    skipping = "import unittest\ndef clamp(*_):\n    raise unittest.SkipTest\n"
    grade = grader.grade(folder, diff("calc.py", BUGGY, skipping))
    assert (grade.cause, grade.tests[0].status, codes(grade)) == ("tests-failed", "skip", set())


NEEDS_TWO_CORES = """
    import os, pytest

    @pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
    def test_parallel():
        assert True
"""


@pytest.mark.slow
@pytest.mark.parametrize("runtime_in_the_row", ["", "Python 3.0.0"])
def test_a_required_test_that_the_reference_skips_here_is_an_error(
    here, runtimes, runtime_in_the_row
):
    runtimes("native")
    if len(cores := os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two cores")
    task(here / "t", {"hidden/tests/test_cores.py": NEEDS_TWO_CORES})
    [row] = rows(cli("verify", "t", "--json", "--sandbox", "native").stdout)
    row["environment"]["runtime"] = runtime_in_the_row or row["environment"]["runtime"]
    record = json.dumps(row).encode() + b"\n"
    write(here, {"samples.jsonl": record, "right.patch": diff("calc.py", BUGGY, FIXED)})

    done = subprocess.run(
        command("grade", "t", "--patch", "right.patch", "--json", "--sandbox", "native"),
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]),
    )
    [grade] = rows(done.stdout)
    assert (done.returncode, grade["outcome"], grade["cause"]) == (3, "error", "machine-fault")
    assert "test_parallel gives skip" in grade["findings"][0]["message"]
    assert (here / "samples.jsonl").read_bytes() == record
