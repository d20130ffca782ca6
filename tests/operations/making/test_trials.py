"""What `new` does when its first guess, or the project's own tests, go wrong."""

import shutil
import tomllib

import pytest
from support import BUGGY, FIXED, HIGH, PYTHON, History, cli, rows

from canonset.model.run import Outcome, Run
from canonset.operations.making import diagnosis
from canonset.projects.detector import Failure, Recipe

TESTS = PYTHON["hidden/tests/test_calc.py"]


@pytest.fixture
def history(here):
    (here / "bare.toml").write_text("packages = []")
    return History(here / "calc")


def new(*words, status=0):
    return cli("new", "t", "--repo", "calc", "--sandbox", "native", *words, status=status)


def spec(here):
    return tomllib.loads((here / "t/task.toml").read_text())


@pytest.mark.slow
def test_a_start_that_hangs_is_stopped_at_a_limit_fitted_to_the_reference(here, history):
    history.commit("Start", {"calc.py": "import time\ndef wait(): time.sleep(100)"})
    test = "from calc import wait\ndef test_wait(): wait()"
    history.commit("Fix", {"calc.py": "def wait(): pass", "test_wait.py": test})
    (row,) = rows(new("--environment", "bare.toml", "--json").stdout)
    assert [test["start"] for test in row["tests"]] == ["timeout"]
    assert spec(here)["limits"]["test_seconds"] < 30
    cli("check", "t")


@pytest.mark.slow
def test_tests_with_unstable_ids_or_results_are_ignored_with_the_reason(here, history):
    unstable = """
        import os, time, pytest
        @pytest.mark.parametrize("now", [f"at {time.time_ns()}", "never"])
        def test_now(now): pass
        def test_seed(): assert os.environ["PYTHONHASHSEED"] == "1"
    """
    history.commit("Start", {"calc.py": BUGGY, "tests/test_old.py": unstable})
    history.commit("Fix", {"calc.py": FIXED, "tests/test_calc.py": TESTS})
    (row,) = rows(new("--environment", "bare.toml", "--json").stdout)
    assert row["fail_to_pass"] == [HIGH]
    assert "tests/test_old.py::test_now[never]" in row["pass_to_pass"]
    assert spec(here)["ignore"] == {
        "tests/test_old.py::test_seed": "is flaky: it gives pass, then fail on the reference",
        "tests/test_old.py::test_now[at *]": "has an id that changes from run to run",
    }


@pytest.mark.slow
def test_a_commit_that_fixes_nothing_is_not_made_valid_by_lucky_random_tests(here, history):
    coins = """
        import random, pytest
        @pytest.mark.parametrize("coin", range(6))
        def test_coin(coin): assert random.SystemRandom().random() < 0.5
    """
    history.commit("Start", {"calc.py": FIXED, "tests/test_old.py": coins})
    history.commit("Comment", {"calc.py": f"# Clamps.\n{FIXED}", "tests/test_calc.py": TESTS})
    (row,) = rows(new("--environment", "bare.toml", "--json", status=1).stdout)
    assert {"flaky", "no-fail-to-pass"} & {found["code"] for found in row["findings"]}


@pytest.mark.slow
def test_a_guess_that_fails_leaves_a_folder_and_blames_neither_task_nor_machine(here, history):
    history.commit("Start", {"calc.py": BUGGY})
    history.commit("Fix", {"calc.py": FIXED, "tests/test_calc.py": TESTS})
    (here / "env.toml").write_text("packages = []\nsetup = ['echo error: no widgets; false']")
    (row,) = rows(new("--environment", "env.toml", "--json", status=3).stdout)
    (found,) = row["findings"]
    assert (row["verdict"], found["code"]) == ("error", "not-detected")
    for part in ("It tried pytest", "Installing failed: error: no widgets\n", "--environment"):
        assert part in found["message"]
    assert "no widgets" in (here / "t/notes.md").read_text()
    assert not (here / "samples.jsonl").exists() or not (here / "samples.jsonl").read_text()

    (here / "t/task.toml").write_text('title = "Mended"\nrunner = "pytest"')
    cli("verify", "t", "--sandbox", "native")


@pytest.mark.slow
def test_a_command_of_the_users_runs_any_language_and_a_file_gives_the_statement(here, history):
    test = """
        . ./calc.sh
        [ "$(double 2)" = 4 ] || failure='<failure message="not 4"/>'
        echo "<testsuite><testcase classname='calc' name='doubles'>$failure</testcase></testsuite>"
    """
    history.commit("Start", {"calc.sh": "double() { echo $1; }"})
    history.commit("Fix", {"calc.sh": "double() { echo $(($1 * 2)); }", "checks/run.sh": test})
    (here / "issue.md").write_bytes(b"\xef\xbb\xbf# It does not double\r\n\r\nIt should.\r\n")
    assert "--hidden" in new(status=2).said
    assert "--command" in new("--hidden", "checks/", status=2).said

    words = ("--hidden", "checks/", "--command", "sh checks/run.sh > out.xml", "--reports")
    assert "no test was found in wrong.xml" in new(*words, "wrong.xml", status=3).said
    shutil.rmtree(here / "t")
    words = (*words, "out.xml")
    (row,) = rows(new(*words, "--statement", "issue.md", "--json").stdout)
    assert (row["title"], row["fail_to_pass"]) == ("It does not double", ["calc::doubles"])
    assert row["statement"] == "# It does not double\n\nIt should.\n"


def test_flags_that_cannot_be_honoured_are_refused_and_leave_nothing(here, history):
    history.commit("Start", {"calc.py": BUGGY, "tests/test_calc.py": TESTS})
    history.commit("Fix", {"calc.py": FIXED, "tests/data/zebra.bin": "1"})
    (here / "blank.md").write_text("\n")
    for words, why in (
        (["--command", "make"], "--command and --reports go together"),
        (["--command", "make", "--reports", "a", "--changed-tests"], "--changed-tests cannot"),
        (["--statement", "blank.md"], "blank.md is empty"),
        (["--statement", "absent.md"], "absent.md"),
        (["--tests", "tests/test_cal.py"], 'did you mean "tests/test_calc.py"'),
    ):
        assert why in new(*words, status=2).said
        assert not (here / "t").exists()


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            "error: No solution found\n  cause: Because a was not found\n  we conclude no.\n",
            "Because a was not found we conclude no.",
        ),
        (
            "building\na.c:3:1: error: expected ';'\nerror: command failed",
            "a.c:3:1: error: expected ';'",
        ),
        ("KeyError: 1\nwhile\n  ValueError: bad\nhint: try again", "ValueError: bad"),
        ("npm error code E404\nnpm error 404 Not Found\nnpm error A log", "404 Not Found"),
        ("one\nlast words\n", "last words"),
        ("", "it printed nothing"),
    ],
)
def test_the_line_that_went_wrong_is_picked_from_an_installers_output(output, line):
    assert diagnosis.headline(Failure(Recipe("pytest"), output)) == line


def test_only_an_install_that_reaches_no_index_is_the_machines_fault():
    output = "getaddrinfo ENOTFOUND index.invalid"
    assert diagnosis.is_offline(Failure(Recipe("node"), output))
    assert not diagnosis.is_offline(Failure(Recipe("node"), output, Run({"a": Outcome("fail")})))


@pytest.mark.slow
def test_a_file_that_the_clone_lacks_is_left_out_unless_the_commit_changes_it(here, history):
    def lose(name):
        blob = history.git("rev-parse", name)
        (history.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()

    history.commit("Start", {"calc.py": BUGGY, "docs/film.gif": b"GIF"})
    history.commit("Fix", {"calc.py": FIXED, "tests/test_calc.py": TESTS})
    lose("HEAD:docs/film.gif")
    new("--environment", "bare.toml", "--by-reference")
    assert spec(here)["start"]["without"] == ["docs/film.gif"]
    assert "docs/film.gif, whose content the clone lacks" in (here / "t/notes.md").read_text()
    cli("verify", "t", "--sandbox", "native")

    history.commit("Drop the film", {"docs/film.gif": None, "tests/test_more.py": TESTS})
    refusal = cli("new", "other", "--repo", "calc", status=2).said
    assert "lacks the content of docs/film.gif" in refusal
