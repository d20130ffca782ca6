"""`audit --suggest`: the patch applies, the task stays valid, and the survivors are gone."""

import gzip
import json
import random
import subprocess
from pathlib import Path

import pytest
from support import cli, codes, need, problem, rows, task, verify_with, write
from support.audit import audit_with
from support.report import contents, run
from support.stdio import GENERATOR, MAIN, stdio

import canonset
from canonset.executors.local import LocalExecutor
from canonset.operations.audit.context import AuditOptions
from canonset.operations.audit.run import audit
from canonset.operations.audit.suggest_editors import Edit
from canonset.operations.audit.suggest_patch import SuggestedPatch
from canonset.operations.stdio.generate import generate
from canonset.operations.verify import rows_of

FEE = "def f(age):\n    if age < 12:\n        return 0\n    return 5\n"
SUGGEST = ("--repeats", 0, "--suggest")
GIT, PATCH = ("git", "apply"), ("patch", "-p1", "-i")


def fee(number, ages=(4, 30, 40), **changes):
    cases = [{"input": [age], "expected": 0 if age < 12 else 5} for age in ages]
    return problem(number, **{"solution": FEE, "testCases": cases} | changes)


def lines(*problems, end="\n"):
    return "".join(json.dumps(one) + end for one in problems).encode()


def apply(patch, tool=GIT, folder="."):
    need(tool[0])
    subprocess.run([*tool, Path(patch).resolve()], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def runtime(runtimes):
    return runtimes("auto")


@pytest.fixture
def suggest(runtime, here):
    """Audit a path, apply what is suggested, and return the rows."""

    def suggested(path, **options):
        patch = SuggestedPatch(None, None)
        options = AuditOptions(repeats=0, suggest=True, **options)
        results = list(audit(canonset.load_tasks(path), options, LocalExecutor(runtime)))
        for result in results:
            patch.add(result.edits)
        if any(result.edits for result in results):
            patch.write()
            apply(patch.path)
        return [result.row for result in results]

    return suggested


def assert_cured(runtime, path):
    for one in canonset.load_tasks(path):
        assert codes(rows_of([one], runtime)[0]) == set()
    assert [row.survivors for row in audit_with(runtime, path) if row.survivors] == []


def test_a_bank_gets_one_diff_that_applies_in_a_subfolder_of_a_repository(
    here, runtime, monkeypatch
):
    need("git")
    subprocess.run(["git", "init", "-q", here], check=True)
    before = b"\xef\xbb\xbf" + lines(fee(0), problem(1), fee(2), end="\r\n")
    monkeypatch.chdir(write(here / "sub", {"my bank.jsonl": before}))

    done = cli("audit", "my bank.jsonl", *SUGGEST, "--json")
    weak, strong, _ = rows(done.stdout)
    assert weak["suggestion"]["caught"] == [one["id"] for one in weak["survivors"]] != []
    assert strong["suggestion"] == {"tests": 0, "caught": [], "uncaught": {}}
    assert "git apply -p1 suggested.patch" in done.stderr
    assert Path("my bank.jsonl").read_bytes() == before
    assert Path("suggested.patch").read_bytes().count(b"\n+++ ") == 1

    apply("suggested.patch", PATCH, write(here / "copy", {"my bank.jsonl": before}))
    apply("suggested.patch")
    after = Path("my bank.jsonl").read_bytes()
    assert after == (here / "copy/my bank.jsonl").read_bytes()
    ages = (4, 30, 40, 11, 12)
    assert after == b"\xef\xbb\xbf" + lines(fee(0, ages), problem(1), fee(2, ages), end="\r\n")
    assert_cured(runtime, "my bank.jsonl")


def test_a_test_that_would_break_a_rule_is_dropped_and_the_others_stay(here, suggest, runtime):
    write(here, {"bank.json": json.dumps([fee(0, (4, 5, 30, 40))], indent=2)})
    [row] = suggest("bank.json")
    assert (row.suggestion.tests, len(row.suggestion.caught)) == (1, 1)
    [(left, why)] = row.suggestion.uncaught.items()
    assert "case-count" in why
    assert "Raise max_cases" in why
    assert Path("bank.json").read_text() == json.dumps([fee(0, (4, 5, 30, 40, 11))], indent=2)
    assert [one.id for one in audit_with(runtime, "bank.json")[0].survivors] == [left]


def test_one_test_serves_all_the_survivors_that_it_catches(here, suggest):
    solution = "def f(x):\n    return 3 * x + 1 if x == 7 else 0"
    cases = [{"input": [x], "expected": 0} for x in (1, 6, 8)]
    write(here, {"bank.jsonl": lines(problem(0, solution=solution, testCases=cases))})
    [row] = suggest("bank.jsonl")
    assert len(row.suggestion.caught) > 3 * row.suggestion.tests > 0


@pytest.mark.slow
def test_problems_whose_tests_are_code_get_assertions(here, suggest, runtime):
    check = "def check(candidate):\n    assert candidate(4) == 0\n    assert candidate(30) == 5\n"
    prompt, _, body = FEE.partition("\n")
    human_eval = {"task_id": "Mine/0", "prompt": f"{prompt}\n", "entry_point": "f"}
    human_eval["canonical_solution"] = body
    tests = ["assert f(4) == 0", "assert f(30) == 5"]
    mbpp = {"task_id": 7, "text": "The fee.", "code": FEE, "test_list": tests}
    plus = human_eval | {"task_id": "Mine/1", "base_input": [[4], [30]], "plus_input": [[50]]}
    write(here, {"published.jsonl": lines(human_eval | {"test": check}, mbpp, plus)})
    write(here, {"imported.jsonl": lines(*(t.fields for t in canonset.load_tasks(here)))})

    for name in ("published.jsonl", "imported.jsonl"):
        assert [row.suggestion.tests for row in suggest(name)] == [2, 2, 2]
        assert_cured(runtime, name)
    first, second, third = rows(Path("published.jsonl").read_text())
    assert first["test"].startswith(check)
    assert "    assert candidate(12) == 5\n" in first["test"]
    assert "assert f(12) == 5" in second["test_list"]
    assert [12] in third["plus_input"]


@pytest.mark.slow
def test_a_bank_that_no_patch_can_change_gets_a_cure(here):
    write(here, {"a.jsonl.gz": gzip.compress(lines(fee(0))), "b.jsonl": lines(fee(1))})
    cli("verify", "b.jsonl")
    cli("export", "b.jsonl", "-o", "set.jsonl")
    write(here, {"c.jsonl": lines(fee(2)).decode().encode("utf-16")})
    said = cli("audit", "a.jsonl.gz", "set.jsonl", "c.jsonl", *SUGGEST).stdout
    for words in ("gunzip", "`canonset import`", "Save it as UTF-8", "No patch was written"):
        assert words in said
    assert not Path("suggested.patch").exists()


@pytest.mark.slow
def test_shards_of_a_bank_outside_the_folder_apply_as_the_output_says(here, runtime, monkeypatch):
    write(here, {"tasks/bank.jsonl": lines(*map(fee, range(5, 9))), "elsewhere/.keep": ""})
    monkeypatch.chdir("elsewhere")
    said = [cli("audit", "../tasks", *SUGGEST, "--shard", f"{n}/2").stdout for n in (1, 2)]
    assert len(list(Path().glob("suggested-?-of-2.patch"))) == 2
    for one in said:
        [command] = [line for line in one.splitlines() if "git apply" in line]
        subprocess.run(command, shell=True, check=True)
    assert_cured(runtime, "../tasks")


@pytest.mark.slow
def test_a_repo_task_gets_tests_that_are_required_of_an_answer(here, suggest, runtime):
    tests = "from calc import f\n\ndef test_fee():\n    assert f(4) == 0\n    assert f(30) == 5\n"
    files = {
        "statement.md": "Write `f(age)` in calc.py: it is 0 under 12, and 5 from then on.\n",
        "start/calc.py": "def f(age):\n    raise NotImplementedError\n",
        "reference/calc.py": FEE,
        "hidden/tests/test_calc.py": tests,
    }
    [row] = suggest(task(here / "t", files))
    assert (row.suggestion.tests, row.suggestion.uncaught) == (2, {})
    assert len(verify_with(runtime, "t").fail_to_pass) == 3
    assert_cured(runtime, "t")


ALL_SEVEN = {"cases/hidden/2.in": "4\n7 -1 3 5\n", "cases/hidden/2.out": "7\n"}
NO_GENERATOR = ALL_SEVEN | {"generator.py": None}
VALIDATOR = """
n, numbers = int(input()), list(map(int, input().split()))
assert len(numbers) == n > 1 and all(abs(x) < 100 for x in numbers)
"""


def new_cases(folder):
    found = sorted(Path(folder).glob("cases/hidden/audit-*.in"))
    return [(path.read_text(), path.with_suffix(".out").read_text()) for path in found]


@pytest.mark.slow
def test_a_stdio_task_gets_the_simplest_valid_input(here, suggest, runtime):
    folder = stdio(here / "t", ALL_SEVEN | {"validator.py": VALIDATOR}, "random_cases = 2")
    [row] = suggest(folder)
    [(given, expected)] = new_cases(folder)
    size, *numbers = map(int, given.split())
    assert (size, expected) == (2, f"{max(numbers)}\n")
    assert (
        row.survivors[0].evidence == f"the input {given.strip()!r} gives '7', not '{max(numbers)}'"
    )
    assert generate(folder, runtime).findings == []
    assert new_cases(folder) == [(given, expected)]
    assert codes(verify_with(runtime, folder)) == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "is_found"),
    [
        (NO_GENERATOR, True),
        (NO_GENERATOR | {"brute.py": None, "validator.py": VALIDATOR}, True),
        (ALL_SEVEN | {"generator.py": "raise SystemExit(1)\n"}, True),
        (ALL_SEVEN | {"generator.py": None, "generator.c": "not C"}, True),
        (NO_GENERATOR | {"brute.py": None}, False),
        (NO_GENERATOR | {"brute.py": "print(7)\n"}, False),
    ],
)
def test_without_a_generator_a_tool_must_vouch_for_an_input(
    here, suggest, runtime, files, is_found
):
    folder = stdio(here / "t", files)
    [row] = suggest(folder)
    assert (row.suggestion.tests, len(new_cases(folder))) == (is_found, is_found)
    for given, _ in new_cases(folder):
        assert int(given.split()[0]) == len(given.split()) - 1
        assert_cured(runtime, folder)
    assert is_found or "no input was found" in str(row.suggestion.uncaught)


@pytest.mark.slow
def test_a_checker_decides_whether_an_output_is_wrong(here, suggest):
    checker = """
        import sys
        _, expected, actual = (open(path).read().split() for path in sys.argv[1:])
        sys.exit(len(actual) != 1 or int(actual[0]) < int(expected[0]))
    """
    folder = stdio(here / "t", ALL_SEVEN | {"checker.py": checker})
    [row] = suggest(folder)
    assert "which checker.py rejects" in row.survivors[0].evidence
    assert int(new_cases(folder)[0][1]) > 7


@pytest.mark.slow
def test_a_case_that_an_accepted_solution_fails_is_dropped(here, suggest):
    other = {"solutions/accepted/other.py": "input()\nprint(max(*map(int, input().split())))\n"}
    [row] = suggest(stdio(here / "t", ALL_SEVEN | other))
    assert "wrong-answer: solutions/accepted/other.py" in str(row.suggestion.uncaught)
    assert new_cases("t") == []


@pytest.mark.slow
def test_an_input_that_generate_will_write_is_left_to_it(here, suggest):
    same = GENERATOR.replace("int(sys.argv[1])", "1").replace("else 40", "else 8")
    [row] = suggest(stdio(here / "t", ALL_SEVEN | {"generator.py": same}))
    assert row.survivors[0].evidence.endswith("`canonset generate` adds that case")
    assert new_cases("t") == []


@pytest.mark.slow
def test_a_saved_survivor_does_not_stand_in_the_way(here, suggest, runtime):
    folder = stdio(here / "t", ALL_SEVEN | {"solutions/rejected/seven.py": "print(7)\n"})
    assert codes(suggest(folder)[0]) == {"rejected-passes", "weak-tests"}
    assert_cured(runtime, folder)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--suggest", "-o", "mine.patch"), "exists, and is not a patch from --suggest"),
        (("--suggest", "-o", "t"), "exists, and is not a patch from --suggest"),
        (("--suggest", "-o", "t/cases/new.patch"), "would become part of the task"),
        (("--suggest", "-o", "t/generator.patch"), "would become part of the task"),
        (("--suggest", "-o", "mine.patch/new.patch"), "cannot write"),
        (("--suggest", "-o", "new.patch.gz"), "no gzipped patch"),
        (("--suggest", "--replay", "reference"), "drop --suggest"),
        (("-o", "new.patch"), "-o names the patch of --suggest"),
    ],
)
def test_a_bad_place_for_the_patch_is_refused_before_anything_runs(here, words, said):
    stdio(here / "t")
    before = contents(write(here, {"mine.patch": "--- a/x\n"}))
    assert said in run("audit", "t", *words, status=2)
    assert contents(here) == before


@pytest.mark.parametrize("tool", [GIT, PATCH])
def test_odd_names_and_line_ends_apply_with_either_tool(here, tool):
    folder = stdio(here / 'naïve "task"', {MAIN: b"one\r\ntwo"})
    (here / "link").symlink_to(folder)
    changes = {MAIN: b"one\r\ntwo\r\nthree\r\n", "cases/hidden/new/a b.in": b"--- 1\n\xff"}
    for _ in range(2):  # The second patch replaces the first.
        patch = SuggestedPatch(None, None)
        old = {MAIN: b"one\r\ntwo"}
        patch.add([Edit("link", name, old.get(name), new) for name, new in changes.items()])
        patch.write()
    apply(patch.path, tool)
    assert {name: (folder / name).read_bytes() for name in changes} == changes


@pytest.mark.parametrize("tools", [(GIT, (*GIT, "-C0")), (PATCH, PATCH)])
def test_two_patches_of_one_bank_apply_in_turn(here, tools):
    draw = random.Random(0)
    for _ in range(15):
        shards = [0, 1, *draw.choices([0, 1, None], k=draw.randrange(5))]
        draw.shuffle(shards)
        old = [b'{"id": %d}' % n for n in range(len(shards))]
        new = [
            old[n] if owner is None else old[n][:-1] + b', "a": 1}'
            for n, owner in enumerate(shards)
        ]
        last = draw.choice([b"", b"\n"])
        write(here, {"bank.jsonl": b"\n".join(old) + last})
        for shard in (0, 1):
            patch = SuggestedPatch(Path(f"{shard}.patch"), None)
            own = [n for n, owner in enumerate(shards) if owner == shard]
            patch.add([Edit("bank.jsonl", "", old[n], new[n], n + 1) for n in own])
            patch.write()
        for shard, tool in enumerate(tools):
            apply(f"{shard}.patch", tool)
        assert Path("bank.jsonl").read_bytes() == b"\n".join(new) + last


@pytest.mark.slow
def test_a_cluster_suggests_for_the_chosen_problem_only(here):
    distributed = pytest.importorskip("distributed")
    write(here, {"bank.json": json.dumps([fee(0), fee(1)])})
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **where) as local:
        flags = ("--scheduler", local.scheduler_address, "--id", "al-001", "-o", "new/x.patch")
        cli("audit", "bank.json", *SUGGEST, *flags)
    apply("new/x.patch")
    assert Path("bank.json").read_text() == json.dumps([fee(0), fee(1, (4, 30, 40, 11, 12))])
