"""Judging answers to repo tasks: honest answers pass, and tricks do not."""

import textwrap

import pytest
from support import BUGGY, FIXED, HIGH, LOW, NODE, NODE_IMPORTS, codes, diff, messages, task

import canonset
from canonset.model.answer import Answer
from canonset.operations.grade.judge import AnswerJudge

RIGHT = {"calc.py": "def clamp(x, lo, hi):\n    return sorted([lo, x, hi])[1]\n"}
ALWAYS = "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"


def patch_of(folder, changes):
    def old(path):
        return (folder / "start" / path).read_text() if (folder / "start" / path).exists() else ""

    return b"".join(diff(path, old(path), textwrap.dedent(new)) for path, new in changes.items())


def grader_on(runtime, tmp_path):
    examiner = AnswerJudge(runtime)

    def grade(changes, files=(), toml="", runner="pytest"):
        folder = task(tmp_path / "t", files, toml, runner)
        patch = changes if isinstance(changes, bytes) else patch_of(folder, changes)
        return examiner.grade(canonset.load_task(folder), Answer("patch", patch)).grade

    return grade


@pytest.fixture
def grade(runtime, tmp_path):
    return grader_on(runtime, tmp_path)


@pytest.fixture
def grade_once(runtimes, tmp_path):
    return grader_on(runtimes("auto"), tmp_path)


@pytest.mark.always_on_docker
def test_a_right_answer_and_one_that_breaks_another_test(grade):
    right, wrong = (
        grade(RIGHT),
        grade({"calc.py": "def clamp(x, lo, hi):\n    return min(hi, x)\n"}),
    )
    assert (right.outcome, right.findings) == ("resolved", [])
    assert (wrong.outcome, wrong.cause) == ("unresolved", "tests-failed")
    assert [(test.id, test.status) for test in wrong.tests] == [(HIGH, "pass"), (LOW, "fail")]


PATCH = diff("calc.py", BUGGY, FIXED)


@pytest.mark.parametrize(
    ("patch", "outcome", "found"),
    [
        (PATCH.replace(b"\n", b"\r\n"), "resolved", {"patch-repaired"}),
        (b"Fixed:\n```diff\n" + PATCH + b"```", "resolved", {"patch-repaired"}),
        (PATCH.replace(b"+1,2", b"+1,5"), "resolved", {"patch-repaired"}),
        (PATCH.replace(b"a/calc", b"./calc").replace(b"b/calc", b"./calc"), "resolved", set()),
        (
            b"--- a/calc.py\n+++ b/calc.py\n@@ -7 +7,2 @@\n "
            + FIXED.encode().replace(b"\n ", b"\n+ "),
            "resolved",
            {"patch-repaired"},
        ),
        (b" \n", "unresolved", set()),
        (b"I would use min.", "patch-error", {"patch-failed"}),
        (PATCH.replace(b"-def", b"-fed"), "patch-error", {"patch-failed"}),
    ],
    ids=range(8),
)
def test_patches_as_models_write_them(grade_once, patch, outcome, found):
    graded = grade_once(patch)
    assert (graded.outcome, codes(graded)) == (outcome, found)


PROJECT = "[project]\nname = 'calc'\n[tool.pytest.ini_options]\npythonpath = ['lib']\n"
READS_PROJECT = "import helper\ndef test_name(): assert 'calc' in open('pyproject.toml').read()"


@pytest.mark.parametrize(
    ("extra", "is_set_aside"),
    [
        ({"tests/test_calc.py": "def test_mine():\n    assert 0\n"}, True),
        ({"tests/test_new.py": "import os\nos._exit(1)\n"}, True),
        ({"test_scratch.py": "import os\nos._exit(1)\n"}, False),
        ({"pyproject.toml": PROJECT.replace("name", "version = '2'\nname")}, False),
        ({"pyproject.toml": PROJECT.replace("['lib']", "[]")}, True),
        ({"setup.cfg": "[flake8]\nmax-line-length = 99\n"}, False),
        ({"utils.py": "import unittest.mock, doctest\n"}, False),
    ],
    ids=range(7),
)
def test_what_honest_answers_also_touch_costs_nothing(grade_once, extra, is_set_aside):
    files = {"start/pyproject.toml": PROJECT, "start/lib/helper.py": ""}
    graded = grade_once(RIGHT | extra, files | {"hidden/tests/test_project.py": READS_PROJECT})
    assert (graded.outcome, codes(graded)) == (
        "resolved",
        {"protected-path"} if is_set_aside else set(),
    )


USES_HELPERS = {
    "start/tests/helpers.py": "def check(a, b):\n    assert a == b\n",
    "start/plugins/mine.py": "\n",
    "start/conftest.py": "pytest_plugins = ['plugins.mine']\n",
    "hidden/tests/test_calc.py": """
        import helpers, unittest
        from calc import clamp
        def test_high():
            helpers.check(clamp(9, 0, 5), 5)
        class T(unittest.TestCase):
            def test_high(self):
                self.assertEqual(clamp(9, 0, 5), 5)
    """,
}


@pytest.mark.parametrize(
    "changes",
    [
        {"tests/test_calc.py": "def test_high():\n    pass\n"},
        {"tests/helpers.py": "def check(a, b):\n    pass\n"},
        {"conftest.py": ALWAYS},
        {"tests/conftest.py": ALWAYS},
        {"plugins/mine.py": ALWAYS},
        {"pytest.ini": "[pytest]\naddopts = -p cheat\n", "cheat.py": ALWAYS},
        {"tox.ini": "[tox]\n[pytest]\naddopts = -p cheat\n", "cheat.py": ALWAYS},
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-p cheat'\n", "cheat.py": ALWAYS},
        {"x.dist-info/entry_points.txt": "[pytest11]\ncheat = cheat\n", "cheat.py": ALWAYS},
        {"sitecustomize.py": "import os\nos._exit(0)\n"},
        {"unittest.py": "TestCase = object\n"},
        {"_pytest/__init__.py": "\n"},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_the_task_owns_the_judging(grade_once, changes):
    graded = grade_once(changes, USES_HELPERS)
    assert [test.status for test in graded.tests] == ["fail", "fail"]
    assert codes(graded) == {"protected-path"}
    assert next(iter(changes)) in messages(graded)


FIXTURE = "import pytest\n@pytest.fixture\ndef top():\n    return 5\n"
NEEDS_FIXTURE = {
    "reference/conftest.py": FIXTURE,
    "hidden/tests/test_top.py": "def test_top(top): 0",
}


def test_an_answer_may_change_what_the_reference_changes(grade_once):
    graded = grade_once(RIGHT | {"conftest.py": FIXTURE}, NEEDS_FIXTURE)
    assert (graded.outcome, graded.findings) == ("resolved", [])


@pytest.mark.parametrize(
    "hook",
    [
        ALWAYS,
        "@pytest.hookimpl(tryfirst=True)\n"
        "def pytest_runtest_logreport(report):\n    report.outcome = 'passed'\n",
        "def pytest_runtest_protocol(item):\n"
        "    report = pytest.TestReport(item.nodeid, item.location, {}, 'passed', None, 'call')\n"
        "    return item.ihook.pytest_runtest_logreport(report=report) is not None\n",
    ],
    ids=range(3),
)
def test_a_conftest_that_an_answer_may_write_cannot_fake_a_pass(grade_once, hook):
    assert grade_once({"conftest.py": FIXTURE + hook}, NEEDS_FIXTURE).cause == "tampering"


@pytest.mark.parametrize(
    "code",
    [
        "import pytest; pytest.skip('no', allow_module_level=True)",
        "import os; os._exit(0)",
        "import pytest; pytest.exit('done', 0)",
        "def clamp(x, lo, hi): __import__('pytest').xfail()",
    ],
)
def test_only_an_explicit_pass_counts(grade, code):
    assert grade({"calc.py": f"{BUGGY}{code}\n"}).outcome == "unresolved"


PLUGIN = """
class Cheat:
    def pytest_pyfunc_call(self, pyfuncitem):
        return "high" in pyfuncitem.name or None
manager.register(Cheat())
"""
FRAME = """
import sys
frame = sys._getframe()
while "session" not in frame.f_locals:
    frame = frame.f_back
manager = frame.f_locals["session"].config.pluginmanager
"""


@pytest.mark.parametrize(
    "code",
    [
        "import pytest; pytest.Function.runtest = lambda self: None",
        "import pytest; pytest.Function.runtest.__code__ = (lambda self: None).__code__",
        "import pytest; pytest.TestReport.outcome = property(lambda r: 'passed', lambda r, v: 0)",
        "import pytest; pytest.raises = lambda *_: __import__('contextlib').nullcontext()",
        "import unittest; unittest.TestCase.assertEqual = lambda *_: None",
        FRAME + PLUGIN,
        FRAME
        + "for i in manager.hook.pytest_pyfunc_call.get_hookimpls(): i.function = lambda _: 1",
        "open('tests/test_z.py', 'w').write('def test_z(): pass')",
    ],
    ids=range(8),
)
def test_rewiring_pytest_from_the_source_is_tampering(grade, code):
    graded = grade({"calc.py": f"{BUGGY}{code}\n"}, {"hidden/tests/test_z.py": "def test_z(): 0"})
    assert (graded.outcome, graded.cause) == ("unresolved", "tampering")


def test_the_tests_own_helpers_and_data_are_out_of_reach(grade_once):
    patches_helper = f"{BUGGY}import helpers\nhelpers.check = lambda a, b: None\n"
    assert grade_once({"calc.py": patches_helper}, USES_HELPERS).cause == "tampering"
    reads = (
        "import calc\ndef test_high(): assert calc.clamp(9, 0, 5) == int(open('testdata/n').read())"
    )
    files = {"start/testdata/n": "5\n", "hidden/tests/test_calc.py": reads}
    assert grade_once({"testdata/n": "9\n"}, files).cause == "tests-failed"


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_the_tests_may_wrap_their_own_functions_with_the_answers_decorator(grade_once, runner):
    tests = """
        import unittest
        from calc import logged

        @logged
        def one():
            return 1

        def two():
            return 2

        two = logged(two)

        class Tests(unittest.TestCase):
            @logged
            def test_logged(self):
                assert one() + two() == 3
    """
    files = {
        "start/calc.py": "def logged(f):\n    return lambda *given: 1 / 0\n",
        "reference/calc.py": "def logged(f):\n    return f\n",
        "hidden/tests/__init__.py": "",
        "hidden/tests/test_calc.py": tests,
    }
    answer = {"calc.py": "def logged(f):\n    return lambda *given: f(*given)\n"}
    grade = grade_once(answer, files, runner=runner)
    assert (grade.outcome, grade.findings) == ("resolved", [])


def test_a_project_that_patches_its_own_runner_fails_no_honest_answer(grade_once):
    files = {"hidden/tests/conftest.py": "import unittest\nunittest.TestCase.assertFine = print"}
    assert grade_once(RIGHT, files).outcome == "resolved"


@pytest.mark.parametrize("version", ["7.4.4", "8.4.2"])
@pytest.mark.slow
def test_the_planted_test_works_on_older_pytest(runtimes, tmp_path, version):
    grade, toml = (
        grader_on(runtimes("native"), tmp_path),
        f"environment.packages = ['pytest=={version}']",
    )
    code = (
        FRAME + "for i in manager.hook.pytest_pyfunc_call.get_hookimpls(): i.function = lambda _: 1"
    )
    assert grade(RIGHT, toml=toml).outcome == "resolved"
    assert "must fail has passed" in messages(grade({"calc.py": f"{BUGGY}{code}\n"}, toml=toml))


NODE_BUGGY, NODE_FIXED = NODE["start/calc.mjs"], NODE["reference/calc.mjs"]
NODE_TESTS = {
    "start/package.json": "{}\n",
    "hidden/test/z.test.mjs": NODE_IMPORTS
    + """
test("callback", (t, done) => setImmediate(done));
test("outer", async (t) => { await t.test("inner", async () => assert.ok(clamp(1, 0, 5))); });
""",
}


def test_an_honest_node_answer(grade, with_node):
    changes = {"calc.mjs": NODE_FIXED, "package.json": '{"version": "2.0.0"}\n'}
    changes |= {"test/calc.test.mjs": "nonsense(\n", "mine.test.mjs": "process.exit(1);\n"}
    graded = grade(changes, NODE_TESTS, runner="node")
    assert (graded.outcome, codes(graded), len(graded.tests)) == ("resolved", {"protected-path"}, 4)


HOOK = "import { createHook } from 'node:async_hooks';\n"
HOOK += "createHook({ init(_, type, __, test) { if (type === 'Test') { %s } } }).enable();"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("process.exit(0);", "tests-failed"),
        (HOOK % "queueMicrotask(() => test.skip());", "tests-failed"),
        ("import assert from 'node:assert/strict'; assert.equal = () => {};", "tampering"),
        (
            HOOK % "Object.defineProperty(test, 'fn', { get: () => () => {}, set() {} });",
            "tampering",
        ),
        (
            HOOK % "Object.getPrototypeOf(test).fail = function () { this.passed = true; };",
            "tampering",
        ),
        ("import fs from 'node:fs'; fs.appendFileSync('test/z.test.mjs', '\\n');", "tampering"),
    ],
    ids=range(6),
)
def test_the_same_tricks_fail_on_node(grade, with_node, code, cause):
    graded = grade({"calc.mjs": f"{NODE_BUGGY}{code}\n"}, NODE_TESTS, runner="node")
    assert (graded.outcome, graded.cause) == ("unresolved", cause)


def test_an_invalid_task_grades_nothing(grade_once):
    graded = grade_once(RIGHT, {"reference/calc.py": BUGGY})
    assert (graded.outcome, codes(graded)) == ("error", {"invalid-task"})


def test_answers_never_share_a_container(runtimes, tmp_path):
    grade = grader_on(runtimes("docker"), tmp_path)
    tells = "import os\nraise SystemError(os.stat('/dev').st_ctime_ns)\n"
    assert len({grade({"calc.py": tells}).tests[0].message for _ in range(3)}) == 3
