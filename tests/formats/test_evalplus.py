"""HumanEval+ and MBPP+. The rows here are ours, in their formats."""

import json

import pytest
from support import cli, rows, write
from support.banks import AGREES, HUMAN_EVAL, MBPP

from canonset.errors import MalformedError
from canonset.formats import evalplus, mbpp
from canonset.guest import tagged

HALVES = {
    "task_id": "HumanEval/900",
    "prompt": 'def halves(n):\n    """Half of each number below n."""\n',
    "entry_point": "halves",
    "canonical_solution": "    return [i / 2 for i in range(n)]\n",
    "contract": "    assert n >= 0\n",
    "base_input": [[1], [2]],
    "plus_input": [[n] for n in range(3, 100)],
    "atol": 0,
}
SHARED = {
    "task_id": "Mbpp/2",
    "prompt": '"""\nFind what two tuples share.\n"""\n',
    "entry_point": "similar_elements",
    "canonical_solution": "def similar_elements(a, b):\n  return [x for x in a + () if x in b]\n",
    "assertion": "assert similar_elements((1,), (1,)) == [1]",
    "base_input": [[[1, 2, 3], [3, 2]]],
    "plus_input": {},
    "atol": 0,
}
COUNT = HALVES | {
    "task_id": "HumanEval/901",
    "canonical_solution": "    return list(range(n))\n",
    "plus_input": [[30_000]],
}
TWICE = {
    "task_id": 9,
    "prompt": "Double a number.",
    "code": "def twice(x):\n    return 2 * x\n",
    "test_imports": [],
    "test_list": ["assert twice(1) == 2"],
    "test": "for given, want in [(2, 4), (-4, -8)]:\n    assert twice(given) == want\n",
}


def lines(*values):
    return "\n".join(map(json.dumps, values)).encode()


def grade(here, sandbox, problems, answers):
    predictions = [{"task_id": name, "completion": code} for name, code in answers]
    write(here, {"bank.jsonl": lines(*problems), "answers.jsonl": lines(*predictions)})
    arguments = ("--predictions", "answers.jsonl", "--json", "--sandbox", sandbox)
    return rows(cli("grade", "bank.jsonl", *arguments).stdout)


def statuses(graded):
    return " ".join(test["status"] for test in graded["tests"])


def test_an_answer_must_agree_with_the_solution_on_every_input(here, sandbox):
    right = "[i / 2 for i in range(n)]"
    answers = {
        ("HumanEval/900", "    return [i / 2 + 1e-8 for i in range(n)]"): "pass pass",
        ("HumanEval/900", f"    return {right} if n != 77 else []"): "pass fail",
        ("HumanEval/900", f"    return tuple({right})"): "fail fail",
        ("HumanEval/900", f"    return {AGREES}"): "fail fail",
        (
            "HumanEval/900",
            f"    import os\n    return {right} if n > 2 else os._exit(0)",
        ): "error pass",
        ("HumanEval/901", "    return [float(i) if i else i for i in range(n)]"): "pass pass",
        ("HumanEval/901", "    return [i % 29_999 for i in range(n)]"): "pass fail",
        ("Mbpp/2", "def similar_elements(a, b):\n  return tuple(x for x in b if x in a)"): "pass",
        (2, "def similar_elements(a, b):\n  return a"): "fail",
    }
    graded = grade(here, sandbox, [HALVES, COUNT, SHARED], answers)
    assert list(map(statuses, graded)) == list(answers.values())
    assert graded[1]["tests"][1]["message"].startswith("input 75 of 97, [77]: actual [], expected")


@pytest.mark.slow
def test_a_call_gets_a_second_even_if_it_catches_the_alarm(here, sandbox):
    body = "    try:\n        while n == 50: pass\n    except BaseException: pass\n"
    [graded] = grade(
        here, sandbox, [HALVES], [("HumanEval/900", body + HALVES["canonical_solution"])]
    )
    assert statuses(graded) == "pass timeout"


@pytest.mark.slow
def test_a_solution_that_raises_or_varies_is_invalid(here):
    raises = HALVES | {"canonical_solution": "    return 1 // (n - 9)\n"}
    varies = COUNT | {"canonical_solution": "    return hash(str(n))\n"}
    write(here, {"bank.jsonl": lines(raises, varies, SHARED)})
    verified = rows(cli("verify", "bank.jsonl", "--json", status=1).stdout)
    assert [row["verdict"] for row in verified] == ["invalid", "invalid", "valid"]
    assert "ZeroDivisionError" in json.dumps(verified[0]["findings"])
    assert "flaky" in [found["code"] for found in verified[1]["findings"]]


@pytest.mark.slow
def test_they_survive_export_and_can_be_shown_and_audited(here):
    write(here, {"bank.jsonl": lines(SHARED)})
    cli("verify", "bank.jsonl")
    cli("export", "bank.jsonl", "-o", "set.jsonl")
    cli("import", "jsonl", "set.jsonl", "-o", "copy")
    cli("check", "copy", "--rerun")
    cli("report", "bank.jsonl", "-o", "site")
    [audited] = rows(cli("audit", "bank.jsonl", "--json").stdout)
    assert audited["mutants"]["caught"]


def test_a_larger_suite_that_is_code_is_run_too(here, sandbox):
    wrapped = TWICE | {"task_id": 10, "test": "def check(f):\n    assert f(-1) == -2\n"}
    named_check = HUMAN_EVAL | {"entry_point": "check", "prompt": "def check(x):\n"}
    named_check["test"] = "def check(candidate):\n    assert candidate(-1) == -2\n"
    wrong = "def twice(x):\n    return 2 * abs(x)\n"
    answers = [(9, wrong), ("Mbpp/9", TWICE["code"]), (10, wrong), ("Mine/0", "    return x + x")]
    graded = grade(here, sandbox, [TWICE, wrapped, named_check], answers)
    assert [(one["id"], statuses(one)) for one in graded] == [
        ("Mbpp/9", "pass fail"),
        ("Mbpp/9", "pass pass"),
        ("Mbpp/10", "pass fail"),
        ("Mine/0", "pass"),
    ]


@pytest.mark.parametrize(
    ("number", "given", "restored"),
    [
        (3, [[1]], [[1]]),
        (63, [[[1, 2]]], [[(1, 2)]]),
        (106, [[1], [2]], [[1], (2,)]),
        (115, [[[], [1]]], [[{}, {1}]]),
        (124, ["1", "2j"], [1.0, 2j]),
        (580, [[1, [2, [3]]]], [(1, (2, (3,)))]),
        (722, [{"a": [1]}, 2], [{"a": (1,)}, 2]),
    ],
)
def test_arguments_get_back_the_types_that_json_lost(number, given, restored):
    fields = evalplus.convert(SHARED | {"task_id": f"Mbpp/{number}", "base_input": [given]})
    assert tagged.loads(json.dumps(fields["suites"]["inputs"]["base"])) == [restored]


@pytest.mark.parametrize("change", [{"plus_input": None}, {"base_input": [1]}, {"atol": "1"}])
def test_a_broken_field_is_named(change):
    with pytest.raises(MalformedError, match=next(iter(change))):
        evalplus.convert(HALVES | change)


@pytest.mark.slow
def test_challenge_tests_are_used_on_request_and_never_dropped_in_silence(here):
    row = MBPP | {"challenge_test_list": ["assert sum(2) == {3}"]}
    assert mbpp.convert(row) == mbpp.convert(MBPP)
    write(here, {"bank.jsonl": lines(row)})
    found = {}
    for setting in ("", "challenge_tests = false", "challenge_tests = true"):
        write(here, {"canonset.toml": f"[bank]\n{setting}\n"})
        done = cli("verify", "bank.jsonl", "--json", status=int("true" in setting))
        [verified] = rows(done.stdout)
        found[verified["digest"], *(one["code"] for one in verified["findings"])] = None
    unset, off, on = found
    assert (unset[1:], off, on[1:]) == (("unused-tests",), unset[:1], ("reference-fails",))
