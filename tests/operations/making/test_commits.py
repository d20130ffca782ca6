"""Tasks from history: `new --repo` and `mine`, on repositories made here."""

import re
import tomllib

import pytest
from support import BUGGY, FIXED, HIGH, LOW, NODE, PYTHON, History, cli, need, rows

TESTS = PYTHON["hidden/tests/test_calc.py"]


@pytest.fixture
def history(here):
    return History(here / "calc")


def test_a_commit_becomes_a_verified_task(here, history, sandbox):
    (history.folder / "outside").symlink_to("/etc")
    old = {
        "src/calc.py": BUGGY,
        "pyproject.toml": "[dependency-groups]\ntest = ['pytest', 'tox']\ndocs = ['sphinx']",
        "tests/test_old.py": "def test_old(): pass",
        "tests/test_broken.py": "import nowhere",
        "tests/test_net.py": "def test_net(): raise ConnectionError('down')",
    }
    history.commit("Start", old)
    new = {"src/calc.py": FIXED, "logo.png": b"\0\1", "tests/test_calc.py": TESTS}
    new |= {"tests/data/case.bin": b"\xff", "tests/test_old.py": None}
    sha = history.commit("Clamp above\n\nIt did not.\n\nSigned-off-by: A <a@example.com>", new)
    history.commit("Later", {"later.txt": "secret"})

    words = ("--repo", history.folder.as_uri(), "--commit", sha[:8], "--sandbox", sandbox)
    (row,) = rows(cli("new", "t", *words, "--json").stdout)
    assert (row["fail_to_pass"], row["pass_to_pass"], row["findings"]) == ([HIGH], [LOW], [])
    assert row["statement"] == "Clamp above\n\nIt did not.\n"
    spec = tomllib.loads((here / "t/task.toml").read_text())
    assert spec["environment"] == {
        "python": "3.12",
        "pythonpath": ["src"],
        "packages": ["iniconfig==2.0.0", "packaging==24.2", "pluggy==1.5.0", "pytest==8.3.4"],
    }
    failing = "fails before and after the change: "
    assert spec["ignore"] == {
        "tests/test_old.py": "the change deletes it",
        "tests/test_net.py::test_net": failing + "ConnectionError: down",
        "tests/test_broken.py": failing + "ModuleNotFoundError: No module named 'nowhere'",
    }
    names = {path.name for path in (here / "t").rglob("*")}
    assert names.isdisjoint({".git", "later.txt", "outside"})
    assert (here / "t/hidden/tests/data/case.bin").read_bytes() == b"\xff"
    assert "Left out: outside" in (here / "t/notes.md").read_text()
    cli("check", "t")


def test_a_commit_that_makes_no_task_is_explained_and_leaves_nothing(here, history):
    history.commit("Start", {"calc.py": BUGGY})
    history.commit("Fix", {"calc.py": FIXED})
    for words, why in (
        (["--repo", "nowhere"], "no such folder"),
        (["--repo", "calc", "--commit=--help"], 'has no commit "--help"'),
        (["--repo", "calc", "--commit", "HEAD~"], "it has no parent"),
        (["--repo", "calc"], "it adds or changes no test"),
    ):
        assert why in cli("new", "t", *words, status=2).said
    assert not (here / "t").exists()


@pytest.mark.slow
def test_a_task_can_be_made_in_the_current_folder_which_a_refusal_leaves_empty(
    here, history, monkeypatch
):
    need("node")
    history.commit("Start", {"calc.mjs": NODE["start/calc.mjs"]})
    test = NODE["hidden/test/calc.test.mjs"]
    history.commit("Fix", {"calc.mjs": NODE["reference/calc.mjs"], "test/a.test.mjs": test})
    history.commit("Use uvu", {"b.mjs": "", "test/b.test.mjs": "import 'uvu';"})
    (here / "t").mkdir()
    monkeypatch.chdir(here / "t")
    words = ("new", ".", "--repo", "../calc", "--changed-tests")
    assert "uvu, which has no runner" in cli(*words, status=2).said
    assert not list((here / "t").iterdir())
    cli(*words, "--commit", "HEAD~")
    assert "1 current" in cli("check", ".").said


def test_new_says_how_long_its_work_took(here, history):
    need("node")
    test = NODE["hidden/test/calc.test.mjs"]
    history.commit("Start", {"calc.mjs": NODE["start/calc.mjs"]})
    history.commit("Fix", {"calc.mjs": NODE["reference/calc.mjs"], "test/a.test.mjs": test})
    seconds = float(re.search(r"network, ([\d.]+) s", cli("new", "t", "--repo", "calc").stdout)[1])
    [row] = rows((here / "samples.jsonl").read_text())
    assert seconds >= round(max(run["seconds"] for run in row["runs"]), 1)


def test_mining_keeps_the_valid_says_why_not_the_rest_and_resumes(here, history):
    need("node")
    test = NODE["hidden/test/calc.test.mjs"]
    history.commit("Start", {"calc.mjs": NODE["start/calc.mjs"]})
    history.commit("Fix", {"calc.mjs": NODE["reference/calc.mjs"], "test/a.test.mjs": test})
    history.commit("Docs", {"README.md": "Calc", "test/a.test.mjs": f"{test}\n"})
    history.commit("Tidy", {"other.mjs": "", "test/b.test.mjs": test})

    assert len(rows(cli("mine", "calc", "-o", "out", "--limit", "2", "--json").stdout)) == 2
    mined = rows(cli("mine", "calc", "-o", "out", "--json").stdout)
    assert [(one["title"], one["state"], one["cause"]) for one in mined] == [
        ("Tidy", "dropped", "no-fail-to-pass"),
        ("Docs", "dropped", "not-a-task"),
        ("Fix", "kept", ""),
        ("Start", "dropped", "not-a-task"),
    ]
    log = here / "out/mined.jsonl"
    assert sorted(rows(log.read_text()), key=mined.index) == mined
    assert [path.name for path in (here / "out").iterdir() if path.is_dir()] == [mined[2]["id"]]

    log.write_text(log.read_text().replace('"kept"', '"ke')[:-9])  # as a kill leaves it
    assert rows(cli("mine", "calc", "-o", "out", "--json").stdout) == mined
    assert "1 current" in cli("check", "out").said


def test_mining_does_not_blame_a_commit_for_what_the_clone_lacks(here, history):
    history.commit("Start", {"calc.py": BUGGY})
    history.commit("Fix", {"calc.py": FIXED, "tests/test_calc.py": TESTS})
    history.git("clone", "-q", "--depth=1", history.folder.as_uri(), "../shallow")
    (oldest,) = rows(cli("mine", "shallow", "-o", "a", "--json").stdout)
    assert "the clone lacks its parent" in oldest["message"]

    blob = history.git("rev-parse", "HEAD:calc.py")
    (history.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (fix,) = rows(cli("mine", "calc", "-o", "b", "--limit", "1", "--json", status=3).stdout)
    assert (fix["state"], fix["cause"]) == ("error", "machine-fault")
