"""`import kattis`."""

import pytest
from support import cli, write
from support.stdio import NEVER_NEGATIVE, PYTHON

import canonset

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
