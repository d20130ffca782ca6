"""`grade`: the forms of answers, the other kinds of task, scores, and resuming."""

import json
import shutil
import subprocess

import pytest
from support import BUGGY, FIXED, bank, cli, command, diff, need, rows, task, write
from support.banks import AGREES, HUMAN_EVAL, MBPP
from support.stdio import CPP, NEVER_NEGATIVE, PYTHON, stdio

import canonset

PATCH = diff("calc.py", BUGGY, FIXED).decode()


def answers(here, *entries):
    write(here, {"answers.jsonl": "".join(json.dumps(one) + "\n" for one in entries).encode()})
    return "--predictions", "answers.jsonl"


def outcomes(*words, status=0, **variables):
    printed = cli("grade", *words, "--json", status=status, **variables).stdout
    return [row["outcome"] for row in rows(printed)]


def test_a_patch_and_a_working_copy(here):
    task(here / "t")
    shutil.copytree(here / "t/start", here / "copy")
    write(here, {"a.patch": PATCH, "copy/.venv/pyvenv.cfg": "", "copy/.git/HEAD": ""})
    (here / "copy/.venv/python").symlink_to("/usr/bin/env")
    assert "2 of 2 required tests passed" in cli("grade", "t", "--patch", "a.patch").stdout
    assert outcomes("t", "--dir", "copy") == ["unresolved"]
    write(here, {"copy/calc.py": FIXED})
    assert outcomes("t", "--dir", "copy") == ["resolved"]
    assert "give one of" in cli("grade", "t", status=2).stderr


ENTRIES = [
    {"instance_id": "b", "model_name_or_path": "m", "model_patch": PATCH},
    {"instance_id": "gone", "model_name_or_path": "m", "model_patch": PATCH},
    {"instance_id": "a", "model_name_or_path": "m", "model_patch": None},
]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, ENTRIES)),
        json.dumps(ENTRIES, indent=2),
        json.dumps({one["instance_id"]: dict(list(one.items())[1:]) for one in ENTRIES}),
    ],
    ids=["lines", "array", "keyed"],
)
@pytest.mark.slow
def test_predictions_in_each_shape_keep_their_order_and_gaps_are_reported(here, text):
    for name in "abc":
        task(here / "set" / name)
    write(here, {"p.json": text.encode()})
    done = cli("grade", "set", "--predictions", "p.json", "--json")
    graded = [(row["id"], row["model"], row["outcome"]) for row in rows(done.stdout)]
    assert graded == [("b", "m", "resolved"), ("a", "m", "unresolved")]
    for told in ("not graded: gone", "No answer for 1 task: c", "m: 1/3 resolved", "1 empty"):
        assert told in done.stderr


def test_a_broken_prediction_is_named(here):
    task(here / "t")
    said = cli("grade", "t", *answers(here, ENTRIES[0], {"instance_id": "t"}), status=2).stderr
    assert 'answers.jsonl: line 2 has no "model_patch"' in said


def test_the_lists_come_from_a_current_row_of_this_environment(here):
    task(here / "t")
    write(here, {"a.patch": diff("calc.py", BUGGY, "def clamp(x, lo, hi):\n    return hi\n")})
    assert outcomes("t", "--patch", "a.patch") == ["unresolved"]
    record = here / "samples.jsonl"
    [row] = rows(record.read_text())
    row["pass_to_pass"] = []
    row["tests"] = [test for test in row["tests"] if test["id"] in row["fail_to_pass"]]
    record.write_text(json.dumps(row))
    assert outcomes("t", "--patch", "a.patch") == ["resolved"]
    row["environment"]["runtime"] = "Python 3.0"
    record.write_text(json.dumps(row))
    assert outcomes("t", "--patch", "a.patch") == ["unresolved"]


def test_a_fault_of_the_machine_is_never_counted_against_a_model(here):
    task(here / "set/a")
    task(here / "set/b", toml="environment.python = '3.99'")
    words = answers(here, *({"instance_id": name, "model_patch": PATCH} for name in "ab"))
    assert "1/1 resolved" in cli("grade", "set", *words, "--sandbox", "native", status=3).stdout


@pytest.mark.slow
def test_a_rerun_resumes_by_content(here):
    task(here / "t")
    one, two = ({"instance_id": "t", "model": name, "model_patch": PATCH} for name in "12")
    cli("grade", "t", *answers(here, one, two), "-o", "out.jsonl")
    out = here / "out.jsonl"
    out.write_text(out.read_text().replace('"resolved"', '"unresolved"') + '{"id":"t","mod')
    assert outcomes("t", *answers(here, one), "-o", out) == ["unresolved"]
    assert outcomes("t", *answers(here, one), "-o", out, "--cold") == ["resolved"]
    edited = one | {"model_patch": PATCH.replace("x))", "x))  # new")}
    assert outcomes("t", *answers(here, edited), "-o", out) == ["resolved"]
    kept = [(row["model"], row["outcome"]) for row in rows(out.read_text())]
    assert kept == [("2", "unresolved"), ("1", "resolved")]
    write(here, {"t/statement.md": "Reworded."})
    assert outcomes("t", *answers(here, two), "-o", out) == ["resolved"]
    assert (
        "is not a grade"
        in cli("grade", "t", *answers(here, one), "-o", "samples.jsonl", status=2).said
    )


def test_completions_many_to_a_task(here, sandbox):
    write(here, {"b.jsonl": f"{json.dumps(HUMAN_EVAL)}\n{json.dumps(MBPP)}".encode()})
    completions = {
        "    return x + x\n": "resolved",
        "Sure:\n```python\ndef double(x):\n    return x * 2\n```\n": "resolved",
        f"    return {AGREES}\n": "unresolved",
        "    import os; os._exit(0)\n": "unresolved",
    }
    entries = [{"task_id": "Mine/0", "completion": code} for code in completions]
    entries += [{"task_id": 7, "completion": code} for code in (MBPP["code"], "")]
    done = cli("grade", "b.jsonl", *answers(here, *entries), "--json", "--sandbox", sandbox)
    wanted = [*completions.values(), "resolved", "unresolved"]
    assert [row["outcome"] for row in rows(done.stdout)] == wanted
    assert "pass@1 50.0%, pass@2 91.7%" in done.stderr


def test_an_answer_to_a_function_problem_in_each_form(here):
    [loaded] = canonset.load_tasks(bank(here, {}))
    whole = "def f(x):\n    return x + x\n"
    with canonset.Grader() as grader:
        codes = [whole, "    return x + x", f"def f(x):\n    return {AGREES}"]
        assert [grader.grade_completion(loaded, code).resolved for code in codes] == [
            True,
            True,
            False,
        ]
    write(here, {"mine.py": whole, "copy/solution.py": whole})
    assert outcomes("bank.jsonl", "--patch", "mine.py") == ["resolved"]
    assert outcomes("bank.jsonl", "--dir", "copy") == ["resolved"]


@pytest.mark.parametrize(
    "code",
    [
        "# Twice.\n\treturn two() * x",
        "The stub:\n```python\ndef f(x): 0\n```\n```python\ndef f(x):\n  return x + x\n```",
        "Given\n```\n1 2 3 4 5 6 7 8 9 10 11 12 13\n```\n```python\ndef f(x): return x + x\n",
    ],
    ids=["a body", "two blocks", "an open fence"],
)
@pytest.mark.slow
def test_completions_as_models_write_them(here, code):
    starter = "def f(x):\n    raise NotImplementedError\n\ndef two():\n    return len(str(10))"
    bank(here, {"starterCode": starter})
    entry = {"task_id": "al-000", "model_patch": None, "completion": code}
    assert outcomes("bank.jsonl", *answers(here, entry)) == ["resolved"]


def test_answers_to_a_stdio_task(here, sandbox):
    if sandbox == "native":
        need("g++")
    stdio(here / "t", {"cases/hidden/3.in": "1\n-5\n", "cases/hidden/3.out": "-5"})
    entries = [
        {"completion": PYTHON},
        {"completion": CPP},
        {"model_patch": diff("main.py", "", PYTHON).decode()},
        {"completion": NEVER_NEGATIVE},
        {"completion": "int main( {", "language": "c++"},
        {"completion": "x", "language": "cobol"},
    ]
    words = answers(here, *({"task_id": "t", **entry} for entry in entries))
    graded = rows(cli("grade", "t", *words, "--json", "--sandbox", sandbox).stdout)
    causes = ["", "", "", "tests-failed", "compile-failed", "patch-failed"]
    assert [row["cause"] for row in graded] == causes


def test_two_runs_that_share_a_file_keep_each_others_rows(here):
    bank(here, {})
    write(here, {"a.jsonl": '{"task_id": "al-000", "completion": "def f(x): return 2 * x"}'})
    words = ("grade", "bank.jsonl", "--predictions", "a.jsonl", "-o", "g.jsonl", "--model")
    runs = [subprocess.Popen(command(*words, model), stdout=subprocess.DEVNULL) for model in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(row["model"] for row in rows((here / "g.jsonl").read_text())) == ["a", "b"]
