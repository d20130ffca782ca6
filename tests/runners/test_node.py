"""What node:test's tests become in the matrix."""

import textwrap

import pytest
from support import NODE_IMPORTS, codes, limits, matrix, messages, task

pytestmark = pytest.mark.usefixtures("with_node")

CALC = "hidden/test/calc.test.mjs"
PASSES, FIXED = "pass pass pass", "fail pass pass"
THREE = """
    describe("clamp", () => {
      it("low", async () => assert.equal(await clamp(-1, 0, 5), 0));
      it("high", async () => assert.equal(await clamp(9, 0, 5), 5));
      it("later", () => {});
    });
"""


@pytest.fixture
def run(verify, tmp_path):
    def run(tests, files=(), toml=""):
        files = {CALC: tests and NODE_IMPORTS + textwrap.dedent(tests), **dict(files)}
        return verify(task(tmp_path / "t", files, toml, runner="node"))

    return run


def buggy(body):
    source = f"export const clamp = (x, lo, hi) => {{ if (x > hi) {{ {body} }} return Math.max(lo, x); }};"  # noqa: E501
    return {"start/calc.mjs": source}


@pytest.mark.always_on_docker
def test_ids_are_whole_and_repeats_are_numbered(run):
    row = run("""
        test("same", () => assert.equal(clamp(9, 0, 5), 5));
        test("same", () => {});
        test("same #2", () => {});
        test("quick (5 ms)", () => console.log("not ok 1 - ghost"));
        for (const _ of [1, 2]) describe("a", () => describe("b", () => it("c", () => {})));
        test(function named() {});
    """)
    passing = ["same #2", "same #2 #2", "quick (5 ms)", "a::b::c", "a #2::b::c", "named"]
    assert matrix(row) == {"same": FIXED} | dict.fromkeys(passing, PASSES)
    assert row.fail_to_pass == ["test/calc.test.mjs::same"]
    assert row.tests[0].cause == "assertion"
    assert row.tests[0].message.endswith("9 !== 5")


def test_a_failed_subtest_fails_its_test(run):
    row = run("""
        test("outer", async (t) => {
          await t.test("high", () => assert.equal(clamp(9, 0, 5), 5));
          await t.test("low", () => {});
        });
    """)
    assert matrix(row) == {"outer": FIXED, "outer::high": FIXED, "outer::low": PASSES}


def test_skips_and_todos_prove_nothing(run):
    row = run("""
        test.skip("skip", () => {});
        test("late skip", (t) => t.skip());
        test.todo("todo", () => assert.equal(clamp(9, 0, 5), 5));
    """)
    assert set(matrix(row).values()) == {"skip skip skip"}
    assert codes(row) == {"no-fail-to-pass", "test-skipped"}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("throw new RangeError('no')", "fail", "exception"),
        ("for (;;);", "timeout", "timeout"),
        ("return new Promise(() => setInterval(() => {}, 9))", "timeout", "timeout"),
        ("return new Promise(() => {})", "timeout", "timeout"),
        ("process.exit(0)", "error", "exit"),
        ("process.kill(process.pid, 'SIGKILL')", "error", "exit"),
        ("Buffer.alloc(130 << 20, 1)", "error", "limit"),
    ],
)
def test_a_test_is_charged_with_its_fate_and_later_tests_run(run, body, status, cause):
    later = {"hidden/test/z.test.cjs": "require('node:test')('next file', () => {});"}
    row = run(THREE, buggy(body) | later, limits(cause))
    others = dict.fromkeys(["clamp::low", "clamp::later", "next file"], PASSES)
    assert matrix(row) == {"clamp::high": f"{status} pass pass"} | others
    assert (row.verdict, row.tests[1].cause) == ("valid", cause)


def test_a_hang_in_a_subtest_is_charged_to_its_test_too(run):
    tests = """
        test("outer", async (t) => {
          await t.test("high", () => assert.equal(clamp(9, 0, 5), 5));
          await t.test("low", () => {});
        });
    """
    hung = "timeout pass pass"
    row = run(tests, buggy("for (;;);"), limits("timeout"))
    assert matrix(row) == {"outer": hung, "outer::high": hung, "outer::low": PASSES}


def test_among_concurrent_tests_only_the_culprit_is_charged(run):
    tests = """
        const soon = () => new Promise((resolve) => setTimeout(resolve, 50));
        describe("all", { concurrency: true }, () => {
          it("innocent", async () => { await soon(); await soon(); });
          it("high", async () => { await soon(); assert.equal(clamp(9, 0, 5), 5); });
        });
    """
    row = run(tests, buggy("process.exit(0)"))
    assert matrix(row) == {"all::innocent": PASSES, "all::high": "error pass pass"}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("export const other = 1;", "import"),
        ("export const = ;", "exception"),
        ("export const clamp = 0; process.exit(0);", "exit"),
    ],
)
def test_a_file_that_does_not_load_fails_its_tests(run, source, cause):
    row = run(THREE, {"start/calc.mjs": source})
    assert set(matrix(row).values()) == {"error pass pass"}
    assert (row.verdict, row.tests[0].cause) == ("valid", cause)


def test_a_failing_hook_is_an_error_of_its_tests(run):
    row = run("""
        describe("hooked", () => {
          before(() => assert.equal(clamp(9, 0, 5), 5));
          it("inside", () => {});
        });
        describe("built", () => {
          assert.equal(clamp(9, 0, 5), 5);
          it("never made", () => {});
        });
        test("outside", () => {});
    """)
    errors = dict.fromkeys(["hooked::inside", "built::never made"], "error pass pass")
    assert matrix(row) == errors | {"outside": PASSES}
    assert {test.cause for test in row.tests} == {"assertion", ""}


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("process.exit(0);", "run-incomplete"),
        ("setInterval(() => {}, 99);", "run-incomplete"),
        ("process.exitCode = 3;", "run-incomplete"),
        ("after(() => { throw new Error('late'); });", "reference-fails"),
        ("describe('s', () => { it('t'); after(() => { throw 1; }); });", "reference-fails"),
        ("test('t', () => { setTimeout(() => Promise.reject(7), 50); });", "reference-fails"),
    ],
)
@pytest.mark.slow
def test_the_reference_must_end_in_good_order(run, extra, code):
    row = run(THREE + extra, toml=limits("timeout" if "Interval" in extra else ""))
    assert row.verdict == "invalid"
    assert code in codes(row), messages(row)


def test_a_last_hook_may_exit(run):
    row = run(THREE + "setInterval(() => {}, 99); after(() => process.exit());")
    assert (row.verdict, codes(row)) == ("valid", set())


def test_tests_and_ignore_choose_what_runs(run):
    files = {"hidden/test/broken.test.mjs": "nonsense(", "hidden/spec/a.js": "process.exit(1)"}
    toml = "tests = ['test/calc.test.mjs::clamp']\nignore = { '*::later' = 'slow' }"
    row = run(THREE + "test('unchosen', () => process.exit(1));", files, toml)
    assert (matrix(row), codes(row)) == ({"clamp::low": PASSES, "clamp::high": FIXED}, set())


@pytest.mark.parametrize("package", [None, '{"type": "module"}', '{"type": "commonjs"}'])
def test_typescript_as_people_write_it(run, package):
    files = {
        "start/package.json": package,
        "start/tsconfig.json": """{
            // Comments and trailing commas are allowed here.
            "compilerOptions": { "paths": { "@/*": ["./src/*"] }, },
        }""",
        "start/src/level.ts": "export enum Level { Low, High }\nexport interface Shape {}",
        "start/src/data.json": '{"limit": 5}',
        "start/src/old.cts": "const { Level } = require('./level'); module.exports = Level.High;",
        "start/src/index.ts": "export const level = (n: number) => 0;",
        "reference/src/index.ts": """
            import data from "./data.json";
            import { Level, Shape } from "./level.js";
            export const level = (n: number, _?: Shape) => n > data.limit ? Level.High : Level.Low;
        """,
        "reference/src/new.ts": "export default 1;",
        "hidden/test/level.test.ts": """
            import assert from "node:assert/strict";
            import { test } from "node:test";
            import { Level } from "@/level";
            import { level } from "../src";

            await Promise.resolve();
            test("high", () => assert.equal(level(9), Level.High));
            test("lazy", async () => assert.equal((await import("../src/new")).default, 1));
            test("here", () => assert.equal(__dirname, `${process.cwd()}/test`));
            test("require", () => assert.equal(require("../src/old.cts"), 1));
        """,
    }
    row = run(None, files)
    assert matrix(row) == {"high": FIXED, "lazy": FIXED, "here": PASSES, "require": PASSES}


def test_a_syntax_error_in_typescript_is_reported(run):
    files = {
        "start/a.ts": "export const a: = 1;",
        "reference/a.ts": "export const a = 1;",
        "hidden/a.test.ts": "import test from 'node:test'; import { a } from './a'; test('a', () => a);",  # noqa: E501
    }
    row = run(None, files)
    assert matrix(row) == {"a": "error pass pass"}
    assert row.tests[0].message.startswith('SyntaxError: /testbed/a.ts: Unexpected "="')


def test_typescript_that_is_written_for_commonjs(run):
    files = {
        "start/calc.mjs": None,
        "reference/calc.mjs": None,
        "start/tsconfig.json": '{"extends": "./config/base"}',
        "start/config/base.json": '{"compilerOptions": {"paths": {"@/*": ["../src/*"]}}}',
        "start/src/old.js": "module.exports = { one: () => 1 };",
        "start/src/a.ts": "export const state = {};\nif (require.main === module) process.exit(9);",
        "reference/src/new.ts": "export default 1;",
        "hidden/test/a.test.ts": """
            import assert from "node:assert/strict";
            import { test } from "node:test";
            import { state } from "@/a";
            import { one } from "../src/old";

            test("one instance", () => assert.equal(require("../src/a").state, state));
            test("lazy", async () => assert.equal((await import("../src/new")).default, one()));
        """,
    }
    assert matrix(run(None, files)) == {"one instance": PASSES, "lazy": FIXED}
