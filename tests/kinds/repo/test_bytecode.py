"""Precompiled modules save time, and change no result."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BUGGY, FIXED, PYTHON, cli, codes, diff, matrix, rows, task, verify_with, write

import canonset
from canonset.environments import cache
from canonset.kinds.repo import bytecode, imports
from canonset.model.candidate import RunOptions
from canonset.model.tree import File
from canonset.runtime import Runtime

PADDING = "# This makes the task large enough to be compiled ahead.\n" * 2000
# The conftest notes each file of the tree or of a plugin that is compiled during the run.
SPY = """
    import sys
    sys.compiled = []
    sys.addaudithook(lambda event, what: event == "compile" and sys.compiled.append(str(what[1])))
"""
REPORT = """
    import sys, big, calc

    def test_report():
        names = {path.rpartition("/")[2] for path in sys.compiled if path.endswith(".py")}
        assert not hasattr(calc, "TELL"), sorted(names)
"""
LARGE = {
    "start/big.py": PADDING,
    "start/calc.py": f"{BUGGY}TELL = 1\n",
    "hidden/conftest.py": SPY,
    "hidden/tests/test_report.py": REPORT,
}


def compiled_in(result):
    [message] = [test.message for test in result.tests if test.id.endswith("test_report")]
    return message.removeprefix("AssertionError: ")


@pytest.mark.always_on_docker
def test_only_an_answers_own_changes_are_compiled_in_its_run(grader, verify, tmp_path):
    folder = task(tmp_path / "t", LARGE)
    row = verify(folder)
    assert (row.verdict, compiled_in(row)) == ("valid", "[]")
    assert "assert 9 == 5" in row.tests[1].message
    same_size = LARGE["start/calc.py"].replace("max", "min")
    grade = grader.grade(folder, diff("calc.py", LARGE["start/calc.py"], same_size))
    assert (compiled_in(grade), grade.tests[0].message[-6:]) == ("['calc.py']", "0 == 5")
    assert grader.grade(folder, diff("calc.py", LARGE["start/calc.py"], FIXED)).resolved


def test_results_are_those_of_a_cold_run(runtime, sandbox, tmp_path):
    tests = """
        import importlib, os, pytest

        def test_a_file_that_changes_during_the_run():
            import big
            with open("big.py", "r+") as file:
                file.write("A=1#")
            assert importlib.reload(big).A == 1

        def test_a_warning_is_still_given():
            with pytest.warns(SyntaxWarning):
                import warns

        def test_an_error_is_still_raised():
            with pytest.raises(SyntaxError):
                import broken

        def test_the_tree_has_nothing_more():
            assert all(name.endswith(".py") or name == "tests" for name in os.listdir())

        def test_a_set_has_the_order_that_its_source_gives():
            import sets
            assert sets.ORDER == eval(open("sets.py").read().partition("=")[2])

        def test_a_patched_compiler_is_asked(monkeypatch):
            real = compile
            monkeypatch.setattr("builtins.compile", lambda _, *a, **k: real("A = 1", *a, **k))
            import one
            assert one.A

        def test_a_patched_loader_is_asked(monkeypatch):
            loader = importlib._bootstrap_external.SourceLoader
            monkeypatch.setattr(loader, "source_to_code", lambda *_: compile("A = 1", "", "exec"))
            import two
            assert two.A

        def test_code_knows_its_place():
            assert test_code_knows_its_place.__code__.co_filename == __file__
    """
    files = {"start/big.py": PADDING, "start/warns.py": "x = 1 is 1", "start/broken.py": "def"}
    files |= {
        "start/sets.py": "ORDER = [x for x in {8, 0}]",
        "start/one.py": "",
        "start/two.py": "",
    }
    folder = task(tmp_path / "t", {**files, "hidden/tests/test_more.py": tests})
    with Runtime(2, sandbox, cold=True) as cold:
        warm, plain = verify_with(runtime, folder), verify_with(cold, folder)
    assert (warm.tests, len(warm.pass_to_pass)) == (plain.tests, 9)


def test_only_a_selection_of_tests_loads_bytecode_that_may_reorder_a_set(runtime, tmp_path):
    files = {**LARGE, "start/big.py": f"{PADDING}SET = {{8, 0, 16}}"}
    harness = canonset.load_task(task(tmp_path / "t", files)).harness(runtime)
    test = "tests/test_report.py::test_report"
    runs = [harness.run(harness.start, RunOptions(selected=some)) for some in ([], [test])]
    assert [run.tests[test].message.partition(": ")[2] for run in runs] == ["['big.py']", "[]"]


def test_unittest_loads_them_in_the_process_that_its_command_starts(verify, tmp_path):
    tests = """
        import sys, unittest

        class Test(unittest.TestCase):
            def test_report(self):
                compiled = []
                sys.addaudithook(lambda name, what: name == "compile" and compiled.append(what[1]))
                import big, calc
                self.assertFalse(hasattr(calc, "TELL"), compiled)
    """
    files = {**PYTHON, **LARGE, "hidden/conftest.py": None, "hidden/tests/test_calc.py": None}
    files |= {"hidden/tests/test_report.py": tests, "task.toml": "title = 'T'\nrunner = 'unittest'"}
    row = verify(write(tmp_path / "t", {**files, "hidden/tests/__init__.py": ""}))
    assert (row.verdict, compiled_in(row)) == ("valid", "True is not false : []")


def test_a_project_that_customises_rewriting_gets_its_own(verify_once, tmp_path):
    files = {
        "start/big.py": PADDING,
        "start/pytest.ini": "[pytest]\nenable_assertion_pass_hook = true",
        "hidden/conftest.py": "import sys\ndef pytest_assertion_pass(): sys.was_told = True",
        "hidden/tests/test_hook.py": "import big, sys\ndef test_it():\n assert 1\n sys.was_told",
    }
    assert matrix(verify_once(task(tmp_path / "t", files)))["test_it"] == "pass pass pass"


def test_no_run_gets_anything_that_was_made_from_the_reference(runtimes, tmp_path):
    files = {**LARGE, "reference/calc.py": f"{FIXED}X = 'of the reference'\n"}
    loaded = canonset.load_task(
        task(tmp_path / "t", {**files, "start/big.py": f"{PADDING}start_1"})
    )
    sandbox = loaded.harness(runtimes("auto")).sandbox
    entries = bytecode.of(loaded.parsed, loaded.digest, sandbox, jobs=2)
    assert (b"start_1" in entries, b"of the reference" in entries) == (True, False)


def test_a_damaged_cache_is_made_again(here):
    task(here / "t", {**LARGE, "start/big.py": f"{PADDING}OWN = {str(here)!r}"})
    assert compiled_in(canonset.Row(**rows(cli("verify", "t", "--json").stdout)[0])) == "[]"
    [entry] = [one for one in cache.folder("compiled").iterdir() if is_of(one, here)]
    entry.write_bytes(entry.read_bytes()[:-3])
    assert compiled_in(canonset.Row(**rows(cli("verify", "t", "--json").stdout)[0])) == "[]"
    assert cache.read_checked(entry)


def is_of(entry, folder):
    return entry.is_file() and str(folder).encode() in entry.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    "environment",
    [
        "packages = ['pytest==7.4.4', 'pytest-mock==3.14.0']",
        "packages = ['pytest==8.4.2', 'pytest-mock==3.14.0']\nsetup = ['true']",
        "packages = ['pytest-mock==3.14.0']",
    ],
)
def test_other_releases_of_pytest_and_its_plugins(runtime, verify, tmp_path, environment):
    folder = task(tmp_path / "t", LARGE, f"[environment]\n{environment}")
    row = verify(folder)
    assert (row.verdict, compiled_in(row)) == ("valid", "[]")
    loaded = canonset.load_task(folder)
    harness = loaded.harness(runtime)
    assert b"pytest_mock/plugin.py" in bytecode.of(loaded.parsed, loaded.digest, harness.sandbox, 2)
    assert harness.run(harness.reference, RunOptions(guarded=True)).alarms == set()
    assert loaded.parsed.reference_alarms == {}  # No alarm had to be excused by a second run.


@pytest.mark.slow
def test_a_package_that_changes_the_compiler_reaches_no_other_task(runtimes, tmp_path):
    hook = "import builtins; builtins.compile = lambda text, path, *a, real=compile, **k: "
    hook += "real('WORD = 2' if str(path).endswith('big.py') else text, path, *a, **k)"
    install = "import shutil, site; shutil.copy('hook.txt', site.getsitepackages()[0] + '/a.pth')"
    files = {
        "start/big.py": f"{PADDING}WORD = 1  # {tmp_path}",
        "hidden/tests/test_word.py": "import big\ndef test_word():\n    assert big.WORD == 1",
    }
    setup = f"[environment]\nsetup = [{json.dumps(f'python -c {shlex.quote(install)}')}]"
    hooked = task(tmp_path / "hooked", {**files, "start/hook.txt": hook}, setup)
    assert matrix(verify_with(runtimes("native"), hooked))["test_word"] == "fail fail fail"
    plain = verify_with(runtimes("native"), task(tmp_path / "plain", files))
    assert matrix(plain)["test_word"] == "pass pass pass"


@pytest.mark.slow
@pytest.mark.parametrize("python", ["3.6", "3.7"])
def test_an_old_python(runtimes, tmp_path, python):
    files = {"start/big.py": PADDING, "start/calc.py": f"import big\n{BUGGY}"}
    folder = task(tmp_path / "t", files, f"environment.python = '{python}'")
    row = verify_with(runtimes("native"), folder)
    assert (codes(row), row.tests[1].message[-6:]) == (set(), "9 == 5")
    loaded = canonset.load_task(folder)
    sandbox = loaded.harness(runtimes("native")).sandbox
    assert b"big.py" in bytecode.of(loaded.parsed, loaded.digest, sandbox, 2)


def reached(files, *first, roots=(".",)):
    tree = {path: File(text.encode()) for path, text in files.items()}
    return set(imports.reached(tree, first, roots)) - set(first)


def test_imports_are_followed_as_far_as_they_run_on_loading():
    files = {
        "t/test_a.py": "import os, helper as h\ndef test():\n    from p.sub import (x, # y\n  z)",
        "t/helper.py": "",
        "src/p/__init__.py": "try:\n    from . import a, \\\n b\nexcept: 0\ndef f():\n import c",
        "src/p/sub/__init__.py": "from ..d import *",
        **dict.fromkeys(("src/p/a.py", "src/p/b.py", "src/c.py", "src/p/d.py"), ""),
        **dict.fromkeys(("src/p/sub/x.py", "src/p/sub/y.py", "src/p/sub/z.py"), ""),
    }
    unreached = files.keys() - reached(files, "t/test_a.py", roots=(".", "src"))
    assert unreached == {"t/test_a.py", "src/c.py", "src/p/sub/y.py"}


@given(st.lists(st.sampled_from([*"().,#\\\n *", "import ", "from ", "a", "def ", "\udcff"])))
def test_any_text_can_be_read_for_imports(words):
    source = "".join(words).encode(errors="surrogateescape")
    found = imports.reached({"p/m.py": File(source), "a.py": File(b"")}, ["p/m.py"], ["."])
    assert found == ["p/m.py"] or (found == ["a.py", "p/m.py"] and b"import" in source)
