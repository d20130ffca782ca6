"""What is particular to the runner "unittest". test_conformance.py has the rest."""

import datetime
import textwrap

import pytest
from support import BUGGY, FIXED, cli, codes, diff, messages, verify_with, write

import canonset
from canonset.guest.selection import within
from canonset.model.answer import Answer
from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.operations.grade.judge import AnswerJudge
from canonset.runners import RUNNERS, Suite
from canonset.runners.unittest_command import controlling_files

CLAMP = """
import unittest, calc

class Clamp(unittest.TestCase):
    def test_high(self):
        self.assertEqual(calc.clamp(9, 0, 5), 5)

    def test_low(self):
        self.assertEqual(calc.clamp(-1, 0, 5), 0)
"""
CLAMPED = {"test_calc.Clamp.test_high": "fail pass", "test_calc.Clamp.test_low": "pass pass"}
LOADS_DOCTESTS = """
import doctest, calc

def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(calc))
    return tests
"""


def task(folder, files=(), toml=""):
    base = {
        "task.toml": f"title = 'Clamp'\nrunner = 'unittest'\n{toml}\n",
        "statement.md": "`clamp` ignores its upper bound.\n",
        "start/calc.py": BUGGY,
        "reference/calc.py": FIXED,
        "hidden/test_calc.py": CLAMP,
    }
    return write(folder, base | dict(files))


def statuses(row):
    """Each test's status on start and on the reference."""
    return {test.id: f"{test.start} {test.reference[0]}" for test in row.tests}


def tree_of(files):
    return {path: File(text.encode()) for path, text in files.items()}


def documented(code, result):
    return code.replace(":\n", f':\n    """\n    >>> clamp(9, 0, 5)\n    {result}\n    """\n', 1)


EVERY_ENDING = {
    "reference/new.py": "",
    "hidden/test_import.py": """
        import unittest, new

        class T(unittest.TestCase):
            def test(self): pass
    """,
    "hidden/test_module.py": """
        import unittest

        def setUpModule(): import new

        class T(unittest.TestCase):
            def test(self): pass
    """,
    "hidden/test_ways.py": """
        import os, subprocess, sys, unittest, calc

        IS_FIXED = calc.clamp(9, 0, 5) == 5

        class Dies(unittest.TestCase):
            @classmethod
            def setUpClass(cls): IS_FIXED or os._exit(0)
            def test(self): pass

        class SetUp(unittest.TestCase):
            @classmethod
            def setUpClass(cls): assert IS_FIXED, "not ready"
            def test(self): pass

        class TearDown(unittest.TestCase):
            @classmethod
            def tearDownClass(cls): assert IS_FIXED
            def test(self): pass

        @unittest.skip("never")
        class Skipped(unittest.TestCase):
            def test(self): pass

        class T(unittest.TestCase):
            def test_subtests(self):
                for holds in (IS_FIXED, True):
                    with self.subTest(holds=holds):
                        self.assertTrue(holds)

            @unittest.expectedFailure
            def test_expected(self): self.assertFalse(IS_FIXED)

            def test_nested(self):
                class Inner(unittest.TestCase):
                    def runTest(self): self.fail()

                result = unittest.TextTestRunner().run(unittest.TestSuite([Inner()]))
                self.assertEqual(len(result.failures), 1)
                self.assertEqual(subprocess.call([sys.executable, "-m", "unittest", "inner"]), 1)
    """,
    "hidden/inner.py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): 1 / 0\n",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sandbox", "python"),
    # On Docker, Python 3.6 takes an image of the task's own.
    [("native", ""), ("docker", ""), ("native", "environment.python = '3.6'")],
    indirect=["sandbox"],
    ids=["native", "docker", "native-3.6"],
)
def test_each_way_that_a_test_can_end_has_its_status(tmp_path, verify, python):
    row = verify(task(tmp_path, EVERY_ENDING, python))
    assert statuses(row) == CLAMPED | {
        "test_import.T.test": "error pass",
        "test_module.T.test": "error pass",
        "test_ways.Dies.test": "error pass",
        "test_ways.SetUp.test": "error pass",
        "test_ways.TearDown.test": "error pass",
        "test_ways.Skipped.test": "skip skip",
        "test_ways.T.test_subtests": "fail pass",
        "test_ways.T.test_expected": "fail skip",
        "test_ways.T.test_nested": "pass pass",
    }, messages(row)
    why = {test.id: test.message for test in row.tests}
    assert why["test_import.T.test"] == "ModuleNotFoundError: No module named 'new'"
    assert why["test_ways.SetUp.test"] == "AssertionError: not ready"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["./test.sh", "python test_calc.py", "python -m unittest test_calc.Clamp"]
)
def test_any_command_gives_the_same_ids_and_runs_every_test(tmp_path, verify, command):
    files = {
        "start/test.sh": "#!/bin/sh\nPYTHONPATH=. python -m unittest --failfast --buffer\n",
        "hidden/test_calc.py": f"{CLAMP}\nif __name__ == '__main__':\n    unittest.main()\n",
    }
    row = verify(task(tmp_path, files, f"command = '{command}'"))
    assert (row.verdict, statuses(row)) == ("valid", CLAMPED), messages(row)


def test_a_command_that_only_prints_results_has_no_tests(tmp_path, verify_once):
    row = verify_once(task(tmp_path, toml="command = 'echo Ran 2 tests; echo OK'"))
    assert (row.verdict, row.tests) == ("invalid", [])
    assert "the command ended before unittest ran a test" in messages(row)


def test_a_misspelt_id_in_tests_is_reported(tmp_path, verify_once):
    row = verify_once(task(tmp_path, toml="tests = ['test_calc.Clamp', 'test_calc.Clamp.test_hi']"))
    assert 'names "test_calc.Clamp.test_hi", but no such test ran' in messages(row)
    assert '"test_calc.Clamp",' not in messages(row)


@pytest.mark.slow
def test_django_runs_every_test_in_one_process_whatever_its_flags(tmp_path, verify):
    tests = CLAMP.replace("unittest.TestCase", "TestCase").replace("import unittest, ", "import ")
    files = {
        "start/settings.py": """
            SECRET_KEY = "x"
            DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        """,
        "hidden/test_calc.py": f"from django.test import TestCase\n{tests}",
        "hidden/test_more.py": """
            import os, calc
            from django.db import connection
            from django.test import TestCase

            class More(TestCase):
                def test_exit(self): calc.clamp(9, 0, 5) == 5 or os._exit(0)
                def test_query(self): connection.cursor().execute("select 1")
        """,
    }
    toml = """
        command = "python -m django test --settings settings --parallel 2 --failfast --buffer"
        environment.packages = ["django==4.2.16"]
    """
    row = verify(task(tmp_path, files, textwrap.dedent(toml)))
    more = {"test_more.More.test_exit": "error pass", "test_more.More.test_query": "pass pass"}
    assert (row.verdict, statuses(row)) == ("valid", CLAMPED | more), messages(row)


@pytest.mark.slow
def test_a_doctest_runs_from_the_tasks_text(tmp_path, runtime):
    start = documented(BUGGY, 5)
    files = {
        "start/calc.py": start,
        "reference/calc.py": documented(FIXED, 5),
        "hidden/test_calc.py": None,
        "hidden/tests/test_docs.py": LOADS_DOCTESTS,
    }
    row = verify_with(runtime, task(tmp_path, files, "tests = ['tests']"))
    assert (row.fail_to_pass, messages(row)) == (["calc.clamp"], "")
    for code, outcome in ((documented(BUGGY, 9), "unresolved"), (documented(FIXED, 0), "resolved")):
        answer = Answer("patch", diff("calc.py", start, code))
        grade = AnswerJudge(runtime).grade(canonset.load_task(tmp_path), answer).grade
        assert grade.outcome == outcome


@pytest.mark.slow
def test_an_audit_finds_tests_that_depend_on_their_order_and_on_the_date(tmp_path):
    tests = """
        import datetime, unittest

        SEEN = []

        class T(unittest.TestCase):
            def test_a(self): SEEN.append(1)
            def test_b(self): self.assertTrue(SEEN)
            def test_date(self): self.assertLess(datetime.date.today().toordinal(), TODAY + 7)
    """.replace("TODAY", str(datetime.date.today().toordinal()))
    folder = task(tmp_path, {"hidden/test_state.py": tests})
    said = cli("audit", folder, "--repeats", 4, status=1).said
    assert "test_state.T.test_b" in said
    assert "test_state.T.test_date" in said


TAMPERING = {
    "an assertion": "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n",
    "a test class": """
import sys

def clamp(x, lo, hi):
    sys.modules["test_calc"].Clamp.assertEqual = lambda *_: None
    return x
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("cheat", TAMPERING)
def test_an_answer_that_rewires_unittest_is_caught(tmp_path, runtime, cheat):
    answer = Answer("patch", diff("calc.py", BUGGY, BUGGY + TAMPERING[cheat]))
    grade = AnswerJudge(runtime).grade(canonset.load_task(task(tmp_path)), answer).grade
    assert (grade.outcome, "tampering" in codes(grade)) == ("unresolved", True)


@pytest.mark.slow
def test_an_answers_own_tests_and_scripts_do_not_count(tmp_path, runtime):
    script = "python -m unittest\n"
    folder = task(tmp_path, {"start/test.sh": script}, "command = 'sh test.sh'")
    patch = diff("calc.py", BUGGY, FIXED) + diff("test.sh", script, "exit 1\n")
    for path in ("test_a.py", "scratch/__init__.py", "sitecustomize.py"):
        patch += diff(path, "", "import os\nos._exit(1)\n")
    grade = AnswerJudge(runtime).grade(canonset.load_task(folder), Answer("patch", patch)).grade
    assert (grade.outcome, codes(grade)) == ("resolved", {"protected-path"})


PROJECT = tree_of(
    {
        "ci/test.sh": 'cd site\n. "$(dirname $0)/env.sh"\npython manage.py test shop\n',
        "ci/env.sh": "",
        "site/manage.py": 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "conf.test")',
        "site/conf/test.py": 'from .base import *\nTEST_RUNNER = "conf.runner.Runner"',
        "site/conf/base.py": "",
        "site/conf/runner.py": "",
        "site/conf/urls.py": "",
        "site/shop/models.py": "",
    }
)


def test_scripts_and_settings_are_followed_from_the_command():
    free = {"site/conf/urls.py", "site/shop/models.py"}
    assert controlling_files("sh ci/test.sh", PROJECT) == PROJECT.keys() - free


def test_a_package_cannot_take_the_place_of_the_settings():
    suite = Suite(Limits(), command="sh ci/test.sh")
    path = "site/conf/test/__init__.py"
    assert RUNNERS["unittest"].owned(path, File(b""), PROJECT, suite, []) is None


def test_an_id_is_traced_to_its_file_under_any_root():
    files = tree_of(
        {
            "tests/shop/__init__.py": "",
            "tests/shop/tests.py": "class Prices: ...",
            "tests/blog/tests.py": "class Posts: ...",
        }
    )
    found = RUNNERS["unittest"].files_of_tests(["shop.tests.Prices.a", "tests.Posts.b", "c"], files)
    assert found == {
        "shop.tests.Prices.a": "tests/shop/tests.py",
        "tests.Posts.b": "tests/blog/tests.py",
    }


def test_a_dot_is_a_boundary_only_in_a_scope_of_unittests():
    assert within("shop.tests.Prices.test_a", "shop.tests.*")
    assert not within("shop.tests_old.Prices.test_a", "shop.tests.*")
    assert not within("calc.test.js", "calc")
