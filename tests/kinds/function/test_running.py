"""Running function problems, in batches and alone."""

import json
import math
import re

import pytest
from support import bank, cli, codes, messages, problem, write
from support.banks import returning

from canonset.executors.local import LocalExecutor
from canonset.operations.verify import verify as verify_all
from canonset.runtime import Runtime
from canonset.sources import Selection


@pytest.fixture
def run(runtime, tmp_path):
    def run(*problems, settings="", runtime=runtime):
        write(tmp_path, {"canonset.toml": settings})
        return [
            result.row
            for result in verify_all(Selection([bank(tmp_path, *problems)]), LocalExecutor(runtime))
        ]

    return run


def statuses(row):
    return [" ".join([test.start, *test.reference]) for test in row.tests]


@pytest.mark.always_on_docker
def test_the_plain_case(run):
    [row] = run({"starterCode": "def f(x):\n    return 0"})
    assert (row.kind, row.verdict, row.statement) == ("function", "valid", "Return twice x.")
    assert (row.fail_to_pass, row.pass_to_pass) == (["case 1", "case 3"], ["case 2"])
    assert row.tests[0].message == "input [1], actual 0, expected 2"
    assert row.environment.network == "loopback"


def test_values_come_back_as_plain_data(run):
    right = [
        returning("{1: (1 / 3, [True])}", {"1": [0.3333333, [True]]}),
        returning("[float('nan'), -float('inf')]", [math.nan, -math.inf]),
        returning("__import__('collections').Counter('aab')", {"b": 1, "a": 2}),
        returning("'é\\ud800'", "é\ud800"),
        returning("print('noise') or None", None, starterCode="def f(x):\n    return 1"),
    ]
    wrong = [
        returning("True", 1),
        returning("10**30 + 1", 10**30),
        returning("{1}", [1]),
        returning("{1: 0, '1': 0}", {"1": 0}),
        returning("type('Y', (int,), {'__eq__': lambda a, b: True})(77)", 1),
        returning("type('Y', (), {'__eq__': lambda a, b: True})()", 1),
        returning("(l := [], l.append(l))[0]", []),
    ]
    verified = run(*right, *wrong)
    assert [row.verdict for row in verified] == ["valid"] * len(right) + ["invalid"] * len(wrong)
    assert "return a sorted list" in messages(verified[len(right) + 2])


def test_integers_of_thousands_of_digits(here):
    line = json.dumps(problem(0, **returning("10**5000", "BIG"))).replace('"BIG"', "1" + "0" * 5000)
    write(here, {"bank.jsonl": line})
    cli("verify", "bank.jsonl")


def test_a_bank_may_switch_exact_integers_off(run):
    [row] = run(returning("10**30 + 1", 10**30), settings="bank.exact_integers = false")
    assert row.verdict == "valid"


def test_each_run_gets_fresh_inputs_and_never_the_expected_values(run):
    spy = "import gc\ndef f(x):\n    mark = 'sec' + 'ret'.lower()\n"
    spy += (
        "    return any(mark + '!' in str(o) for o in gc.get_objects() if type(o) in (dict, list))"
    )
    cases = [{"input": [[1, 2]], "expected": 2}] * 3
    popping = {
        "starterCode": "def f(x):\n    x.clear()",
        "solution": "def f(x):\n    return x.pop()",
    }
    verified = run(
        popping | {"testCases": cases},
        returning("'secret' + chr(33)", "secret!"),
        returning("", False) | {"solution": spy},
    )
    assert [row.verdict for row in verified] == ["valid"] * 3


@pytest.mark.parametrize(
    ("body", "status", "mention"),
    [
        ("while True: pass", "timeout", "still running"),
        ("__import__('os')._exit(0)", "error", "exited with status 0"),
        ("__import__('os').kill(-1, 9); exit(3)", "", ""),
        ("len(b'x' * (130 << 20))", "error", "memory_mb"),
        ("return f(x)", "fail", "RecursionError"),
    ],
)
def test_a_bad_case_costs_only_itself(run, body, status, mention):
    bad = {"solution": f"def f(x):\n    if x == 0:\n        {body}\n    return 2 * x"}
    limits = "test_seconds = 1" if status == "timeout" else "memory_mb = 120"
    before, row, after = run({}, bad, {}, settings=f"limits.{limits}")
    assert [before.verdict, row.verdict, after.verdict] == ["valid", "invalid", "valid"]
    if status:
        assert statuses(row) == ["fail pass pass", f"fail {status} {status}", "fail pass pass"]
        assert mention in messages(row)


@pytest.mark.parametrize("code", ["def f(:", "import absent\ndef f(x): 0", "def f(x): 0\nexit()"])
def test_a_solution_that_does_not_load_is_an_error_of_every_case(run, code):
    [row] = run({"solution": code})
    assert statuses(row) == ["fail error error"] * 3


@pytest.mark.parametrize(
    ("gift", "need"),
    [
        ("import math; math.two = 2", "import math; two = math.two"),
        ("import math; math.__dict__['two'] = 2", "import math; two = math.two"),
        ("import builtins; builtins.two = 2", ""),
        ("__builtins__['two'] = 2", ""),
        ("import fractions as f; f.Fraction.t = 2", "import fractions as f; two = f.Fraction.t"),
        ("import xml.dom", "import xml; two = xml.dom and 2"),
        ("open('two', 'w').write('2')", "two = int(open('two').read())"),
        (
            "import sys; sys.setrecursionlimit(9999)",
            "g = lambda n: n and g(n - 1); two = 2 + g(2000)",
        ),
    ],
)
def test_no_neighbour_can_help_a_problem_pass(run, gift, need):
    giver = {"solution": f"{gift}\ndef f(x):\n    return 2 * x"}
    taker = {"solution": f"{need}\ndef f(x):\n    return two * x"}
    assert [row.verdict for row in run(giver, taker, giver)] == ["valid", "invalid", "valid"]


def test_a_neighbours_seed_does_not_reach_a_problem(run):
    seeds = {"solution": "import random\ndef f(x):\n    random.seed(1)\n    return 2 * x"}
    draws = "import random\nfirst = random.random()\ndef f(x):\n    return first"
    lucky = returning("", 0.13436424411240122) | {"solution": draws}
    assert codes(run(seeds, lucky, seeds)[1]) >= {"reference-fails", "unseeded-random"}


def test_no_neighbour_can_make_a_problem_or_its_starter_fail(run):
    spoil = "import math\ndef f(x):\n    math.floor = None\n    return "
    fine = "import math\ndef f(x):\n    return math.floor(2 * x)"
    spoiler = {"starterCode": spoil + "0", "solution": spoil + "2 * x"}
    verified = run(spoiler, {"solution": fine}, {"starterCode": fine}, spoiler)
    assert [codes(row) for row in verified] == [set(), set(), {"no-fail-to-pass"}, set()]


def test_the_order_of_a_set_shows_as_flaky(run):
    order = "list({*'abcdefghijklmnop'})"
    [probe] = run(returning(order, []))
    first = json.loads(re.search(r"actual (\[.*?\])", messages(probe))[1])
    assert "flaky" in codes(run(returning(order, first))[0])


def test_dataclasses_work_and_a_main_block_does_not_run(run):
    solution = """from __future__ import annotations
import dataclasses
@dataclasses.dataclass
class Box:
    value: int
def f(x):
    return Box(2 * x).value
if __name__ == "__main__":
    raise SystemExit
"""
    assert run({"solution": solution})[0].verdict == "valid"


def test_cold_gives_each_problem_its_own_process(run, sandbox):
    # A cache that only a new process resets, reached in a way that a batch lets pass.
    calls = "import copy\nseen = copy.dispatch_table.setdefault('seen', [])\nseen.append(1)\n"
    first = returning("", 1) | {"solution": calls + "def f(x):\n    return len(seen)"}
    with Runtime(jobs=2, sandbox=sandbox, cold=True) as cold:
        verified = run(
            first, first | {"testCases": returning("", 2)["testCases"]}, first, runtime=cold
        )
    assert [row.verdict for row in verified] == ["valid", "invalid", "valid"]


def test_a_solution_can_look_up_its_own_module(here):
    solution = "import pickle\nclass A: pass\ndef f(x):\n    pickle.dumps(A())\n    return 2 * x"
    cli("verify", bank(here, {"solution": solution}))
