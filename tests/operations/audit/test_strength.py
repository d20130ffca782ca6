"""Tasks whose tests let a wrong answer through."""

import json

import pytest
from support import bank, cli, codes, messages, rows, task, write
from support.audit import audit_with, commands

import canonset
from canonset.model.audit import Mutants

FEE = "def fee(age):\n    if age < 12:\n        return 0\n    return 5\n"
FEE_TASK = {
    "statement.md": "`fee(age)` is 0 under 12, and 5 from then on.\n",
    "start/calc.py": "def fee(age):\n    raise NotImplementedError\n",
    "reference/calc.py": FEE,
    "hidden/tests/test_calc.py": """
        from calc import fee

        def test_fee():
            assert (fee(11), fee(30)) == (0, 5)
    """,
}


@pytest.fixture
def audit(runtimes):
    return lambda path, **options: audit_with(runtimes("auto"), path, **options)[0]


def test_a_survivor_is_shown_then_saved_or_marked(here):
    folder = task(here / "t", FEE_TASK)
    digest, words = canonset.load_task(folder).digest, ("audit", "t", "--repeats", 0)
    [row] = rows(cli(*words, "--json").stdout)
    [survivor] = row["survivors"]
    assert (survivor["path"], survivor["line"]) == ("calc.py", 2)
    assert "-    if age < 12:\n+    if age <= 12:\n" in survivor["diff"]

    said = cli(*words, "--strict", "--save", survivor["id"], status=1).said
    assert f"calc.py:2: every test passes when `<` becomes `<=` [{survivor['id']}]" in said
    assert codes(canonset.verify(folder)) == {"rejected-passes"}

    (folder / f"solutions/rejected/{survivor['id']}.patch").unlink()
    write(folder, {"equivalent.toml": f'{survivor["id"]} = "Either will do."\ngone = "Old."'})
    [row] = rows(cli(*words, "--json", "--strict").stdout)
    assert [one["evidence"] for one in row["equivalents"]] == ["Either will do."]
    assert "No mutant has the id gone" in row["notes"][0]
    assert row["digest"] == digest


def test_caught_timeout_and_unviable_are_counted_apart(audit, tmp_path):
    reference = (
        "def clamp(x, lo, hi):\n    while x > hi:\n        x -= 1\n    return x\nFIRST = [7][0]\n"
    )
    tests = "from calc import clamp\ndef test_high():\n    assert clamp(8, 0, 5) == 5\n"
    files = {"reference/calc.py": reference, "hidden/tests/test_calc.py": tests}
    row = audit(task(tmp_path, files, "limits.test_seconds = 1"))
    assert row.mutants == Mutants(caught=4, missed=1, timeout=2, unviable=1)


def test_an_untested_hunk_is_reported_once(audit, tmp_path):
    files = {"start/text.py": "def pad(s):\n    return s\n", "reference/NEWS.md": "Fixed.\n"}
    files["reference/text.py"] = "def pad(s):\n    return s if len(s) > 3 else s * 2\n"
    row = audit(task(tmp_path, files))
    assert [(f.code, f.message.split()[0]) for f in row.findings] == [
        ("untested-hunk", "text.py:2:")
    ]


def test_a_test_that_the_start_skips_still_catches_mutants(audit, tmp_path):
    first = """
        import calc, inspect, pytest

        @pytest.mark.skipif("age" not in inspect.getsource(calc.fee).split(":")[1], reason="")
        def test_twelve():
            assert calc.fee(12) == 5
    """
    row = audit(task(tmp_path, FEE_TASK | {"hidden/tests/test_a.py": first}))
    assert (row.survivors, row.mutants.missed) == ([], 0)
    assert row.mutants.caught


def test_the_budget_says_what_it_left_out(audit, tmp_path):
    row = audit(task(tmp_path, FEE_TASK), repeats=20, budget=0)
    assert (row.findings, row.stability.repeats, row.mutants.untried) == ([], 0, 6)
    assert row.stability.untried == 24
    assert [note.split(" were")[0] for note in row.notes] == [
        "24 of 24 trials of stability",
        "6 of 6 mutants",
    ]


def solved(body, *pairs, head="def f(x):"):
    cases = [{"input": [given], "expected": expected} for given, expected in pairs]
    return {"solution": f"{head}\n    " + body.replace("\n", "\n    "), "testCases": cases}


def test_function_problems_get_mutants_too(runtimes, tmp_path):
    largest = "best = x[0]\nfor n in x:\n  if n - best > 0: best = n\nreturn best"
    seeded = "import os\nreturn x + (os.environ['PYTHONHASHSEED'] == '3')"
    problems = bank(
        tmp_path,
        solved("return 0 if x < 12 else 5", (1, 0), (11, 0), (30, 5)),
        solved(largest, ([1, 2], 2), ([5, 3, 4], 5), ([7], 7)),
        solved("return x + 1 if x > 0 else -x", (1, 2), (2, 3), (40, 41)),
        solved("return sorted(x)", ([1, 2], [1, 2]), ([], []), ([3], [3])),
        solved("return x.isdigit()", ("1", True), ("2", True), ("3", True)),
        solved("x += [0]\nreturn len(x)", ([], 1), ([1], 2), ([1, 1], 3)),
        solved("s.append(x)\nreturn len(s)", (5, 1), (6, 2), (7, 3), head="def f(x, s=[]):"),
        solved(seeded, (1, 1), (2, 2), (3, 3)),
    )
    weak, alike, unreached, echo, constant, sound, stateful, by_seed = audit_with(
        runtimes("auto"), problems, repeats=6
    )
    assert [one.evidence for one in weak.survivors] == ["f(12) gives 0, not 5"]
    assert (alike.findings, alike.mutants.equivalent) == ([], 1)
    assert "every test passes when `-x` becomes `x`" in messages(unreached)
    assert "an answer that returns its argument number 1 passes" in messages(echo)
    assert "an answer that always returns True passes" in messages(constant)
    assert (sound.findings, sound.stability.repeats) == ([], 6)
    assert "order-dependent" in codes(stateful)
    assert commands(by_seed)[0][2:] == ["--id=al-007", "--replay", "reference,seed=3"]


def test_a_humaneval_problem_gets_evidence_and_takes_marks(audit, tmp_path):
    problem = {
        "task_id": "H/0",
        "prompt": 'def fee(age):\n    """0 under 12, and 5 from then on."""\n',
        "entry_point": "fee",
        "canonical_solution": FEE.partition("\n")[2],
        "test": "def check(candidate):\n    assert (candidate(11), candidate(30)) == (0, 5)\n",
    }
    row = audit(write(tmp_path, {"h.jsonl": json.dumps(problem)}))
    assert [one.evidence for one in row.survivors] == ["fee(12) gives 0, not 5"]
    problem["equivalent"] = {row.survivors[0].id: "Nobody is 12."}
    marked = audit(write(tmp_path, {"h.jsonl": json.dumps(problem)}))
    assert (marked.findings, marked.digest) == ([], row.digest)


def test_a_constant_output_that_passes_is_saved_as_a_program(here):
    files = {
        "task.toml": "kind = 'stdio'\ntitle = 'Even'\nprimary = 'main.py'\n",
        "statement.md": "Is it even?\n",
        "solutions/accepted/main.py": "print('NO' if int(input()) % 2 else 'YES')\n",
        **{f"cases/hidden/{n}.in": f"{n}\n" for n in (2, 4)},
        **{f"cases/hidden/{n}.out": "YES\n" for n in (2, 4)},
    }
    folder = write(here / "even", files)
    [row] = rows(cli("audit", folder, "--json", "--repeats", 2).stdout)
    [survivor] = row["survivors"]
    assert survivor["description"] == "an answer that always prints cases/hidden/2.out"
    cli("audit", folder, "--repeats", 0, "--save", survivor["id"])
    assert codes(canonset.verify(folder)) == {"rejected-passes"}


def test_bad_input_is_named(here):
    folder = task(here / "t", {"equivalent.toml": 'boundary-1 = ""'})
    assert 'equivalent.toml: "boundary-1" has no reason' in cli("audit", folder, status=1).said
    assert 'cannot read "ref"' in cli("audit", folder, "--replay", "ref", status=2).said
    assert 'no task here has the id "x"' in cli("audit", folder, "--id", "x", status=2).said
    (folder / "statement.md").unlink()
    said = cli("audit", folder, "--save", "x", status=2).said
    assert "statement.md is missing" in said
    assert 'no survivor has the id "x"' in said
