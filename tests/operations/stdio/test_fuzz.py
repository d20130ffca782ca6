"""`fuzz`, which compares a stdio task's solution with its brute force."""

import shlex

import pytest
from support import cli, need, rows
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
@pytest.mark.slow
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
