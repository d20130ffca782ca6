"""Tasks from history: `new --repo`, `mine` and `import swebench`, on repositories made here."""

import json
import sys
import textwrap
import tomllib
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet
from support import BUGGY, FIXED, HIGH, LOW, NODE, PYTHON, History, cli, diff, need, rows

from canonset.model import tree
from canonset.model.tree import File
from canonset.projects import changes, node, python, requirements

TESTS = PYTHON["hidden/tests/test_calc.py"]


@pytest.fixture
def history(here):
    return History(here / "calc")


def files_of(texts):
    return {name: File(text.encode()) for name, text in texts.items()}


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


def test_what_makes_no_task_is_told_and_leaves_nothing(here, history):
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


def test_swebench_rows_are_held_to_their_published_lists(here, history):
    base = history.commit("Start", {"calc.py": BUGGY})
    tests = textwrap.dedent(TESTS) + "import pytest\n"
    tests += "@pytest.mark.parametrize('x', ['a b', 'a c'])\ndef test_x(x): pass\n"
    row = {
        "instance_id": "o__calc-1",
        "repo": "o/calc",
        "version": 1.0,
        "base_commit": base,
        "problem_statement": "Clamp\r\nIt is wrong.",
        "patch": diff("calc.py", BUGGY, FIXED).decode(),
        "test_patch": diff("tests/test_calc.py", "", tests).decode(),
        "FAIL_TO_PASS": json.dumps([HIGH, LOW]),
        "PASS_TO_PASS": ["tests/test_calc.py::test_x[a", "tests/test_calc.py::test_gone"],
    }
    others = {
        "django": {"FAIL_TO_PASS": ["test_a (app.tests.Case)"]},
        "elsewhere": {"base_commit": "f" * 40},
        "unfit": {"patch": diff("calc.py", FIXED, BUGGY).decode()},
        "../out": {},
    }
    published = [row, row, *(row | more | {"instance_id": name} for name, more in others.items())]
    (here / "rows.json").write_text(json.dumps(published))
    version = ".".join(map(str, sys.version_info[:2]))
    (here / "env.toml").write_text(f'packages = []\n["o/calc@1.0"]\npython = "{version}"')

    words = ("rows.json", "-o", "out", "--repo", ".", "--environment", "env.toml", "--json")
    told = rows(cli("import", "swebench", *words, "--sandbox", "native", status=3).stdout)
    states = ["written", "noted", "noted", "refused", "error", "refused", "refused"]
    assert [one["state"] for one in told] == states
    assert [path.name for path in (here / "out").iterdir()] == ["o__calc-1"]

    (proven,) = rows(cli("verify", "out", "--json", "--sandbox", "native").stdout)
    assert proven["verdict"] == "valid"
    assert [(f["code"], f["message"].split("::")[1]) for f in proven["findings"]] == [
        ("list-differs", "test_low is published as fail-to-pass, but is pass-to-pass"),
        (
            "id-cut",
            "test_x[a is cut at a space, and stands for 2 tests, such as tests/test_calc.py",
        ),
        ("list-differs", "test_gone is published as pass-to-pass, but did not run"),
    ]


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (
            {
                "pyproject.toml": """
                    [project]
                    name = "calc"
                    dependencies = ["attrs>=20"]
                    optional-dependencies = { fast = ["numpy"], other = ["scipy"] }
                    [dependency-groups]
                    base = ["calc[fast]"]
                    tests = [{ include-group = "base" }, "mypy", "pytest<7"]
                    dev = ["PyYAML", "sphinx", "pytest-mock"]
                    [tool.pytest.ini_options]
                    addopts = "--cov=calc"
                """
            },
            "PyYAML attrs>=20 numpy pytest-cov pytest-mock",
        ),
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.8"\nrich = "^0.3.1"'},
            "rich<0.4,>=0.3.1",
        ),
        ({"setup.cfg": "[options]\ninstall_requires =\n  # why\n  six\n  toml"}, "six toml"),
        ({"setup.py": "A = ['six']\nsetup(install_requires=A, tests_require=A + ['b'])"}, "b six"),
        (
            {
                "requirements/test.txt": "\ufeff-r more.in\r\n-e .\r\nb==1 \\\r\n  --hash=sha256:0",
                "requirements/more.in": "a  # why",
                "docs/requirements.txt": "sphinx",
            },
            "a b==1",
        ),
    ],
)
def test_a_python_projects_requirements(texts, wanted):
    files = files_of(texts | {"tests/test_a.py": "import yaml"})
    found = python.examine(files, date(2025, 1, 1)).requirements
    assert found == sorted([*wanted.split(), "pytest>=7"])


def test_the_python_is_of_the_commits_time_and_allowed_by_the_project():
    files = files_of({"pyproject.toml": "project.requires-python = '>=3.9'"})
    assert python.examine(files, date(2022, 6, 1)).pythons[:3] == ["3.10", "3.9", "3.11"]
    assert python.examine(files, date(2026, 6, 1)).pythons[0] == "3.12"


@given(st.sampled_from("^~"), st.lists(st.integers(0, 12), min_size=1, max_size=3))
def test_a_range_of_poetrys_holds_its_own_version_and_not_the_next_major(sign, parts):
    version = ".".join(map(str, parts))
    allowed = SpecifierSet(requirements._from_poetry(sign + version))
    assert version in allowed
    assert str(parts[0] + 1) not in allowed


@given(st.sampled_from(["pyproject.toml", "setup.cfg", "setup.py", "requirements.txt"]), st.text())
def test_no_file_of_a_project_stops_the_reading(name, text):
    assert "pytest>=7" in python.examine(files_of({name: text}), date(2025, 1, 1)).requirements


@pytest.mark.parametrize(
    ("name", "lock"),
    [
        ("package-lock.json", '{"packages": {"node_modules/jest": {"version": "29.1.2"}}}'),
        ("pnpm-lock.yaml", "deps:\n  jest:\n    specifier: ^29\n    version: 29.1.2(a@1)\n"),
        ("yarn.lock", 'ts-jest@^29:\n  version "1"\n\n"jest@^28", jest@^29:\n  version "29.1.2"\n'),
    ],
)
def test_a_javascript_projects_runner_and_locked_versions(name, lock):
    manifest = {
        "dependencies": {"a": "^1", "sibling": "workspace:*"},
        "devDependencies": {"jest": "^29", "eslint": "^9", "@s/used": "~2"},
    }
    hidden = files_of({"a.test.js": "require('@s/used/part')"})
    texts = {"package.json": json.dumps(manifest), "eslint.config.js": "require('eslint')"}
    project = node.examine(files_of(texts | {name: lock}) | hidden, hidden)
    assert project[:2] == ("jest", {"a": "^1", "jest": "29.1.2", "@s/used": "~2"})


def test_what_no_answer_could_know_is_hidden_and_a_library_is_not():
    before = {
        "pyproject.toml": "[tool.pytest.ini_options]\nmarkers = []",
        "setup.cfg": "[metadata]\nversion = 1",
        "package.json": "{}",
        "tests/data/old.log": "",
    }
    after = {
        "pyproject.toml": "[tool.pytest.ini_options]\nmarkers = ['slow']",
        "setup.cfg": "[metadata]\nversion = 2",
        "package.json": '{"scripts": {"test": "jest --config ./config/j.js"}}',
        "config/j.js": "",
        "vitest.config.ts": "",
        "calc/test_utils.py": "def helper(): pass",
        "calc/test_calc.py": "def test_it(): pass",
    }
    before, after = files_of(before), files_of(after)
    change = changes.split(before, after, changes.test_paths(before, after))
    assert tree.changed(change.start, change.reference) == ["calc/test_utils.py", "setup.cfg"]
    assert change.solved == after
    assert "tests/data/old.log" not in change.start
