"""`import swebench`, on repositories made here."""

import json
import sys
import textwrap
import tomllib

import pytest
from support import BUGGY, FIXED, HIGH, LOW, PYTHON, History, cli, diff, need, rows

import canonset

TESTS = textwrap.dedent(PYTHON["hidden/tests/test_calc.py"])
VERSION = ".".join(map(str, sys.version_info[:2]))


@pytest.fixture
def history(here):
    (here / "env.toml").write_text(f'packages = []\n["o/calc@1.0"]\npython = "{VERSION}"')
    return History(here / "calc")


def row_at(base, tests=TESTS, **changes):
    return {
        "instance_id": "one",
        "repo": "o/calc",
        "version": 1.0,
        "base_commit": base,
        "problem_statement": "Clamp\r\nIt is wrong.",
        "patch": diff("calc.py", BUGGY, FIXED).decode(),
        "test_patch": diff("tests/test_calc.py", "", tests).decode(),
    } | changes


def imported(here, published, *flags, status=0, **variables):
    (here / "rows.json").write_text(json.dumps(published))
    words = ("import", "swebench", "rows.json", "-o", "out", "--sandbox", "native")
    return cli(*words, *flags, status=status, **variables)


LOCAL = ("--repo", ".", "--environment", "env.toml")


def settings(here, name="one"):
    return tomllib.loads((here / "out" / name / "task.toml").read_text())


def test_rows_are_held_to_their_lists_recorded_and_not_run_twice(here, history):
    base = history.commit("Start", {"calc.py": BUGGY})
    tests = TESTS + "import pytest\n"
    tests += "@pytest.mark.parametrize('x', ['a b', 'a c'])\ndef test_x(x): pass\n"
    tests += "def test_outdated(): assert clamp(9, 0, 5) == 9\n"
    row = row_at(base, tests, FAIL_TO_PASS=json.dumps([HIGH, LOW]))
    row["PASS_TO_PASS"] = ["tests/test_calc.py::test_x[a", "tests/test_calc.py::test_gone"]
    others = {
        "elsewhere": {"base_commit": "f" * 40},
        "unfit": {"patch": diff("calc.py", FIXED, BUGGY).decode()},
        "../out": {},
    }
    published = [row, row, *(row | more | {"instance_id": name} for name, more in others.items())]

    told = rows(imported(here, published, *LOCAL, "--json", status=3).stdout)
    states = ["written", "noted", "noted", "error", "refused", "refused"]
    assert [one["state"] for one in told] == states
    assert [path.name for path in (here / "out").iterdir() if path.is_dir()] == ["one"]
    assert "lists leave it out" in settings(here)["ignore"]["tests/test_calc.py::test_outdated"]
    assert "1 current" in cli("check", "out").said
    (proven,) = rows((here / "out/samples.jsonl").read_text())
    assert [(f["code"], f["message"].split("::")[1]) for f in proven["findings"]] == [
        ("list-differs", "test_low is published as fail-to-pass, but is pass-to-pass"),
        (
            "id-cut",
            "test_x[a is cut at a space, and stands for 2 tests, such as tests/test_calc.py",
        ),
        ("list-differs", "test_gone is published as pass-to-pass, but did not run"),
    ]

    for flags in ((), ("--no-record",)):
        again = imported(here, published, *LOCAL, *flags, status=3)
        assert "Running" not in again.stderr
        assert "Verifying" not in again.stderr
        table = [" ".join(line.split()) for line in again.stdout.splitlines()[-7:]]
        assert table[0] == "Row Verdict Why"
        assert table[1].startswith("one sound 1 fail → pass, 3 pass → pass; 2 differences: ")
        assert table[2].startswith("elsewhere not judged machine-fault: no repository has its")
        assert table[-1].startswith("4 rows: 1 sound, 2 refused, 1 not judged")


def test_a_row_without_tests_or_with_a_garbled_commit_is_refused(here, history):
    base = history.commit("Start", {"calc.py": BUGGY, "tests/test_old.py": "def test_o(): 1"})
    broken = [{"test_patch": ""}, {"base_commit": "a\0b"}, {"base_commit": "a\ud800"}]
    published = [row_at(base, instance_id=f"row{n}", **one) for n, one in enumerate(broken)]
    told = rows(imported(here, published, *LOCAL, "--json", status=1).stdout)
    for one, [field] in zip(told, broken, strict=True):
        assert (one["state"], field in one["message"]) == ("refused", True)


@pytest.mark.slow
def test_a_failed_guess_is_tried_again_until_its_folder_is_edited(here, history):
    base = history.commit("Start", {"calc.py": BUGGY})
    (here / "bad.toml").write_text(f'python = "{VERSION}"\npackages = []\nsetup = ["false"]')
    published = [row_at(base, instance_id=name) for name in ("one", "edited", "annotated")]
    flags = ("--repo", ".", "--environment", "bad.toml", "--json")
    told = rows(imported(here, published, *flags, status=3).stdout)
    assert {(one["state"], one["cause"]) for one in told} == {("error", "not-detected")}

    toml = here / "out/edited/task.toml"
    edited = toml.read_text().replace('"false"', '"true"')
    toml.write_text(edited)
    (here / "out/annotated/todo.txt").write_text("Mine.")
    told = rows(imported(here, published, *LOCAL, "--json", status=3).stdout)
    assert [(one["state"], one["verdict"]) for one in told] == [
        ("written", "valid"),
        ("unchanged", "valid"),
        ("unchanged", "error"),
    ]
    assert toml.read_text() == edited
    assert (here / "out/annotated/todo.txt").exists()
    assert "published" not in settings(here)
    assert "2 current" in cli("check", "out/one", "out/edited").said


@pytest.mark.slow
def test_an_unsound_row_stays_unsound_when_the_import_resumes(here, history):
    base = history.commit("Start", {"calc.py": BUGGY})
    published = [row_at(base, "def test_nothing(): pass\n")]
    for state in ("invalid", "unchanged"):
        (told,) = rows(imported(here, published, *LOCAL, "--json", "--no-record", status=1).stdout)
        assert (told["state"], told["cause"]) == (state, "no-fail-to-pass")
    assert not list(here.rglob("samples.jsonl"))


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--by-reference",)])
def test_a_row_of_smith_starts_with_its_bug_and_without_its_tests(here, history, flags):
    files = {"calc.py": FIXED, "tests/test_calc.py": TESTS, "tests/test_old.py": "def test_o(): 1"}
    base = history.commit("Start", files)
    row = {"instance_id": "one", "repo": f"swesmith/o__calc.{base[:8]}", "image_name": "theirs"}
    row |= {"patch": diff("calc.py", FIXED, BUGGY).decode(), "FAIL_TO_PASS": [HIGH]}
    row["PASS_TO_PASS"] = [LOW, "tests/test_old.py::test_o"]
    said = imported(here, [row], *LOCAL, *flags).said
    assert "1 fail → pass, 2 pass → pass\n" in said
    assert "has no statement" in said
    seen = canonset.load_task(here / "out/one").starting_files
    assert (sorted(seen), seen["calc.py"].data) == (
        ["calc.py", "tests/test_old.py"],
        BUGGY.encode(),
    )
    if flags:
        start = settings(here)["start"]
        assert (start["repo"], start["commit"]) == ("https://github.com/o/calc.git", base)
    assert "1 current" in cli("check", "out").said


@pytest.mark.slow
def test_a_row_of_pro_takes_its_tests_from_the_commit_that_it_names(here, history):
    base = history.commit("Start", {"calc.py": BUGGY, "tests/test_old.py": "def test_o(): 1"})
    fix = history.commit("Fix", {"calc.py": FIXED, "tests/test_calc.py": TESTS})
    row = row_at(base, test_patch="", fail_to_pass=repr([HIGH]), pass_to_pass=repr([LOW]))
    row["before_repo_set_cmd"] = f"git clean -fd\ngit checkout {fix} -- tests/test_calc.py"
    row["selected_test_files_to_run"] = '["tests/test_old.py", "tests/gone.py"]'
    assert "Not used" not in imported(here, [row], *LOCAL).said
    assert settings(here)["tests"] == ["tests/test_calc.py", "tests/test_old.py"]


@pytest.mark.slow
def test_a_stated_environment_is_used_and_one_that_fails_is_replaced(here, history):
    base = history.commit("Start", {"calc.py": BUGGY})
    config = {"python": VERSION, "install": "pip install -e .", "test_cmd": "pytest -x"}
    row = row_at(base, f"import six\n{TESTS}", install_config=config, requirements="six==1.15.0")
    broken = row_at(base, instance_id="two", install_config=config | {"install": "false"})
    # Neither row's image can be used natively, so git is sent to the local clone for its URL.
    redirect = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_VALUE_0": "https://github.com/o/calc.git"}
    redirect["GIT_CONFIG_KEY_0"] = f"url.{history.folder.as_uri()}.insteadOf"
    published = [one | {"docker_image": "theirs"} for one in (row, broken)]
    said = imported(here, published, **redirect, GIT_ALLOW_PROTOCOL="file").said
    assert settings(here)["environment"]["packages"] == ["six==1.15.0"]
    assert "setup" not in settings(here, "two")["environment"]
    assert said.count("own environment did not work, so one was detected") == 1
    assert said.count("Its image theirs is not used") == 2
    assert 'Not used: "install_config.test_cmd"' in said


RUNTESTS = """
    import sys, unittest
    sys.path.insert(0, "tests")
    unittest.main(module=None)
"""
APP_TESTS = '''\
from unittest import TestCase
from calc import clamp

class Clamp(TestCase):
    def test_low(self):
        self.assertEqual(clamp(-1, 0, 5), 0)

    def test_high(self):
        """The upper bound holds (#12)."""
        self.assertEqual(clamp(9, 0, 5), 5)
'''


@pytest.mark.slow
def test_a_row_of_django_is_run_by_its_own_script_and_its_ids_are_matched(here, history):
    files = {"django/__init__.py": "", "tests/runtests.py": RUNTESTS, "tests/app/__init__.py": ""}
    base = history.commit("Start", {"calc.py": BUGGY, **files})
    row = row_at(base, test_patch=diff("tests/app/tests.py", "", APP_TESTS).decode())
    row["FAIL_TO_PASS"] = ["The upper bound holds (#12)."]
    row["PASS_TO_PASS"] = ["test_low (app.tests.Clamp)"]
    (told,) = rows(imported(here, [row], *LOCAL, "--json").stdout)
    assert told["summary"] == "1 fail → pass, 1 pass → pass"
    assert settings(here)["command"] == "python tests/runtests.py app.tests"


GO_CLAMP = "package calc\n\nfunc Clamp(x int) int { return %s }\n"
GO_TESTS = """package calc

import "testing"

func TestClamp(t *testing.T) {
	t.Run("high", func(t *testing.T) {
		if Clamp(9) != 5 {
			t.Fail()
		}
	})
}
"""


@pytest.mark.slow
def test_a_row_in_go_is_run_from_the_bare_names_of_its_tests(here, history):
    need("go")
    files = {"go.mod": "module example.com/calc\n\ngo 1.18\n", "calc.go": GO_CLAMP % "x"}
    row = row_at(history.commit("Start", files), selected_test_files_to_run='["TestClamp"]')
    row["patch"] = diff("calc.go", GO_CLAMP % "x", GO_CLAMP % "5").decode()
    row["test_patch"] = diff("calc_test.go", "", GO_TESTS).decode()
    row |= {"fail_to_pass": "['TestClamp', 'TestClamp/high']", "pass_to_pass": "[]"}
    (told,) = rows(imported(here, [row], "--repo", ".", "--json").stdout)
    assert told["summary"] == "2 fail → pass, 0 pass → pass"
