import os
import shlex

import pytest
from support import cli, need, rows, write
from support.stdio import GENERATOR, MAIN, NEVER_NEGATIVE, PYTHON, WITH_CPP, stdio

import canonset

NO_DOUBTS = "import sys; sys.exit('?' in open(sys.argv[3]).read())"


def fuzz(*words, status=0, cases=120):
    [row] = rows(cli("fuzz", "t", "--json", "--cases", cases, *words, status=status).stdout)
    return row | {"codes": {found["code"] for found in row["findings"]}}


def test_programs_that_agree(here, sandbox):
    if sandbox == "native":
        need("g++")
    stdio(here / "t", {**WITH_CPP, "fuzz_report.txt": "old"}, primary="main.cpp")
    row = fuzz("--sandbox", sandbox, "--strict", cases=300)
    assert (row["compared"], row["mismatches"], row["oversized"], row["codes"]) == (
        300,
        0,
        0,
        set(),
    )
    assert 280 < row["distinct"] <= 300
    assert not (here / "t/fuzz_report.txt").exists()


def test_a_mismatch_is_reported_at_its_smallest_and_can_be_replayed_and_kept(here):
    before = canonset.load_task(stdio(here / "t", {MAIN: NEVER_NEGATIVE})).digest
    assert fuzz()["codes"] == {"fuzz-mismatch"}
    report = (here / "t/fuzz_report.txt").read_text()
    assert "== input ==\n1\n-" in report
    assert "== solutions/accepted/main.py ==\n0\n\n== brute.py ==\n-" in report
    assert canonset.load_task(here / "t").digest == before

    replay = shlex.split(report.partition("Replay: canonset ")[2].partition("\n")[0])
    assert "1 mismatches" in cli(*replay, "--strict", status=1).stdout
    cli("verify", "t")
    fuzz("--save")
    assert "hidden/fuzz-" in cli("verify", "t", status=1).stdout


THREADED = "import atexit, threading\nout = open(1, 'w')\ndef main():\n"
THREADED += "    print(max(map(int, open(0).read().split()[1:])), file=out)\n"
THREADED += "if __name__ == '__main__':\n    threading.Thread(target=main).start()\n"


@pytest.mark.parametrize("script", [THREADED, PYTHON + "exit()"], ids=["threads", "exit"])
@pytest.mark.slow
def test_a_forked_script_behaves_as_a_new_interpreter_does(here, script):
    stdio(here / "t", {MAIN: script})
    assert fuzz(cases=20) == fuzz("--cold", cases=20)
    assert fuzz(cases=20)["mismatches"] == 0


@pytest.mark.parametrize(
    ("files", "status", "codes", "counts"),
    [
        ({"generator.py": "print(*range(50000))"}, 1, {"generator-oversized", "nothing-compared"}, {"oversized": 25}),  # noqa: E501
        ({"generator.py": GENERATOR + "print(' ' * 5000 * (sys.argv[1] == '7'))"}, 0, {"generator-oversized"}, {"compared": 119}),  # noqa: E501
        ({"generator.py": "print(2, '1 2', sep='\\n')"}, 0, {"generator-repeats"}, {"distinct": 1}),
        ({"generator.py": GENERATOR.replace("int(sys.argv[1])", "")}, 0, {"generator-unstable"}, {}),  # noqa: E501
        ({"generator.py": "1 / 0"}, 1, {"malformed", "nothing-compared"}, {}),
        ({"brute.py": None}, 1, {"malformed"}, {"compared": 0}),
        ({"brute.py": "exit(1)"}, 1, {"brute-failed", "nothing-compared"}, {"mismatches": 0}),
        ({MAIN: "while True: pass"}, 0, {"fuzz-mismatch"}, {"mismatches": 2}),
        ({"validator.py": "input(); exit('-' in input())"}, 1, {"invalid-input"}, {}),
        ({MAIN: "print(1000)", "checker.py": ""}, 0, set(), {"compared": 120}),
        ({"brute.py": "print('?')", "checker.py": NO_DOUBTS}, 0, {"fuzz-mismatch"}, {}),
    ],
    ids=range(11),
)  # fmt: skip
def test_what_fuzzing_finds(here, files, status, codes, counts):
    stdio(here / "t", files, "limits.test_seconds = 0.3")
    row = fuzz(status=status)
    assert row["codes"] == codes
    assert counts.items() <= row.items()


@pytest.mark.slow
def test_a_generator_that_keeps_state_in_a_module_gets_a_process_each_time(here):
    counting = (
        "import math\nmath.calls = getattr(math, 'calls', 0) + 1\nprint(1, math.calls, sep='\\n')"
    )
    stdio(here / "t", {"generator.py": counting})
    row = fuzz()
    assert (row["compared"], row["distinct"], row["codes"]) == (120, 1, {"generator-repeats"})


def cases(here):
    return {path.name: path.read_bytes() for path in (here / "t/cases/hidden").iterdir()}


SOME = "edge_cases = ['all equal']\nrandom_cases = 3"


def test_generate_is_reproducible_and_its_cases_verify(here, sandbox):
    stdio(here / "t", toml=SOME)
    assert "4 written" in cli("generate", "t", "--sandbox", sandbox).stdout
    first = cases(here)
    assert (first["edge-all-equal.in"], first["edge-all-equal.out"]) == (b"5\n7 7 7 7 7\n", b"7\n")
    assert "0 written, 4 unchanged" in cli("generate", "t").stdout
    assert cases(here) == first
    cli("verify", "t", "--strict")


def test_generate_replaces_only_its_own_cases(here):
    stdio(
        here / "t",
        {"cases/hidden/random-001.in": "1\n5\n", "cases/hidden/random-001.out": "5"},
        SOME,
    )
    cli("generate", "t")
    write(here, {"t/cases/hidden/edge-all-equal.out": "edited"})
    before = cases(here)
    stdio(here / "t", {"generator.py": GENERATOR.replace("99", "50")}, SOME.replace("3", "2"))
    [row] = rows(cli("generate", "t", "--json").stdout)
    assert (row["written"], row["removed"]) == (["hidden/random-002"], ["hidden/random-003"])
    kept = [name for name in before if not name.startswith(("random-002", "random-003"))]
    assert {name: cases(here)[name] for name in kept} == {name: before[name] for name in kept}
    assert len(row["findings"]) == 2


@pytest.mark.parametrize(
    "files",
    [
        {"generator.py": GENERATOR + "assert sys.argv[1] != '3'"},
        {"generator.py": GENERATOR.replace("int(sys.argv[1])", "")},
        {MAIN: "assert input() != '5'"},
        {"validator.py": "exit(input() == '5')"},
    ],
    ids=range(4),
)
def test_generate_writes_nothing_if_anything_fails(here, files):
    stdio(here / "t", files, SOME)
    cli("generate", "t", status=1)
    assert sorted(cases(here)) == ["2.in", "2.out"]
    assert sorted(os.listdir(here / "t/cases")) == ["hidden", "visible"]


PACKAGE = {
    "Big One/problem.yaml": "name: {en: Largest}\nlicense: cc0\nlimits: {time_limit: 0.5}",
    "Big One/statement/problem.en.md": "Print the largest.",
    "Big One/data/sample/1.in": "3\n1 7 2\n",
    "Big One/data/sample/1.ans": "  7\n",
    "Big One/data/secret/group/a.in": "1\n-5\n",
    "Big One/data/secret/group/a.ans": "-5\n",
    "Big One/input_validators/v.py": "exit(42 if int(input()) else 43)",
    "Big One/submissions/accepted/a.py": PYTHON,
    "Big One/submissions/accepted/old.py": "#!/usr/bin/python2\nprint 1",
    "Big One/submissions/accepted/a.hs": "",
    "Big One/submissions/wrong_answer/a.py": NEVER_NEGATIVE,
    "Big One/submissions/time_limit_exceeded/a.py": "while True: pass",
    "Big One/submissions/run_time_error/a.py": "exit(1)",
}
CUSTOM = {
    "Big One/output_validator/check.py": "import sys\nwanted = open(sys.argv[2]).read().split()\n"
    "open(sys.argv[3] + 'judgemessage.txt', 'w')\n"
    "exit(42 if sys.stdin.read().split() == wanted else 43)"
}


@pytest.mark.parametrize("extra", [{}, CUSTOM], ids=["default validator", "its own"])
def test_a_kattis_package_keeps_its_verdicts_and_says_what_it_lost(here, extra):
    write(here, PACKAGE | extra | {"secret.txt": "x"})
    (here / "Big One/data/secret/again").symlink_to("group")
    (here / "Big One/data/secret/out.in").symlink_to(here / "secret.txt")
    said = cli("import", "kattis", "Big One", "-o", "out").stdout
    assert all(name in said for name in ("a.hs", "old.py", "out.in: a link that leaves"))
    row = canonset.verify("out/big-one")
    assert (row.verdict, row.title, len(row.tests)) == ("valid", "Largest", 3)
    assert {run.name.rpartition("/")[2]: run.cases[-1].status for run in row.runs[2:]} == {
        "run_time_error-a.py": "error",
        "time_limit_exceeded-a.py": "timeout",
        "wrong_answer-a.py": "fail",
    }


def test_an_interactive_package_is_refused(here):
    write(here, PACKAGE | {"Big One/problem.yaml": "validation: custom interactive"})
    assert "interactive" in cli("import", "kattis", "Big One", "-o", "out", status=2).stderr
