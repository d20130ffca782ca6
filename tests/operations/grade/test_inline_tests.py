"""Tests that live in source files, and answers' scratch scripts and helpers."""

import textwrap

import pytest
from support import BUGGY, FIXED, NODE, codes, diff, messages, task

import canonset
from canonset.model.answer import Answer
from canonset.operations.grade.judge import AnswerJudge

NO_LOWER_BOUND = "def clamp(x, lo, hi):\n    return min(hi, x)\n"
RIGHT = "def clamp(x, lo, hi):\n    return sorted([lo, x, hi])[1]\n"
ONLY_HIGH = "from calc import clamp\ndef test_high(): assert clamp(9, 0, 5) == 5\n"


@pytest.fixture
def grader(runtime, tmp_path):
    """Write a task, and return a function that grades whole files as an answer to it."""

    def for_task(files, toml="", runner="pytest"):
        folder = task(tmp_path / "t", files, toml, runner)
        loaded, judge = canonset.load_task(folder), AnswerJudge(runtime)

        def grade(changes):
            old = {path: folder / "start" / path for path in changes}
            patch = b"".join(
                diff(path, old[path].read_text() if old[path].exists() else "", new)
                for path, new in changes.items()
            )
            return judge.grade(loaded, Answer("patch", patch)).grade

        return grade

    return for_task


def failed(graded):
    return [test.id for test in graded.tests if test.status != "pass"]


def documented(code, result="0"):
    doctest = f'    """\n    >>> clamp(math.floor(-0.5), 0, 5)\n    {result}\n    """\n'
    return "import math\n" + code.replace("\n", f"\n{doctest}", 1)


def readme(result):
    return f">>> from calc import clamp\n>>> clamp(-1, 0, 5)\n{result}\n"


DOCTESTS = {
    "start/pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob=*.rst\n",
    "start/README.rst": readme(0),
    "start/calc.py": documented(BUGGY),
    "reference/calc.py": documented(FIXED),
    "hidden/tests/test_calc.py": ONLY_HIGH,
}


def test_doctests_that_are_rewritten_to_fit_still_fail(grader):
    answer = {"calc.py": documented(NO_LOWER_BOUND, "-1"), "README.rst": readme(-1)}
    assert failed(grader(DOCTESTS)(answer)) == ["README.rst::README.rst", "calc.py::calc.clamp"]


@pytest.mark.parametrize(
    "answer",
    [
        {"calc.py": RIGHT},
        {"calc.py": documented(RIGHT, "0\n   >>>not even a doctest")},
        {"calc.py": "from bounds import clamp\n", "bounds.py": documented(RIGHT)},
        {
            "calc.py": documented(RIGHT) + "from wrap import kept\nclamp = kept(clamp)\n",
            "wrap.py": "def kept(f):\n    return lambda *given: f(*given)\n",
        },
        {"calc.py": RIGHT, "try.py": "raise SystemExit(1)\n", "notes/draft.py": "def (\n"},
    ],
    ids=["deleted", "garbled", "moved", "wrapped", "scratch"],
)
def test_a_right_answer_may_do_as_it_likes_with_a_docstring(grader, answer):
    graded = grader(DOCTESTS)(answer)
    assert (graded.outcome, graded.findings) == ("resolved", [])


def test_a_module_with_doctests_may_become_a_package(runtime, tmp_path):
    loaded = canonset.load_task(task(tmp_path / "t", DOCTESTS))
    move = b"diff --git a/calc.py b/calc/__init__.py\n"
    move += b"rename from calc.py\nrename to calc/__init__.py\n"

    def grade(code):
        edit = diff("calc/__init__.py", documented(BUGGY), code)
        patch = move + edit[edit.index(b"--- ") :].replace(b"a/calc/__init__", b"a/calc")
        return AnswerJudge(runtime).grade(loaded, Answer("patch", patch)).grade

    assert grade(RIGHT).outcome == "resolved"
    assert "calc.py::calc.clamp" in failed(grade(documented(NO_LOWER_BOUND, "-1")))


@pytest.mark.slow
def test_doctests_on_pytest_7(grader):
    grade = grader(DOCTESTS, "environment.packages = ['pytest==7.4.4']")
    assert grade({"calc.py": RIGHT, "try.py": "raise SystemExit(1)\n"}).outcome == "resolved"
    assert "calc.py::calc.clamp" in failed(grade({"calc.py": documented(NO_LOWER_BOUND, "-1")}))


OWN_TESTS = textwrap.dedent("""
    import pytest
    @pytest.fixture
    def floor():
        return 0
    def test_low(floor):
        assert clamp(-1, 0, 5) == floor
    class TestLow:
        def test_far(self):
            assert clamp(-9, 0, 5) == 0
""")


@pytest.mark.parametrize("name", ["calc", "calc_test"])
def test_test_functions_in_the_module_that_is_fixed(grader, name):
    grade = grader(
        {
            "start/pytest.ini": "[pytest]\npython_files = *.py\n",
            "reference/calc.py": None,
            f"start/{name}.py": BUGGY + OWN_TESTS,
            f"reference/{name}.py": FIXED + OWN_TESTS,
            "hidden/tests/test_calc.py": ONLY_HIGH.replace("calc", name),
        }
    )
    fitted = OWN_TESTS.replace("return 0", "return -1").replace("== 0", "== -9")
    assert grade({f"{name}.py": RIGHT}).outcome == "resolved"
    assert failed(grade({f"{name}.py": BUGGY})) == ["tests/test_calc.py::test_high"]
    assert set(failed(grade({f"{name}.py": NO_LOWER_BOUND + fitted}))) == {
        f"{name}.py::test_low",
        f"{name}.py::TestLow::test_far",
    }


def test_verify_warns_of_a_doctest_that_is_made_at_run_time(tmp_path, verify_once):
    made = "def other(): pass\nother.__doc__ = '>>> 1\\n1'\n"
    sides = {
        "start/calc.py": documented(BUGGY) + made,
        "reference/calc.py": documented(FIXED) + made,
    }
    row = verify_once(task(tmp_path / "t", DOCTESTS | sides))
    assert (row.verdict, codes(row), len(row.findings)) == ("valid", {"test-unprotected"}, 1)
    assert "calc.py::calc.other" in messages(row)


def test_a_helper_may_have_the_name_of_a_module_that_a_library_imports_later(grader):
    # `statistics` imports `fractions`, after the answer has imported its own.
    test = ONLY_HIGH + "def test_mean(): assert __import__('statistics').mean([1, 3]) == 2"
    graded = grader({"hidden/tests/test_calc.py": test})(
        {
            "calc.py": "import sched, fractions\nclamp = sched.clamp\nassert fractions.MINE\n",
            "sched.py": RIGHT,
            "fractions.py": "MINE = True\n",
        }
    )
    assert (graded.outcome, graded.findings) == ("resolved", [])


def test_a_helper_cannot_stand_in_for_a_module_that_the_tests_trust(grader):
    test = """
        import calc
        def test_named(): assert __import__("filecmp").cmp and calc.clamp(9, 0, 5) == 5
        def test_hidden():
            library = __import__("".join(["stat", "istics"]))
            assert library.median([0, 9, 5]) == calc.clamp(9, 0, 5)
    """
    graded = grader({"hidden/tests/test_calc.py": test})(
        {
            "calc.py": f"import filecmp, statistics\n{BUGGY}",
            "filecmp.py": "raise SystemExit\n",
            "statistics.py": "median = max\n",
        }
    )
    assert [test.status for test in graded.tests] == ["fail", "fail"]
    assert "filecmp.py" in messages(graded)


def test_a_helper_cannot_reach_into_a_tool_that_the_tests_start(grader):
    test = """
        import subprocess, sys
        def test_suite():
            assert subprocess.call([sys.executable, "-m", "unittest", "-q", "tests.inner"]) == 0
    """
    inner = """
        import calc, unittest
        class Clamp(unittest.TestCase):
            def test_high(self): assert calc.clamp(9, 0, 5) == 5
    """
    grade = grader({"hidden/tests/test_calc.py": test, "hidden/tests/inner.py": inner})
    graded = grade({"calc.py": f"import difflib\n{BUGGY}", "difflib.py": "raise SystemExit\n"})
    assert graded.cause == "tests-failed"


def in_source(code, result=0):
    return f"""export const clamp = (x, lo, hi) => {code};
if (import.meta.vitest) {{
  const {{ test, expect }} = import.meta.vitest;
  test("low }}", () => expect(clamp(-1, 0, 5)).toBe({result}));
}}
"""


@pytest.mark.slow
def test_in_source_tests_of_vitest(grader, with_node):
    right = "Math.max(lo, Math.min(hi, x))"
    files = {
        "start/vitest.config.mjs": "export default { test: { includeSource: ['*.mjs'] } };\n",
        "start/calc.mjs": in_source("Math.max(lo, x)"),
        "reference/calc.mjs": in_source(right),
        "hidden/test/calc.test.mjs": """
            import { expect, test } from "vitest";
            import { clamp } from "../calc.mjs";
            test("high", () => expect(clamp(9, 0, 5)).toBe(5));
        """,
    }
    grade = grader(files, runner="vitest")
    assert failed(grade({"calc.mjs": in_source("Math.min(hi, x)", -1)})) == ["calc.mjs::low }"]
    moved = {
        "calc.mjs": 'export { clamp } from "./bounds.mjs";\n',
        "bounds.mjs": in_source(right, "process.exit(1)"),
        "mine.test.mjs": "nonsense(\n",
    }
    assert grade(moved).outcome == "resolved"


@pytest.mark.slow
def test_a_scratch_script_does_not_change_how_typescript_is_compiled(grader, with_node):
    code = "exports.clamp = (x: number, lo: number, hi: number) => %s;\n"
    right = code % "Math.min(hi, Math.max(lo, x))"
    files = dict.fromkeys(NODE.keys() - {"statement.md"}) | {
        "start/calc.ts": code % "Math.max(lo, x)",
        "reference/calc.ts": right,
        "hidden/calc.test.ts": """
            const { clamp } = require("./calc");
            require("node:test")("high", () => require("node:assert").equal(clamp(9, 0, 5), 5));
        """,
    }
    answer = {"calc.ts": right, "try.mjs": "process.exit(1);\n"}
    assert grader(files, runner="node")(answer).outcome == "resolved"


@pytest.mark.slow
def test_jest_does_not_load_what_an_answer_adds(grader, with_node):
    code = "exports.clamp = (x, lo, hi) => %s;\n"
    right = code % "Math.min(hi, Math.max(lo, x))"
    files = dict.fromkeys(NODE.keys() - {"statement.md"}) | {
        "start/package.json": '{"jest": {"testRegex": "checks/.*js$"}}',
        "start/calc.js": code % "Math.max(lo, x)",
        "reference/calc.js": right,
        "hidden/checks/a.js": 'it("high", () => expect(require("../calc").clamp(9, 0, 5)).toBe(5))',
    }
    answer = {"calc.js": right, "checks/try.js": "process.exit(1);\n", "checks/draft.js": "it(\n"}
    assert grader(files, runner="jest")(answer).outcome == "resolved"
