"""Evidence against the survivors of JavaScript and TypeScript tasks, and the tests made from it."""

import json
import random
import subprocess
from pathlib import Path

import pytest
from support import cli, codes, need, rows, verify_with, write
from support.audit import audit_with

import canonset
from canonset.kinds.repo.evidence.javascript.scripts import spelled
from canonset.model.tree import File

FEE = "function fee(age) {\n  if (age < 12) {\n    return 0;\n  }\n  return 5;\n}\n"
NODE = "const test = require('node:test');\nconst assert = require('node:assert');\n"
REQUIRE = "const { fee } = require('../calc');\n"
ASSERTS = "('fee', () => {\n  assert.equal(fee(4), 0);\n  assert.equal(fee(30), 5);\n});\n"
EXPECTS = "('fee', () => {\n  expect(fee(4)).toBe(0);\n  expect(fee(30)).toBe(5);\n});\n"
COMMONJS, MODULE = "module.exports = { fee };\n", "export { fee };\n"
# Each has a runner, an extension, the end of the source, the tests, and a line that must be added.
STYLES = {
    "node": ("node", "js", COMMONJS, f"{NODE}{REQUIRE}test{ASSERTS}", "assert.strictEqual("),
    "node-typescript": (
        "node",
        "ts",
        MODULE,
        "import { it } from 'node:test';\nimport { equal } from 'node:assert';\n"
        "import { fee } from '../calc';\nit" + ASSERTS.replace("assert.", ""),
        "import { strict as assert } from 'node:assert';",
    ),
    "jest": ("jest", "js", COMMONJS, f"{REQUIRE}test{EXPECTS}", "expect(fee(12)).toBe(5);"),
    "vitest": (
        "vitest",
        "ts",
        MODULE,
        f"import {{ expect, it }} from 'vitest';\nimport {{ fee }} from '../calc';\nit{EXPECTS}",
        "expect(fee(12)).toBe(5);",
    ),
    "mocha": (
        "mocha",
        "mjs",
        MODULE,
        "import assert from 'node:assert';\nimport { fee } from '../calc.mjs';\n"
        f"describe('calc', () => {{\n  it{ASSERTS}}});\n",
        "it('fee(12) gives 5', () => {",
    ),
}


def make(source, tests, runner="node", extension="js", start="", toml=""):
    need("node", "npm")
    files = {
        "task.toml": f"title = 'Fee'\nrunner = '{runner}'\n{toml}",
        "statement.md": "Add `fee(age)` to calc: 0 under 12, and 5 from then on.\n",
        "start/package.json": "{}\n",
        f"start/calc.{extension}": start,
        f"reference/calc.{extension}": source,
        f"hidden/test/calc.test.{extension}": tests,
    }
    return write(Path("t"), files)


@pytest.fixture
def runtime(runtimes, here):
    return runtimes("auto")


def evidence(runtime, source, tests, *edits):
    """The evidence against the reference with each of these replacements."""
    [task] = canonset.load_tasks(make(source, f"{NODE}const calc = require('../calc');\n{tests}"))
    harness = task.harness(runtime)
    assert all(old in source for old, _ in edits)
    answers = ({"calc.js": File(source.replace(*edit).encode())} for edit in edits)
    found = [harness.compare({**harness.reference.files, **one}, 0, 0) for one in answers]
    assert not any(one.agreements for one in found)
    examples = [one.example for one in found if one.example]
    write(Path("t"), {path: file.data for path, file in harness.with_examples(examples).items()})
    assert codes(verify_with(runtime, "t")) == set()
    return [one.evidence for one in found]


def test_a_survivor_comes_with_an_input(runtime):
    tests = f"test{ASSERTS}".replace("fee(", "calc.fee(")
    assert evidence(runtime, FEE + COMMONJS, tests, ("<", "<=")) == ["calc.fee(12) gives 0, not 5"]


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_suggested_tests_are_in_the_style_of_the_task_and_leave_no_survivor(style, runtime):
    runner, extension, exports, tests, line = STYLES[style]
    make(FEE + exports, tests, runner, extension, f"function fee(age) {{}}\n{exports}")
    [row] = rows(cli("audit", "t", "--repeats", 0, "--suggest", "--json").stdout)
    assert "fee(12) gives 0, not 5" in [one["evidence"] for one in row["survivors"]]
    assert (row["suggestion"]["tests"], row["suggestion"]["uncaught"]) == (2, {})
    subprocess.run(["git", "apply", "suggested.patch"], check=True)
    assert line in Path(f"t/hidden/test/calc.test.{extension}").read_text()
    assert audit_with(runtime, "t")[0].survivors == []


@pytest.mark.slow
def test_a_task_that_lists_its_tests_gets_the_new_ones_listed(runtime):
    make(FEE + COMMONJS, STYLES["node"][3], toml="tests = ['test/calc.test.js::fee']")
    cli("audit", "t", "--repeats", 0, "--suggest")
    subprocess.run(["git", "apply", "suggested.patch"], check=True)
    assert "test/calc.test.js::fee(12) gives 5" in verify_with(runtime, "t").fail_to_pass


@pytest.mark.slow
def test_promises_errors_loops_and_objects(runtime):
    source = """
        exports.later = async (n) => (n < 12 ? [0] : [5]);
        exports.checked = (n) => { if (n > 20) throw new RangeError("too old"); return 1; };
        exports.unchecked = (n) => { if (n === 7) throw new Error("seven"); return 1; };
        exports.steps = (n) => { while (n === 9) n++; return n; };
        exports.Till = class {
          #sum = 0;
          add(n) { this.#sum += n; }
          get isFull() { return this.#sum >= 15; }
        };
    """
    tests = """
test('all', async () => {
  assert.deepEqual([await calc.later(4), await calc.later(30)], [[0], [5]]);
  assert.equal(calc.checked(4) + calc.unchecked(4) + calc.steps(4), 6);
  assert.throws(() => calc.checked(30), RangeError);
  const till = new calc.Till();
  till.add(30);
  assert.equal(till.isFull, true);
});
"""
    edits = [("< 12", "<= 12"), ("> 20", "> 21"), ("n === 7", "false"), ("n++", ""), (">=", ">")]
    assert evidence(runtime, source, tests, *edits) == [
        "await calc.later(12) gives [0], not [5]",
        "calc.checked(21) gives 1, but should throw RangeError",
        "",
        "calc.steps(9) does not return, not 10",
        "subject.isFull gives false, not true, "
        "after const subject = new calc.Till(); subject.add(15)",
    ]


@pytest.mark.slow
def test_an_unsteady_result_is_no_evidence(runtime):
    source = """
        let calls = 0, seen = false;
        exports.toss = () => (Math.random() < 0.5 ? 10 : 11);
        exports.year = (n) => new Date().getFullYear() + n + 20;
        exports.count = (n) => calls++ + n + 30;
        exports.start = () => (seen = true);
        exports.started = (n) => (seen ? 40 : n);
    """
    tests = """
test('all', () => {
  calc.start();
  assert.ok(calc.toss() && calc.year(1) && calc.count(1) && calc.started(1));
});
"""
    edits = [("10 : 11", "12 : 13"), ("20", "21"), ("30", "31"), ("40", "41")]
    assert evidence(runtime, source, tests, *edits) == ["", "", "", ""]


def test_node_reads_a_spelled_value_back():
    need("node")
    rng = random.Random(0)

    def value(depth):
        text = "".join(rng.choices("a1 '\"\\\n\té\u2028\ud800😀`$", k=rng.randrange(5)))
        simple = [text, rng.randint(-9, 9), rng.random() / 10 ** rng.randrange(9), None, True]
        inner = [value(depth - 1) for _ in range(rng.randrange(3) if depth else 0)]
        return rng.choice([*simple, inner, {f"{text}{n}": one for n, one in enumerate(inner)}])

    values = [value(3) for _ in range(500)]
    for quote in "\"'":
        program = f"console.log(JSON.stringify({spelled(values, quote)}))".encode()
        done = subprocess.run(["node"], input=program, capture_output=True, check=True)
        assert json.loads(done.stdout) == values
