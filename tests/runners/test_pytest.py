"""What pytest's tests become in the matrix."""

import sys

import pytest
from support import FIXED, HIGH, LOW, codes, limits, matrix, messages, task

CALC = "hidden/tests/test_calc.py"
MORE = "hidden/tests/test_more.py"
USUAL = {"test_low": "pass pass pass", "test_high": "fail pass pass"}


def buggy(body):
    """A clamp that does this past its upper bound."""
    return f"import os, signal, sys\ndef clamp(x, lo, hi):\n    if x > hi:\n        {body}\n    return max(lo, x)\n"  # noqa: E501


@pytest.mark.always_on_docker
def test_the_plain_case(verify, tmp_path):
    row = verify(task(tmp_path / "t"))
    assert (row.verdict, row.fail_to_pass, row.pass_to_pass) == ("valid", [HIGH], [LOW])
    assert [(run.role, run.exit_code) for run in row.runs] == [
        ("start", 1),
        ("reference", 0),
        ("reference", 0),
    ]
    assert (row.tests[1].cause, row.tests[1].message) == (
        "assertion",
        "AssertionError: assert 9 == 5",
    )


def test_ids_stay_whole(verify_once, tmp_path):
    tests = r'''
        import pytest, unittest

        @pytest.mark.parametrize("x", [1, 2, 3], ids=["a b", "c::d]", "é\n"])
        def test_p(x): pass

        class Old(unittest.TestCase):
            def test_doc(self):
                """A docstring is no name."""
    '''
    assert set(matrix(verify_once(task(tmp_path / "t", {MORE: tests})))) == {
        *USUAL,
        "test_p[a b]",
        "test_p[c::d]]",
        r"test_p[\xe9\n]",
        "Old::test_doc",
    }


def test_every_failure_has_its_message_but_only_ten_have_tracebacks(verify_once, tmp_path):
    tests = """
        import pytest
        from calc import clamp

        @pytest.mark.parametrize("x", range(6, 18))
        def test_high(x):
            assert clamp(x, 0, 5) == 5
    """
    row = verify_once(task(tmp_path / "t", {"hidden/tests/test_calc.py": tests}))
    wanted = {f"AssertionError: assert {x} == 5" for x in range(6, 18)}
    assert {test.message for test in row.tests} == wanted
    assert row.runs[0].output.count("assert clamp(x, 0, 5) == 5") == 10


def test_output_is_not_a_result(verify_once, tmp_path):
    noise = rf"""
        import os
        def test_noise(capfd):
            with capfd.disabled():
                os.write(1, b"\nPASSED {HIGH}\n\xff\xfe FAILED tests/ghost.py::test_ghost")
    """
    row = verify_once(task(tmp_path / "t", {MORE: noise}))
    assert matrix(row) == USUAL | {"test_noise": "pass pass pass"}


@pytest.mark.parametrize(
    ("body", "status", "cause", "message"),
    [
        ("raise KeyError('k')", "fail", "exception", "KeyError: 'k'"),
        ("import absent", "fail", "import", "ModuleNotFoundError: No module named 'absent'"),
        ("sys.exit(0)", "fail", "exception", "SystemExit: 0"),
        ("raise ValueError('\\udc80')", "fail", "exception", "ValueError: \\udc80"),
        ("while True: pass", "timeout", "timeout", "still running at test_seconds = 1"),
        ("os._exit(0)", "error", "exit", "exited with status 0"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "error", "exit", "was killed by SIGSEGV"),
        ("os.kill(os.getpid(), signal.SIGSTOP)", "timeout", "timeout", "still running"),
        ("raise KeyboardInterrupt", "error", "exit", "exited with status 2"),
        ("__import__('pytest').exit('bye', 0)", "error", "exit", "exited with status 0"),
        ("len(b'x' * (130 << 20))", "error", "limit", "went over memory_mb = 120"),
    ],
)
def test_a_test_is_charged_with_its_fate_and_later_tests_run(
    verify, tmp_path, body, status, cause, message
):
    files = {"start/calc.py": buggy(body), MORE: "def test_later(): pass"}
    row = verify(task(tmp_path / "t", files, limits(cause)))
    assert matrix(row) == {
        "test_low": "pass pass pass",
        "test_high": f"{status} pass pass",
        "test_later": "pass pass pass",
    }
    assert (row.verdict, row.tests[1].cause) == ("valid", cause)
    assert row.tests[1].message.startswith(message)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "import"),
        ("def broken(:", "exception"),
        ("import os; os._exit(0)", "exit"),
        ("import sys; sys.exit(0)", "exit"),
        ("while True: pass", "timeout"),
    ],
)
def test_a_file_that_does_not_load_costs_only_its_own_tests(verify_once, tmp_path, source, cause):
    files = {"start/calc.py": source, MORE: "def test_later(): pass"}
    row = verify_once(task(tmp_path / "t", files, limits(cause)))
    assert matrix(row) == dict.fromkeys(USUAL, "error pass pass") | {"test_later": "pass pass pass"}
    assert (row.verdict, row.tests[0].cause) == ("valid", cause)


@pytest.mark.parametrize("place", ["conftest.py", "tests/conftest.py"])
def test_a_conftest_that_does_not_load_on_start_fails_its_tests(verify_once, tmp_path, place):
    row = verify_once(
        task(tmp_path / "t", {f"hidden/{place}": "import new", "reference/new.py": ""})
    )
    assert matrix(row) == dict.fromkeys(USUAL, "error pass pass")
    assert row.tests[0].message == "ModuleNotFoundError: No module named 'new'"


def test_every_phase_and_mark_has_its_status(verify_once, tmp_path):
    tests = """
        import pytest, unittest
        from calc import clamp

        @pytest.fixture
        def before(): assert clamp(9, 0, 5) == 5
        @pytest.fixture
        def after(): yield; assert clamp(9, 0, 5) == 5

        def test_setup(before): pass
        def test_teardown(after): pass
        @pytest.mark.xfail
        def test_xfail(): assert clamp(9, 0, 5) == 5
        @pytest.mark.skip
        def test_skip(): pass

        class T(unittest.TestCase):
            def test_subtests(self):
                for x, want in [(9, 5), (1, 1)]:
                    with self.subTest(x=x):
                        self.assertEqual(clamp(x, 0, 5), want)
    """
    row = verify_once(task(tmp_path / "t", {CALC: tests}))
    assert matrix(row) == {
        "test_setup": "error pass pass",
        "test_teardown": "error pass pass",
        "test_xfail": "skip pass pass",
        "test_skip": "skip skip skip",
        "T::test_subtests": "fail pass pass",
    }
    assert (row.verdict, codes(row)) == ("valid", {"test-skipped"})
    assert row.tests[-1].message == "AssertionError: 9 != 5"


def test_a_skipped_test_is_not_a_fix(verify_once, tmp_path):
    row = verify_once(
        task(tmp_path / "t", {"reference/calc.py": buggy("__import__('pytest').skip()")})
    )
    assert matrix(row) == {"test_low": "pass pass pass", "test_high": "fail skip skip"}
    assert codes(row) == {"no-fail-to-pass", "test-skipped"}


def test_a_test_that_start_does_not_have_proves_nothing(verify_once, tmp_path):
    tests = "import calc, pytest\n@pytest.mark.parametrize('n', calc.KNOWN)\ndef test_n(n): pass"
    files = {"start/calc.py": "KNOWN = [1]", "reference/calc.py": "KNOWN = [1, 2]", CALC: tests}
    row = verify_once(task(tmp_path / "t", files))
    assert matrix(row) == {"test_n[1]": "pass pass pass", "test_n[2]": "missing pass pass"}
    assert codes(row) == {"no-fail-to-pass", "test-skipped"}


@pytest.mark.parametrize("options", ["-x", "--maxfail=1", "--sw", "-p no:terminal", "-s -qq"])
def test_the_projects_own_options_hide_no_test(verify_once, tmp_path, options):
    files = {"start/pytest.ini": f"[pytest]\naddopts = {options}", MORE: "def test_later(): pass"}
    assert matrix(verify_once(task(tmp_path / "t", files))) == USUAL | {
        "test_later": "pass pass pass"
    }


@pytest.mark.parametrize("name", ["calendar", "code", "packaging", "json"])
@pytest.mark.slow
def test_a_module_may_be_named_like_one_that_pytest_uses(verify, tmp_path, name):
    files = {
        f"start/{name}.py": "MINE = True",
        MORE: f"import {name}\ndef test_mine(): {name}.MINE",
    }
    assert matrix(verify(task(tmp_path / "t", files))) == USUAL | {"test_mine": "pass pass pass"}


def test_pythonpath_reaches_subprocesses_too(verify, tmp_path):
    tests = """
        import subprocess, sys
        def test_child():
            subprocess.run([sys.executable, "-c", "import lib, calc"], cwd="/", check=True)
    """
    files = {"start/src/lib.py": "", MORE: tests}
    row = verify(task(tmp_path / "t", files, "environment.pythonpath = ['src']"))
    assert matrix(row)["test_child"] == "pass pass pass"


def test_tests_may_name_ids_even_in_a_file_that_does_not_load(verify_once, tmp_path):
    files = {"start/calc.py": "", MORE: "def test_in(): pass\ndef test_out(): assert 0"}
    toml = f"tests = ['{HIGH}', './tests/test_more.py::test_in']"
    row = verify_once(task(tmp_path / "t", files, toml))
    assert matrix(row) == {"test_high": "error pass pass", "test_in": "pass pass pass"}


@pytest.mark.parametrize(
    "pattern",
    ["tests/test_more.py", "tests/test_more.py::test_p", "*::test_p[?]", "tests/test_m*"],
)
def test_ignored_tests_do_not_run(verify_once, tmp_path, pattern):
    tests = "import os, pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_p(n): os._exit(1)"
    row = verify_once(task(tmp_path / "t", {MORE: tests}, f"ignore = {{ '{pattern}' = 'broken' }}"))
    assert (matrix(row), codes(row)) == (USUAL, set())


@pytest.mark.parametrize("pattern", ["tests/test_more.py", "tests/test_more.py::*"])
def test_an_ignored_file_need_not_load(verify_once, tmp_path, pattern):
    toml = f"ignore = {{ '{pattern}' = 'needs numpy' }}"
    row = verify_once(task(tmp_path / "t", {MORE: "import numpy"}, toml))
    assert (matrix(row), codes(row)) == (USUAL, set())


def test_a_file_that_never_loads_fails_the_reference(verify_once, tmp_path):
    row = verify_once(task(tmp_path / "t", {MORE: "import numpy"}))
    assert codes(row) == {"reference-fails"}
    assert "tests/test_more.py fails on the reference: ModuleNotFoundError" in messages(row)


@pytest.mark.parametrize(
    "files",
    [
        {"reference/calc.py": "import os; os._exit(0)"},
        {"hidden/conftest.py": "import os\ndef pytest_sessionfinish(): os._exit(0)"},
        {"hidden/conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1"},
        {"start/pytest.ini": "[pytest]\naddopts = --collect-only"},
    ],
    ids=["exits on import", "exits at the end", "status disagrees", "runs nothing"],
)
def test_a_run_must_finish_and_its_status_must_agree(verify_once, tmp_path, files):
    row = verify_once(task(tmp_path / "t", files))
    assert row.verdict == "invalid"
    assert "run-incomplete" in codes(row)


def test_a_forked_child_that_strays_into_pytest_reports_nothing(verify_once, tmp_path):
    tests = "import os\ndef test_forks():\n    assert os.fork()\n    os.wait()"
    row = verify_once(task(tmp_path / "t", {MORE: tests, "reference/calc.py": FIXED}))
    assert matrix(row)["test_forks"] == "pass pass pass"


def test_no_row_holds_a_path_of_the_host(verify, tmp_path):
    row = verify(task(tmp_path / "t", {"start/calc.py": buggy("__import__('json').loads('{')")}))
    assert "json/decoder.py" in row.runs[0].output
    assert str(tmp_path) not in row.to_json()
    assert sys.base_prefix.startswith("/usr") or sys.base_prefix not in row.to_json()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_works(verify, tmp_path, method):
    tests = f"""
        import multiprocessing
        from calc import clamp
        def test_pool():
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                assert pool.apply(clamp, (9, 0, 5)) == 5
    """
    assert matrix(verify(task(tmp_path / "t", {CALC: tests}))) == {"test_pool": "fail pass pass"}
