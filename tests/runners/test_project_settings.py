"""Runners as projects set them up, and the programs that their tests start."""

import json

import pytest
from support import BUGGY, FIXED, NODE_IMPORTS, codes, diff, matrix, messages, need, task

import canonset

CLAMP = {"test_low": "pass pass pass", "test_high": "fail pass pass"}
STARTS_A_TOOL = "import subprocess\nsubprocess.run(['no-such-tool'])\n"


@pytest.mark.slow
def test_a_coverage_threshold_and_stopping_early_change_nothing(tmp_path, verify_once):
    files = {
        "start/pytest.ini": "[pytest]\naddopts = --cov=calc -x --sw --lf --lfnf=none",
        "start/.coveragerc": "[report]\nfail_under = 100",
        "reference/calc.py": FIXED + "def unused():\n    return 1\n",
    }
    row = verify_once(task(tmp_path, files, "environment.packages = ['pytest-cov==7.0.0']"))
    assert (row.verdict, matrix(row)) == ("valid", CLAMP), messages(row)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plugin", "mark"),
    [
        ("flaky==3.8.1", "max_runs=3"),
        ("pytest-rerunfailures==15.1", "reruns=2"),
        ("pytest-retry==1.7.0", "retries=2"),
    ],
)
def test_a_plugins_retry_hides_no_failure(tmp_path, verify_once, plugin, mark):
    tests = f"""
        import pytest
        pytestmark, tries = pytest.mark.flaky({mark}), iter(range(9))
        def test_second_time(): assert next(tries)
        def test_steady(): pass
    """
    toml = f"environment.packages = ['{plugin}']"
    row = verify_once(task(tmp_path, {"hidden/tests/test_again.py": tests}, toml))
    again = {"test_second_time": "fail fail fail", "test_steady": "pass pass pass"}
    assert matrix(row) == CLAMP | again


@pytest.mark.slow
def test_node_gets_the_flags_of_the_test_script_and_a_todo_may_fail(tmp_path, verify):
    need("node")
    script = "TZ=Asia/Tokyo NODE_OPTIONS='-r ./a.cjs' c8 node -r gone --import ./b.mjs --test"
    script += " --test-reporter dot --test-force-exit --experimental-in-a-later-release"
    tests = """
        test("set up", () => assert.deepEqual([A, B, new Date(0).getHours()], [1, 2, 9]));
        test("leaves a timer", () => { setInterval(() => {}, 1000); });
        test.todo("todo", () => assert.fail());
        test("late todo", (t) => { t.todo(); assert.fail(); });
        test.todo("rejects", async () => { await Promise.reject(new Error("not yet")); });
        describe("suite", () => { it.todo("todo", () => assert.fail()); });
        describe.todo("planned", () => { it("inner", () => assert.fail()); });
        test.todo("steps", (t) => t.test("inner", () => assert.fail()));
        test("outer", (t) => t.test("todo", { todo: true }, () => assert.fail()));
    """
    files = {
        "start/package.json": json.dumps({"scripts": {"test": script}}),
        "start/a.cjs": "globalThis.A = 1;",
        "start/b.mjs": "globalThis.B = 2;",
        "hidden/test/more.test.mjs": NODE_IMPORTS + tests,
    }
    row = verify(task(tmp_path, files, "limits.test_seconds = 10", runner="node"))
    assert (row.verdict, codes(row)) == ("valid", {"test-skipped"}), messages(row)
    assert matrix(row)["set up"] == matrix(row)["outer"] == "pass pass pass"


def test_a_program_that_the_reference_needs_is_the_machines_fault(tmp_path, verify):
    row = verify(task(tmp_path, {"hidden/tests/test_tool.py": STARTS_A_TOOL}))
    assert (row.verdict, codes(row)) == ("error", {"machine-fault"})
    assert "`no-such-tool`" in messages(row)


@pytest.mark.slow
@pytest.mark.parametrize("call", ["execFileSync", "execSync"])
def test_so_is_one_that_a_node_test_needs(tmp_path, verify_once, call):
    need("node")
    tests = f'require("node:test")("tool", () => require("child_process").{call}("no-such-tool"));'
    row = verify_once(task(tmp_path, {"hidden/test/tool.test.cjs": tests}, runner="node"))
    assert row.verdict == "error"
    assert "`no-such-tool`" in messages(row)


def test_a_program_that_is_in_the_tree_is_the_tasks_fault(tmp_path, verify_once):
    files = {"hidden/tests/test_tool.py": STARTS_A_TOOL, "start/bin/no-such-tool": "#!/bin/sh\n"}
    assert codes(verify_once(task(tmp_path, files))) == {"reference-fails"}


@pytest.mark.slow
def test_neither_the_start_nor_an_answer_can_blame_the_machine(tmp_path, runtimes):
    runtimes("auto")
    start = STARTS_A_TOOL + BUGGY
    folder = task(tmp_path, {"start/calc.py": start})
    with canonset.Grader() as grader:
        assert grader.grade(folder, diff("calc.py", start, FIXED)).resolved
        wrong = grader.grade(folder, diff("calc.py", start, STARTS_A_TOOL + FIXED))
        assert wrong.outcome == "unresolved"
