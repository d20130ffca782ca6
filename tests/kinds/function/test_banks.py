"""Function banks: structure, running, and output."""

import gzip
import json
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import bank, cli, codes, messages, problem, rows, task, write

import canonset
from canonset.executors.local import LocalExecutor
from canonset.formats import bank as bank_format
from canonset.kinds.function import source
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


def lint(folder, *problems, settings=""):
    write(folder, {"canonset.toml": settings})
    return [[found.code for found in one.lint()] for one in Selection([bank(folder, *problems)])]


def returning(expression, expected, **changes):
    cases = [{"input": [n], "expected": expected} for n in range(3)]
    return {"solution": f"def f(x):\n    return {expression}", "testCases": cases, **changes}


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


def test_structure_and_a_repeat_is_charged_to_the_later_row(tmp_path):
    one = [{"input": [1], "expected": 2}]
    assert lint(
        tmp_path,
        {"title": "Same"},
        {"id": "AL_2"},
        {"id": "al-001\n"},
        {"solution": "def g(x):\n    '''\ndef f(x): pass\n'''"},
        {"starterCode": "x = 1"},
        {"testCases": one},
        {"testCases": one * 6},
        {"testCases": [{"input": 1, "expected": 2}] * 3},
        {"testCases": [{"input": [1]}] * 3},
        {"difficulty": "easy"},
        {"description": None},
        {"title": "Same"},
        {"id": "al-000"},
        {"solution": "f = lambda x: 2 * x", "hint": "Add.", "mine": 1},
    ) == [
        [],
        *[["bad-id"]] * 2,
        *[["name-mismatch"]] * 2,
        *[["case-count"]] * 2,
        *[["malformed"]] * 4,
        ["duplicate-title"],
        ["duplicate-id"],
        [],
    ]


RULES = """
[bank]
id_pattern = '[a-z]+-[0-9]+'
difficulties = ["Easy", "Epic"]
min_cases = 1
unique_titles = false
[bank.categories]
Algorithms = { prefix = "al", count = 2, counts = { Epic = 1 } }
"""


def test_settings_change_the_rules(tmp_path):
    loose = {
        "id": "al-1",
        "title": "T",
        "difficulty": "Epic",
        "testCases": problem(0)["testCases"][:1],
    }
    others = [{"title": "T"}, {"id": "xx-1"}, {"category": "Algorithm"}]
    assert lint(tmp_path, loose, *others, settings=RULES) == [[], [], *[["bad-category"]] * 2]


def test_stated_counts_hold_for_the_whole_set(here):
    write(here, {"canonset.toml": RULES})
    bank(here, {})
    for name in ("lint", "verify", "check"):
        said = cli(name, "bank.jsonl", status=1).stdout
        assert '"Algorithms" has 2 problems, but it has 1' in said
        assert "ALL GREEN" not in said
    bank(here / "more", {"id": "al-9", "difficulty": "Epic"})
    cli("lint", "bank.jsonl")
    assert "ALL GREEN" in cli("verify", ".").stdout


def test_the_function_beside_a_finished_helper_is_the_stub():
    assert (
        source.entry_point("def helper(x):\n    return x\ndef f(x):\n    '''Doc'''\n    ...") == "f"
    )


@pytest.mark.parametrize(
    ("code", "warns"),
    [
        ("import random\nrandom.random()", True),
        ("import random as r\nr.shuffle([])", True),
        ("from random import choice as pick\npick([1])", True),
        ("from random import *\nrandint(1, 2)", True),
        ("import random\nrng = random.Random()\nrng.random()", True),
        ("import random\nrandom.seed(None)\nrandom.random()", True),
        ("import random\nrandom.Random(1)\nrandom.random()", True),
        ("import numpy as np\nnp.random.rand()", True),
        ("import random\nrandom.seed(x)\nrandom.random()", False),
        ("import random\nrandom.Random(x).random()", False),
        ("import random  # random.random()\n'random.random()'", False),
        ("def f(random):\n    return random.random()", False),
    ],
)
def test_unseeded_draws_are_found_in_the_syntax_tree(code, warns):
    assert bool(source.unseeded_random(code)) == warns


def test_the_summary(here):
    bank(here, {}, {"category": "Other"})
    said = cli("verify", "bank.jsonl").stdout
    assert re.search(r"Algorithms +1/1\nOther +1/1\n", said)
    assert said.endswith("0 structural errors, 0 runtime failures, 2/2 passed\nALL GREEN\n")

    bank(here, {"id": "?"}, *[returning("x", 9)] * 25, {})
    said = cli("verify", "bank.jsonl", status=1).stdout
    assert "al-001: error reference-fails: case 2 fails on the reference" in said
    assert "input [1], actual 1, expected 9" in said
    assert said.count(": error ") == 60
    assert said.endswith("1 structural error, 25 runtime failures, 1/27 passed\n")


@pytest.mark.slow
def test_check_export_and_import_work_as_for_any_task(here):
    write(
        here, {"set/canonset.toml": RULES.replace("count = 2, ", "") + "[limits]\ntest_seconds = 9"}
    )
    two = [{"id": "al-1", "difficulty": "Epic"}, {"hint": "Add it to itself."}]
    bank(here / "set", *two)
    task(here / "set/repo")
    cli("verify", "set")
    cli("export", "set", "-o", "set.jsonl")
    cli("verify", "set.jsonl", "--no-record")
    cli("import", "jsonl", "set.jsonl", "-o", "copy")
    cli("check", "copy", "--record", "set/samples.jsonl")
    cli("export", "set/bank.jsonl", "--format", "agent", "-o", "agent.jsonl")
    assert not re.search("2 . x|testCases|expected|itself", (here / "agent.jsonl").read_text())

    bank(here / "set", two[0] | {"solution": "def f(x):\n    return x + x"})
    checked = rows(cli("check", "set/bank.jsonl", "--json", status=1).stdout)
    assert [(one["id"], one["state"]) for one in checked] == [("al-1", "stale"), ("al-001", "gone")]


def test_a_new_repeat_makes_the_later_row_stale(here):
    bank(here, {}, {"title": "Mine"})
    cli("verify", "bank.jsonl")
    bank(here, {"title": "Mine"}, {"title": "Mine"})
    assert "duplicate-title" in cli("verify", "bank.jsonl", "--changed", status=1).stdout


PROBLEMS = [problem(0), problem(1, title="Doppelt so groß")]
LINES = "\n".join(json.dumps(one, ensure_ascii=False) for one in PROBLEMS)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("b.jsonl", f"\n{LINES}\n\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("b.jsonl", LINES.encode("utf-16")),
        ("b.jsonl.gz", gzip.compress(LINES.encode())),
        ("b.json", json.dumps(PROBLEMS).encode()),
        ("b.json.gz", gzip.compress(json.dumps(PROBLEMS, indent=2).encode("utf-8-sig"))),
    ],
    ids=range(5),
)
def test_a_bank_reads_the_same_however_it_was_saved(tmp_path, name, data):
    write(tmp_path, {"clean.jsonl": LINES.encode(), f"saved/{name}": data})
    clean, saved = (Selection([tmp_path / path]) for path in ("clean.jsonl", "saved"))
    assert [one.digest for one in saved] == [one.digest for one in clean]


@pytest.mark.parametrize("array", [False, True])
def test_a_broken_line_is_reported_by_number_and_the_rest_run(here, array):
    first, second = LINES.split("\n")
    lines = [first, '{"id": "al-5", ', "7", second]
    text = "[\n" + ",\n".join(lines) + "\n]" if array else "\n" + "\n".join(lines)
    write(here, {"bank.json": text.encode()})
    printed = rows(cli("verify", "bank.json", "--json", status=1).stdout)
    assert [printed[0]["verdict"], printed[-1]["verdict"]] == ["valid", "valid"]
    assert "line 3 of bank.json is not valid JSON" in printed[1]["findings"][0]["message"]
    assert len(canonset.read_record()) == 2


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["input", "expected", "tests"]), inner)
    ),
    max_leaves=6,
)
KEYS = [*problem(0), "checks", "canonical_solution", "test_list", "task_id", "prompt", "code"]


@given(st.dictionaries(st.sampled_from(KEYS), junk, max_size=4), st.integers(0, 400), st.booleans())
def test_any_row_and_any_cut_gives_findings_and_no_crash(tmp_path_factory, changes, cut, array):
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    whole = json.dumps(problem(1) | changes)
    lines = [json.dumps(problem(0)), whole, whole[:cut]]
    path.write_text("[\n" + ",\n".join(lines) if array else "\n".join(lines))
    tasks = list(Selection([path]))
    assert tasks[0].lint() == []
    assert all(one.digest and isinstance(one.lint(), list) for one in tasks)
    assert len(tasks) == bank_format.size(path)


@pytest.mark.parametrize(
    "starter",
    [
        "def h(x):\n    return x\ndef f(x):\n    result = []\n    return result",
        "def h():\n    return 7\ndef f(x):\n    pass",
        "def h(x):\n    pass\ndef f(x):\n    pass",
    ],
)
def test_the_function_under_test_is_the_one_that_is_changed_and_not_called(starter):
    helper = starter.partition("def f")[0].replace("pass", "return x")
    assert source.entry_point(starter, f"{helper}def f(x):\n    return h(x)") == "f"


def test_a_solution_can_look_up_its_own_module(here):
    solution = "import pickle\nclass A: pass\ndef f(x):\n    pickle.dumps(A())\n    return 2 * x"
    cli("verify", bank(here, {"solution": solution}))


def test_a_bank_whose_keys_are_all_misspelt_is_not_passed_over(here):
    bank(here, {})
    write(here, {"other.jsonl": '{"id": "al-009", "starter_code": "", "test_cases": []}'})
    assert 'rename "starter_code"' in cli("lint", ".", status=1).stdout
