"""A start that times out while the reference only just fits earns a warning."""

import json

import pytest
from support import codes, messages, problem, task

from canonset import rules
from canonset.model.run import PASSED, Matrix, Outcome, Run


@pytest.mark.parametrize(
    ("start", "needed", "expected"),
    [("timeout", 1.6, ["tight-limit"]), ("timeout", 1.4, []), ("fail", 2.9, [])],
)
def test_the_reference_may_use_half_of_the_time_that_the_start_had(start, needed, expected):
    references = [Run({"t": PASSED}), Run({"t": PASSED}, elapsed={"t": needed})]
    matrix = Matrix.of(Run({"t": Outcome(start)}, elapsed={"t": 3.0}), references)
    assert [found.code for found in rules.judge(matrix)] == expected


@pytest.mark.slow
def test_a_repo_task_earns_it(verify_once, tmp_path):
    files = {
        "start/pause.py": "SECONDS = 9",
        "reference/pause.py": "SECONDS = 1.1",
        "hidden/tests/test_more.py": "import pause, time\ndef test_t(): time.sleep(pause.SECONDS)",
    }
    row = verify_once(task(tmp_path, files, "limits.test_seconds = 1.5"))
    assert (row.verdict, codes(row)) == ("valid", {"tight-limit"})
    assert "test_t times out on the starting code after 1.5 s" in messages(row)


@pytest.mark.slow
def test_a_function_problem_earns_it(verify_once, tmp_path):
    code = "import time\ndef f(x):\n    time.sleep({} * x)\n    return x\n"
    cases = [{"input": [x], "expected": x} for x in (1, 0, 0.0)]
    one = problem(1, starterCode=code.format(9), solution=code.format(1.1), testCases=cases)
    (tmp_path / "canonset.toml").write_text("limits.test_seconds = 1.5")
    (tmp_path / "bank.jsonl").write_text(json.dumps(one))
    assert "tight-limit" in codes(verify_once(tmp_path / "bank.jsonl"))
