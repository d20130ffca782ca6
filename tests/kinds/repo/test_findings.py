"""Each finding code has a task that earns it."""

import os

import pytest
from support import BUGGY, FIXED, HIGH, LOW, codes, diff, messages, task

import canonset

MORE = "hidden/tests/test_more.py"
PATCH = {"reference/calc.py": None, "reference.patch": diff("calc.py", BUGGY, FIXED)}
SORTED = diff("calc.py", BUGGY, "def clamp(x, lo, hi):\n    return sorted([lo, x, hi])[1]\n")
LOW_LOST = diff("calc.py", BUGGY, "def clamp(x, lo, hi):\n    return min(hi, x)\n")
HANG = "def test_hang():\n    while True: pass"
FILL = "def test_fill(): open('f', 'w').write('x' * 9**8)"
SEED = "import os\ndef test_seed(): assert os.environ['PYTHONHASHSEED'] == '1'"
RANDOM_ID = (
    "import os, pytest\n@pytest.mark.parametrize('k', [os.urandom(9).hex()])\ndef test_k(k): 0"
)


@pytest.mark.parametrize(
    ("files", "toml", "code", "mention"),
    [
        ({"hidden/tests/test_calc.py": "def check(): 0"}, "", "no-tests", "no test ran"),
        ({"start/calc.py": FIXED}, "", "no-fail-to-pass", "no test fails"),
        ({"start/tests/test_old.py": "def test_old(): 1 / 0"}, "", "reference-fails", "test_old"),
        ({MORE: "def test_n(): raise ConnectionError"}, "", "reference-fails", "has no network"),
        ({MORE: SEED}, "", "flaky", "test_seed gives pass, then fail"),
        ({MORE: RANDOM_ID}, "", "flaky", "ids must be the same"),
        ({MORE: HANG}, "run_seconds = 2", "run-incomplete", "stop"),
        ({MORE: HANG}, "test_seconds = 1", "limit-exceeded", "test_s"),
        ({MORE: "def test_big(): bytes(1 << 40)"}, "", "limit-exceeded", "memory_mb"),
        ({MORE: FILL}, "disk_mb = 9", "limit-exceeded", "disk"),
        ({"solutions/accepted/a.patch": LOW_LOST}, "", "accepted-fails", f"but {LOW} gives fail"),
        ({"solutions/rejected/r.patch": SORTED}, "", "rejected-passes", "rejected/r.patch"),
        ({**PATCH, "start/calc.py": "other\ntext\n"}, "", "patch-failed", "calc.py"),
        ({**PATCH, "start/calc.py": FIXED}, "", "patch-failed", "reversed"),
        ({"solutions/rejected/r.patch": "prose"}, "", "patch-failed", "r.patch"),
    ],
)  # fmt: skip
def test_each_error_makes_a_task_invalid(verify_once, tmp_path, files, toml, code, mention):
    row = verify_once(task(tmp_path / "t", files, f"[limits]\n{toml}"))
    assert row.verdict == "invalid"
    assert mention in "\n".join(found.message for found in row.findings if found.code == code)


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({MORE: "import pytest\npytest.importorskip('numpy')"}, "test-skipped"),
        ({**PATCH, "reference.patch": PATCH["reference.patch"][:-1]}, "patch-repaired"),
        ({"reference/tests/test_calc.py": ""}, "protected-path"),
        ({"reference/tests/test_own.py": ""}, "protected-path"),
        ({"reference/tests/conftest.py": ""}, "protected-path"),
    ],
)
def test_warnings_leave_a_task_valid(verify_once, tmp_path, files, code):
    row = verify_once(task(tmp_path / "t", files))
    assert (row.verdict, codes(row), row.fail_to_pass) == ("valid", {code}, [HIGH])


def test_solutions_that_get_their_verdicts_pass(verify, tmp_path):
    files = {**PATCH, "solutions/accepted/a.patch": SORTED, "solutions/rejected/r.patch": LOW_LOST}
    row = verify(task(tmp_path / "t", files))
    assert (row.verdict, row.findings) == ("valid", [])
    assert [run.role for run in row.runs[3:]] == ["accepted", "rejected"]


def test_a_flood_of_one_code_is_abridged(verify_once, tmp_path):
    tests = "import pytest\n@pytest.mark.parametrize('n', range(30))\ndef test_n(n): assert 0"
    row = verify_once(task(tmp_path / "t", {MORE: tests}))
    assert (len(row.findings), row.findings[-1].message) == (21, "and 10 others like it")


def malformed(folder):
    row = canonset.verify(folder)
    assert (row.verdict, codes(row), row.runs) == ("invalid", {"malformed"}, [])
    assert str(folder) not in row.to_json()
    return messages(row)


@pytest.mark.parametrize(
    ("toml", "mention"),
    [
        ("title = 't'\nruner = 'pytest'", 'unknown key "runer"; did you mean "runner"?'),
        ("title = 't'", 'the key "runner" is missing'),
        ("title = 't'\nrunner = 'pytst'", 'did you mean "pytest"?'),
        ("title = ", "not valid TOML"),
        (b"title = '\xe9'", "line 1 is not UTF-8"),
        ("+\npython = '3.12'", 'did you mean "environment.python"?'),
        ("+\nenvironment.python = 3.10", "should be a valid string, not 3.1"),
        ("+\nenvironment.python = 'latest'", "environment.python"),
        ("+\nenvironment.packages = ['--index-url=x']", "must name a package"),
        ("+\nenvironment.pythonpath = ['../x']", "inside the tree"),
        ("+\ntests = ['test']", 'did you mean "tests"?'),
        ("+\ntests = 'tests'", "should be a valid list"),
        ("+\nignore = { x = '' }", "must not be empty"),
        ("+\nlimits.test_seconds = 0", "greater than 0"),
        ("+\nlimits.run_seconds = nan", "run_seconds"),
        ("+\nlimits.memory_mb = true", "memory_mb"),
        ("+\nkind = 'essay'", "kind"),
    ],
)
def test_a_bad_task_toml_is_named_with_its_cause(tmp_path, toml, mention):
    if isinstance(toml, str):
        toml = toml.replace("+", "title = 't'\nrunner = 'pytest'")
    message = malformed(task(tmp_path / "t", {"task.toml": toml}))
    assert message.startswith("task.toml: ")
    assert mention in message


@pytest.mark.parametrize(
    ("files", "mention"),
    [
        ({"task.toml": None}, "task.toml is missing"),
        ({"statement.md": None}, "statement.md is missing"),
        ({"statement.md": "\n"}, "statement.md is empty"),
        ({"start/calc.py": None}, "start/ is missing"),
        ({"hidden/tests/test_calc.py": None}, "hidden/ is missing"),
        ({"reference/calc.py": None}, "reference.patch is missing"),
        ({"reference.patch": ""}, "both"),
        ({"solutions/acepted/a.patch": ""}, "solutions/acepted/a.patch would never run"),
    ],
)
def test_a_missing_or_misplaced_part_is_named(tmp_path, files, mention):
    assert mention in malformed(task(tmp_path / "t", files))


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("start/x", "../../outside"),
        ("start/x", "/"),
        ("hidden/tests/x", "../../.."),
        ("notes.md", "../outside"),
        ("unrelated", "../outside"),
        ("start/x", "../hidden/tests"),
        ("start/x", "../reference/calc.py"),
    ],
)
def test_a_link_may_not_leave_the_task_or_show_the_answer(tmp_path, link, target):
    (tmp_path / "outside").write_text("only on the host")
    folder = task(tmp_path / "t")
    (folder / link).symlink_to(target)
    assert malformed(folder).startswith(f"{link} is a link")


def test_links_within_the_task_work(verify_once, tmp_path):
    tests = """
        import os
        def test_links():
            assert os.readlink("alias.py") == "calc.py"
            assert open("tests/data/a.txt").read() == "shared"
    """
    folder = task(tmp_path / "t", {"fixtures/a.txt": "shared", MORE: tests})
    (folder / "start/alias.py").symlink_to("calc.py")
    (folder / "hidden/tests/data").symlink_to("../../fixtures")
    assert verify_once(folder).verdict == "valid"


def test_a_pipe_is_not_read(tmp_path):
    folder = task(tmp_path / "t")
    os.mkfifo(folder / "start/pipe")
    assert "start/pipe is not a file" in malformed(folder)


VISIBLE = {"start/t/test_v.py": "import calc\ndef test_v(): assert calc.clamp(9, 0, 5) == 5"}


@pytest.mark.parametrize(
    ("files", "toml", "verdict", "mention"),
    [
        ({}, f"tests = ['{HIGH}', '{LOW}x']", "invalid", f'tests names "{LOW}x"'),
        (
            {**VISIBLE, "start/pytest.ini": "[pytest]\ntestpaths = t"},
            "",
            "invalid",
            "no hidden test",
        ),
        (
            {"hidden/tests/b_tests.py": "def test_b(): 0"},
            "",
            "valid",
            "hidden/tests/b_tests.py ran",
        ),
        (
            {**VISIBLE, "reference/calc.py": None, "reference/t/test_v.py": "def test_v(): 0"},
            "ignore = { './tests/test_calc.py::test_high' = 'why' }",
            "invalid",
            "the reference itself edits",
        ),
        ({"start/pytest.ini": "[pytest]\naddopts = -n 2"}, "", "invalid", "unrecognized arguments"),
        ({"solutions/rejected/a.patch": ""}, "", "invalid", "a.patch is empty"),
        ({}, "environment.packages = ['attrs=25.3.0']", "invalid", "must name a package"),
    ],
)
def test_the_proof_must_come_from_the_tests_that_were_meant(
    verify_once, tmp_path, files, toml, verdict, mention
):
    row = verify_once(task(tmp_path / "t", files, toml))
    assert row.verdict == verdict
    assert mention in messages(row)
