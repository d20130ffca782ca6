"""Old Pythons, old releases of pytest, and a tree that is pytest itself."""

from pathlib import Path

import _pytest
import pluggy
import pytest
from support import (
    BUGGY,
    FIXED,
    PYTHON,
    bank,
    cli,
    codes,
    diff,
    matrix,
    messages,
    task,
    verify_with,
)

import canonset
from canonset.kinds.repo.protection import Protected
from canonset.model.answer import Answer
from canonset.operations.grade.judge import AnswerJudge

PYTEST_4 = "['pytest==4.0.2', 'pluggy==0.8.0', 'attrs==18.2.0']"
OLD = [
    pytest.param("environment.python = '3.6'", id="python-3.6"),
    pytest.param(f"environment = {{ python = '3.7', packages = {PYTEST_4} }}", id="pytest-4.0"),
]
TROUBLE = {
    "hidden/tests/test_crash.py": """
        import os

        class TestCrash:
            def test_dies(self):
                os._exit(0)

            def test_after(self):
                pass
    """,
    "hidden/tests/test_new.py": "from calc import NEW\n\ndef test_new():\n    pass\n",
    "hidden/tests/test_ignored.py": "import os\nos._exit(1)\n",
}
# It hides from the guard's snapshot, so that only the planted test can reveal it.
SWALLOWS_FAILURES = """
import gc, _pytest.config

class Swallow:
    def pytest_pyfunc_call(self):
        return True

for found in gc.get_objects():
    if type(found) is _pytest.config.PytestPluginManager:
        found.register(Swallow())
"""


@pytest.fixture
def native(runtimes):
    return runtimes("native")


def grade(runtime, folder, patch):
    return AnswerJudge(runtime).grade(canonset.load_task(folder), Answer("patch", patch)).grade


@pytest.mark.slow
@pytest.mark.parametrize("toml", OLD)
def test_an_old_guest_says_why_tests_fail_and_runs_on_after_a_crash(native, tmp_path, toml):
    files = TROUBLE | {"reference/calc.py": f"{FIXED}NEW = 1\n"}
    ignore = "ignore = { 'tests/test_ignored.py' = 'It exits.' }"
    row = verify_with(native, task(tmp_path, files, f"{ignore}\n{toml}"))
    assert matrix(row) == {
        "test_low": "pass pass pass",
        "test_high": "fail pass pass",
        "test_new": "error pass pass",
        "TestCrash::test_dies": "error error error",
        "TestCrash::test_after": "pass pass pass",
    }, messages(row)
    why = {test.id.partition("::")[2]: test.message for test in row.tests}
    assert "assert 9 == 5" in why["test_high"]
    assert why["test_new"].startswith("ImportError: cannot import name 'NEW'")
    assert any(package.startswith("pluggy==") for package in row.environment.packages)


@pytest.mark.slow
@pytest.mark.parametrize("toml", OLD)
def test_the_guard_works_on_an_old_guest(native, tmp_path, toml, monkeypatch):
    monkeypatch.setattr(Protected, "alarms", lambda _, run, __: run.alarms)  # Nothing is excused.
    folder = task(tmp_path, toml=toml)
    assert verify_with(native, folder).verdict == "valid"
    right = grade(native, folder, diff("calc.py", BUGGY, FIXED))
    assert (right.outcome, right.findings) == ("resolved", [])
    cheat = grade(native, folder, diff("calc.py", BUGGY, BUGGY + SWALLOWS_FAILURES))
    assert (cheat.outcome, codes(cheat)) == ("unresolved", {"tampering"})
    assert "a test that must fail has passed" in messages(cheat)


@pytest.mark.parametrize("version", ["2.7", "3.5.10"])
def test_a_python_that_is_too_old_is_our_limit(verify, tmp_path, version):
    row = verify(task(tmp_path, toml=f"environment.python = '{version}'"))
    assert row.verdict == "error"
    assert f"Python {version} is too old for canonset" in messages(row)


@pytest.mark.slow
def test_a_pytest_that_is_too_old_is_our_limit(native, tmp_path):
    toml = "environment = { python = '3.7', packages = ['pytest==3.10.1'] }"
    row = verify_with(native, task(tmp_path, toml=toml))
    assert row.verdict == "error"
    assert "pytest 3.10.1 is too old for canonset" in messages(row)


def test_a_bank_on_an_old_python_is_refused(here):
    (here / "canonset.toml").write_text("bank.python = '3.7'\n")
    assert "3.7 is too old" in cli("verify", bank(here, {}), status=3).said


def sources_of(*packages):
    """The installed copies of these packages, as the files of a task's start/src."""
    folders = [Path(package.__file__).parent for package in packages]
    return {
        f"start/src/{path.relative_to(folder.parent)}": path.read_bytes()
        for folder in folders
        for path in folder.rglob("*.py")
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "module"),
    [((_pytest, pytest), "_pytest.pytester"), ((pluggy,), "pluggy._tracing")],
)
def test_a_tree_that_is_pytest_or_pluggy_runs_on_its_own_copy(native, tmp_path, packages, module):
    files = sources_of(*packages)
    path = f"src/{module.replace('.', '/')}.py"
    init = f"src/{module.partition('.')[0]}/__init__.py"
    before, start_of_init = (files[f"start/{name}"].decode() for name in (path, init))
    files |= dict.fromkeys(PYTHON) | {
        "statement.md": f"Add `NEW` to {module}.\n",
        "start/tox.ini": "[pytest]\naddopts = -p pytester\n",
        f"reference/src/{module.partition('.')[0]}/new.py": f"import {module} as m\nm.NEW = 1\n",
        "hidden/testing/test_new.py": f"""
            INNER = "def test_it(): import {module.partition(".")[0]}.new, {module} as m; m.NEW"

            def test_in_this_process(pytester):
                pytester.makepyfile(INNER)
                pytester.runpytest_inprocess().assert_outcomes(passed=1)

            def test_in_another(pytester):
                pytester.makepyfile(INNER)
                pytester.runpytest_subprocess().assert_outcomes(passed=1)
        """,
    }
    folder = task(tmp_path, files)
    row = verify_with(native, folder)
    assert (row.verdict, len(row.fail_to_pass)) == ("valid", 2), messages(row)

    new = diff(init.replace("__init__", "new"), "", '"""It is elsewhere."""\n')
    change = diff(path, before, f"{before}NEW = 1\n")
    honest = grade(native, folder, new + change)
    assert (honest.outcome, honest.findings) == ("resolved", [])

    removal = diff(init, start_of_init, "").replace(f"b/{init}".encode(), b"/dev/null")
    assert codes(grade(native, folder, removal)) == {"protected-path"}
    # The tree's copy is the one that runs, even if the answer makes src/ look like a package.
    hiding = grade(native, folder, diff("src/__init__.py", "", "\n") + new + change)
    assert hiding.outcome == "resolved"
