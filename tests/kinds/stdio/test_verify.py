"""Verifying stdin/stdout tasks."""

import re

import pytest
from support import cli, codes, messages, need, rows, write
from support.stdio import CPP, MAIN, PYTHON, WITH_CPP, stdio

import canonset

QUICK = "limits.test_seconds = 0.5"
OTHER = "solutions/accepted/other.py"
JAVA = """package judge.sums;
// public class Old {}
class Helper {}
class Solver {
    public static void main(String[] words) {
        var in = new java.util.Scanner(System.in);
        long best = Long.MIN_VALUE;
        for (int n = in.nextInt(); n > 0; n--) best = Math.max(best, in.nextLong());
        System.out.println(best);
    }
}
"""


def on(n, body):
    """A solution that does this on the case with n numbers."""
    return f"import os, sys, time\nif int(input()) == {n}:\n    {body}\n" + PYTHON[8:]


def table(row):
    return {run.name.rpartition("/")[2]: [case.status for case in run.cases] for run in row.runs}


def test_every_language_on_every_case(verify, tmp_path):
    files = {
        **WITH_CPP,
        "solutions/accepted/main.c": CPP.replace("cstdio", "stdio.h"),
        "solutions/accepted/Main.java": JAVA,
        "solutions/accepted/-odd name.js": "const all = require('fs').readFileSync(0, 'utf8');"
        "console.log(Math.max(...all.trim().split(/\\s+/).slice(1)))",
        "solutions/rejected/first.py": "input(); print(input().split()[1])",
    }
    row = verify(stdio(tmp_path / "t", files, primary="main.cpp"))
    names = ["main.cpp", "main.c", "Main.java", "-odd name.js", "main.py"]
    assert table(row) == {name: ["pass", "pass"] for name in names} | {"first.py": ["pass", "fail"]}
    assert (row.kind, row.findings, row.fail_to_pass) == ("stdio", [], ["visible/1", "hidden/2"])


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({**WITH_CPP, OTHER: on(4, "while True: pass")}, {"slow-tolerated"}),
        ({**WITH_CPP, OTHER: on(3, "while True: pass")}, {"too-slow"}),
        ({OTHER: on(4, "while True: pass")}, {"too-slow"}),
        (
            {"solutions/accepted/a.cpp": "int main() { for (volatile int n;; n = 1); }"},
            {"too-slow"},
        ),
        (
            {"solutions/accepted/a.cpp": "int main() {}", OTHER: on(4, "while True: pass")},
            {"wrong-answer", "too-slow"},
        ),
        ({**WITH_CPP, OTHER: on(4, "print(1)")}, {"wrong-answer"}),
        ({**WITH_CPP, OTHER: PYTHON + "exit(3)"}, {"wrong-answer"}),
        ({**WITH_CPP, MAIN: on(4, "while True: pass")}, {"slow-tolerated", "expected-drift"}),
        ({"cases/hidden/2.out": "41\n"}, {"expected-drift", "wrong-answer"}),
        ({"cases/hidden/2.out": b"\xef\xbb\xbf40  \r\n\r\n"}, set()),
        (
            {MAIN: on(4, "assert os.environ['PYTHONHASHSEED'] == '1'")},
            {"expected-drift", "flaky"},
        ),
        ({"solutions/rejected/right.py": PYTHON}, {"rejected-passes"}),
        ({"solutions/rejected/a.cpp": "int main( {"}, {"compile-failed"}),
        ({"validator.py": "import sys\nsys.exit('-' in sys.stdin.read())"}, {"invalid-input"}),
        ({"validator.py": "exit(2)"}, {"malformed"}),
        ({"checker.py": "exit(42)"}, {"malformed"}),
        ({"checker.py": ""}, {"no-fail-to-pass"}),
    ],
    ids=range(17),
)
def test_each_gate_gives_its_finding(verify_once, tmp_path, files, wanted):
    row = verify_once(stdio(tmp_path / "t", files, QUICK))
    assert codes(row) == wanted, messages(row)
    assert (row.verdict == "valid") == (wanted <= {"slow-tolerated"})


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("time.sleep(0.8)", "pass"),
        ("time.sleep(99)", "timeout"),
        ("os.fork() and os.wait() or sum(iter(int, 1))", "timeout"),
        ("os.fork() or time.sleep(99)", "pass"),
        ("os.close(1); sum(iter(int, 1))", "timeout"),
        ("while True: print('x' * 9999)", "error"),
        ("os.kill(os.getppid(), 9); time.sleep(9)", "error"),
        ("os.kill(os.getppid(), 2); os.kill(os.getpid(), 2); time.sleep(9)", "error"),
        ("assert not os.path.isfile('/dev/stdin') and not os.path.isfile('/dev/stdout')", "pass"),
    ],
)
def test_time_is_cpu_time_and_a_case_costs_only_itself(verify, tmp_path, body, status):
    row = verify(stdio(tmp_path / "t", {OTHER: on(3, body)}, f"{QUICK}\nlimits.output_mb = 1"))
    assert table(row)["other.py"] == [status, "pass"]


def test_memory_is_limited(verify, tmp_path):
    row = verify(
        stdio(tmp_path / "t", {OTHER: on(3, "b'x' * (99 << 20)")}, "limits.memory_mb = 80")
    )
    assert codes(row) == {"wrong-answer", "limit-exceeded"}


def test_a_solution_finds_no_answer_and_no_installed_package(verify, tmp_path):
    look = "files = [os.path.join(d, f) for d, _, fs in os.walk('.') for f in fs]"
    spy = f"{look}; assert len(files) == 2, files; import pydantic"
    assert "No module named 'pydantic'" in messages(
        verify(stdio(tmp_path / "t", {OTHER: on(3, spy)}))
    )


def test_large_streams_do_not_block_each_other(verify, tmp_path):
    lines = "line\n" * 400_000
    files = {
        "cases/hidden/2.in": lines,
        "cases/hidden/2.out": lines,
        "cases/visible/1.out": "3\n1 7 2",
    }
    files[MAIN] = "import sys\nfor line in sys.stdin: sys.stdout.write(line)"
    assert verify(stdio(tmp_path / "t", files)).verdict == "valid"


AT_LEAST = """import sys
numbers = open(sys.argv[1]).read().split()[1:]
sys.exit(int(open(sys.argv[3]).read()) < max(map(int, numbers)))
"""


@pytest.mark.parametrize(
    ("committed", "wanted"), [(40, set()), (50, set()), (3, {"expected-drift"})]
)
def test_a_checker_allows_several_answers_but_no_wrong_committed_one(
    verify_once, tmp_path, committed, wanted
):
    files = {"checker.py": AT_LEAST, OTHER: "print(1000)", "cases/hidden/2.out": str(committed)}
    assert codes(verify_once(stdio(tmp_path / "t", files))) == wanted


@pytest.mark.parametrize(
    ("name", "files", "toml", "code"),
    [
        ("Two_Sum", {}, "", "bad-slug"),
        ("t", {"brute.py": None, "brute.cpp": " # include<bits/stdc++.h>"}, "", "banned-include"),
        ("t", WITH_CPP, "banned_includes = ['cstdio']", "banned-include"),
        ("t", {"solutions/accepted/a.cpp": "// #include <bits/stdc++.h>\n/*\n#include <bits/stdc++.h>*/"}, "", None),  # noqa: E501
        ("t", {"cases/hidden/2.out": None}, "", "malformed"),
        ("t", {"cases/hidden/2.in": None}, "", "malformed"),
        ("t", {"cases/hidden/3.in.txt": "1\n5\n"}, "", "malformed"),
        ("t", {"cases/hiden/3.in": ""}, "", "malformed"),
        ("t", {"cases/hidden/2.in": b"3\r\n1 7 2"}, "", "duplicate-input"),
        ("t", {MAIN: None}, "", "malformed"),
        ("t", {"solutions/accepted/main.cobol": ""}, "", "malformed"),
        ("t", {"brute.cpp": ""}, "", "malformed"),
        ("t", {}, "tolerence = 1e-6", "malformed"),
    ],
)  # fmt: skip
def test_lint_finds_each_structural_fault(tmp_path, name, files, toml, code):
    found = canonset.load_task(stdio(tmp_path / name, files, toml)).lint()
    assert [one.code for one in found] == [code] * bool(code)


SHELL = "[languages.shell]\nextensions = ['.sh']\nrun = ['%s', '{source}']\n"


def test_a_set_adds_a_language_and_an_export_carries_it(here, sandbox):
    write(here, {"set/canonset.toml": SHELL % "bash"})
    stdio(here / "set/t", {"solutions/accepted/a.sh": "read; tr ' ' '\\n' | sort -n | tail -1"})
    said = cli("verify", "set/t", "--sandbox", sandbox).stdout
    assert re.search(r"Case +main.py +second run +a.sh\nvisible/1 +pass \d.\d\d s", said)
    cli("export", "set", "-o", "set.jsonl")
    cli("verify", "set.jsonl", "--no-record", "--sandbox", sandbox)
    cli("export", "set", "--format", "agent", "-o", "agent.jsonl")
    [row] = rows((here / "agent.jsonl").read_text())
    assert [file["path"] for file in row["files"]] == ["cases/visible/1.in", "cases/visible/1.out"]

    write(here, {"set/canonset.toml": SHELL % "no-such-shell"})
    cli("check", "set", status=1)
    assert "`no-such-shell` is not" in cli("verify", "set", "--sandbox", sandbox, status=3).stdout


@pytest.mark.slow
def test_builds_are_cached_by_content(here):
    need("g++")
    builds = here / "cache/builds"
    for name, source, total in (("a", CPP, 1), ("b", CPP, 1), ("c", f"{CPP}// edited", 2)):
        stdio(here / name, {"solutions/accepted/main.cpp": source})
        before = {path: path.stat().st_ino for path in builds.glob("*")}
        cli("verify", name, CANONSET_CACHE=str(here / "cache"))
        assert len(list(builds.iterdir())) == total
        assert before == {path: path.stat().st_ino for path in before}


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"checker.py": "import nowhere"}, "malformed"),
        ({"solutions/rejected/typo.py": "print(1"}, "compile-failed"),
    ],
)
def test_a_broken_python_program_rejects_nothing_and_is_not_caught(
    verify_once, tmp_path, files, code
):
    assert codes(verify_once(stdio(tmp_path / "t", files))) == {code}


def test_a_link_stands_for_the_file_that_it_leads_to(verify_once, tmp_path):
    folder = stdio(tmp_path / "t", {"cases/hidden/3.in": "2\n7 1\n"})
    (folder / "cases/hidden/3.out").symlink_to("../visible/1.out")
    (folder / OTHER).symlink_to("main.py")
    row = verify_once(folder)
    assert (row.findings, table(row)["other.py"]) == ([], ["pass"] * 3)


@pytest.mark.parametrize("target", ["absent.out", "2.out", "../visible"])
def test_a_link_that_leads_to_no_file_is_malformed(tmp_path, target):
    folder = stdio(tmp_path / "t", {"cases/hidden/2.out": None})
    (folder / "cases/hidden/2.out").symlink_to(target)
    [found] = canonset.load_task(folder).lint()
    assert found.message.startswith("cases/hidden/2.out is a link that leads to no file")
