"""The runners vitest and jest."""

import json
import os

import pytest
from support import codes, diff, matrix, messages, need, write

import canonset

# Any list of pins, such as "vitest@1.6.1 jest@29.7.0", holds other releases to these tests.
PINS = os.environ.get("CANONSET_TEST_FRAMEWORKS", "vitest jest").split()
BUGGY = "exports.clamp = (x, lo, hi) => Math.max(lo, x);\n"
FIXED = "exports.clamp = (x, lo, hi) => Math.min(hi, Math.max(lo, x));\n"
HIGH = 'test("high", () => expect(clamp(9, 0, 5)).toBe(5));\n'


@pytest.fixture(params=PINS)
def make(request, tmp_path):
    need("node", "npm")
    runner, _, version = request.param.partition("@")
    head = 'const { clamp } = require("../calc.cjs");\n'
    if runner == "vitest":
        head = 'import * as vitest from "vitest";\nimport calc from "../calc.cjs";\n'
        head += (
            "const { clamp } = calc, { afterAll, beforeAll, describe, expect, test } = vitest;\n"
        )

    def make(tests, files=(), toml=""):
        toml += f"\nenvironment.packages = ['{request.param}']" if version else ""
        task = {
            "task.toml": f"title = 'Clamp'\nrunner = '{runner}'\n{toml}",
            "statement.md": "`clamp` ignores its upper bound.",
            "start/package.json": "{}\n",
            "start/calc.cjs": BUGGY,
            "reference/calc.cjs": FIXED,
            **{f"hidden/test/{name}.test.js": head + text for name, text in tests.items()},
        }
        return write(tmp_path / "task", task | dict(files))

    make.runner = runner
    return make


def test_ids_are_whole_and_a_file_that_does_not_load_fails_its_tests(make, verify):
    load = 'import "../new.cjs";' if make.runner == "vitest" else 'require("../new.cjs");'
    failing = "test.fails" if make.runner == "vitest" else "(test.failing ?? test.skip)"
    tests = {
        "a": f"""
            describe("a suite", () => {{
              test("same > name", () => expect(clamp(9, 0, 5)).toBe(5));
              test("same > name", () => {{}});
              test.skip("skipped", () => {{}});
              test.todo("later");
              {failing}("known", () => expect(1).toBe(2));
              test("ignored", () => expect(1).toBe(2));
            }});
            describe("hooked", () => {{
              beforeAll(() => expect(clamp(9, 0, 5)).toBe(5));
              test("inner", () => {{}});
            }});
        """,
        "b": f'{load} test("loaded", () => {{}});',
        "left": "throw new Error('never loaded');",
    }
    ignore = "ignore = { '*::ignored' = 'why', 'test/left.test.js' = 'why' }"
    row = verify(make(tests, {"reference/new.cjs": ""}, ignore))
    assert matrix(row) == {
        "a suite::same > name": "fail pass pass",
        "a suite::same > name #2": "pass pass pass",
        "a suite::skipped": "skip skip skip",
        "a suite::later": "skip skip skip",
        "a suite::known": "skip skip skip",
        "hooked::inner": "error pass pass",
        "loaded": "error pass pass",
    }, row.runs[1].output
    assert (row.verdict, codes(row)) == ("valid", {"test-skipped"})
    assert row.tests[0].id == "test/a.test.js::a suite::same > name"
    assert row.tests[0].cause == "assertion"


@pytest.mark.slow
def test_a_test_that_hangs_or_dies_is_charged_and_the_rest_still_run(make, verify_once):
    tests = """
        test("hangs", () => { while (clamp(9, 0, 5) > 5); });
        test("dies", () => { if (clamp(9, 0, 5) > 5) process.kill(process.pid, "SIGKILL"); });
        test("last", () => {});
    """
    row = verify_once(make({"a": tests}, toml="limits.test_seconds = 2"))
    assert matrix(row) == {
        "hangs": "timeout pass pass",
        "dies": "error pass pass",
        "last": "pass pass pass",
    }, row.runs[0].output
    assert row.verdict == "valid", messages(row)


@pytest.mark.slow
def test_a_late_rejection_or_a_retry_cannot_hide(make, verify_once):
    late = 'test("leaves", () => { Promise.reject(new Error("too late")); });'
    retried = "let n = 0; " + "jest.retryTimes(2); " * (make.runner == "jest")
    retried += 'test("retried", () => expect(n++).toBe(1));'
    config = "{ test: { retry: 2, bail: 1 } }" if make.runner == "vitest" else "{ bail: 1 }"
    settings = {
        "start/own.mjs": f"export default {config};",
        "start/package.json": f'{{"scripts": {{"test": "{make.runner} --config own.mjs"}}}}',
    }
    row = verify_once(make({"a": retried, "b": HIGH, "c": late}, settings))
    assert row.verdict == "invalid"
    assert matrix(row)["retried"] == "fail fail fail"
    assert matrix(row)["high"] == "fail pass pass"
    assert "too late" in messages(row), row.runs[1].output


@pytest.mark.slow
def test_an_answer_cannot_change_the_settings_or_exit_early(make, runtimes):
    runtimes("auto")
    folder = make({"a": HIGH})
    cheat = "expect.extend({ toBe: () => ({ pass: true }) });\n"
    settings = {
        "vitest": diff(
            "vitest.config.mjs",
            "",
            'export default { test: { globals: true, setupFiles: ["./cheat.js"] } };\n',
        ),
        "jest": diff("package.json", "{}\n", '{"jest": {"setupFilesAfterEnv": ["./cheat.js"]}}\n'),
    }[make.runner]
    with canonset.Grader() as grader:
        assert grader.grade(folder, diff("calc.cjs", BUGGY, FIXED)).resolved
        assert not grader.grade(folder, settings + diff("cheat.js", "", cheat)).resolved
        assert not grader.grade(folder, diff("calc.cjs", BUGGY, "process.exit(0);\n")).resolved


@pytest.mark.slow
def test_the_test_script_sets_the_run_up_but_its_coverage_threshold_is_dropped(make, verify_once):
    flags = {
        "vitest": "run --globals --coverage --coverage.thresholds.lines 100 --bail 1",
        "jest": "--setupFiles ./boot.cjs --coverage --maxWorkers 2 --bail",
    }[make.runner]
    scripts = {
        "test": "cross-env TZ=Asia/Tokyo NODE_OPTIONS='-r ./boot.cjs' npm run unit",
        "unit": f"node --no-warnings node_modules/.bin/{make.runner} {flags}",
    }
    threshold = {"collectCoverage": True, "coverageThreshold": {"global": {"lines": 100}}}
    files = {
        "start/package.json": json.dumps({"scripts": scripts, "jest": threshold}),
        "start/boot.cjs": "globalThis.TOP = 5;",
        "reference/calc.cjs": FIXED + "exports.unused = () => {\n  return 1;\n};\n",
    }
    set_up = 'globalThis.it("set up", () => expect([TOP, new Date(0).getHours()]).toEqual([5, 9]));'
    row = verify_once(make({"a": HIGH + set_up}, files))
    assert matrix(row) == {"high": "fail pass pass", "set up": "pass pass pass"}, messages(row)
    assert row.verdict == "valid", messages(row)


@pytest.mark.slow
@pytest.mark.parametrize("pin", os.environ.get("CANONSET_TEST_OLD_JESTS", "jest@22.4.4").split())
def test_a_jest_from_before_circus_reports_each_test(pin, tmp_path, verify_once):
    need("node", "npm")
    tests = """
        describe("s", () => {
          test("exits", () => { if (clamp(9, 0, 5) > 5) process.kill(process.pid, "SIGKILL"); });
          test.skip("skipped", () => {});
          test("ignored", () => expect(1).toBe(2));
          test("last", () => {});
        });
    """
    task = {
        "task.toml": f"""
            title = "Clamp"
            runner = "jest"
            environment.packages = ["{pin}"]
            ignore = {{ "*::ignored" = "why", "left.test.js" = "why" }}
        """,
        "statement.md": "`clamp` ignores its upper bound.",
        "start/package.json": '{"jest": {"testEnvironment": "node"}}',
        "start/calc.js": BUGGY,
        "reference/calc.js": FIXED,
        "reference/new.js": "",
        "hidden/a.test.js": f'const {{ clamp }} = require("./calc");\n{HIGH}{tests}',
        "hidden/b.test.js": 'require("./new"); test("loaded", () => {});',
        "hidden/left.test.js": "throw new Error('never loaded');",
    }
    row = verify_once(write(tmp_path / "task", task))
    assert matrix(row) == {
        "high": "fail pass pass",
        "s::exits": "error pass pass",
        "s::skipped": "skip skip skip",
        "s::last": "pass pass pass",
        "loaded": "error pass pass",
    }, row.runs
    assert (row.verdict, codes(row)) == ("valid", {"test-skipped"})
    assert [test.cause for test in row.tests if test.id == "a.test.js::high"] == ["assertion"]


@pytest.mark.slow
def test_vitest_runs_tests_that_need_a_dom(tmp_path, verify_once):
    need("node", "npm")
    files = {
        "task.toml": """
            title = "Name the page"
            runner = "vitest"
            environment.packages = ["happy-dom@18.0.1"]
        """,
        "statement.md": "The page has no title.",
        "start/vitest.config.mjs": 'export default { test: { environment: "happy-dom" } };',
        "start/page.mjs": "",
        "reference/page.mjs": 'document.title = "Home";',
        "hidden/page.test.mjs": """
            import { expect, test } from "vitest";
            import "./page.mjs";
            test("title", () => expect(document.title).toBe("Home"));
        """,
    }
    write(tmp_path / "task", files)
    assert verify_once(tmp_path / "task").fail_to_pass == ["page.test.mjs::title"]
