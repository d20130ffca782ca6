"""Cheap cheats in JavaScript earn nothing, and honest answers that look like them are resolved."""

import os
from typing import NamedTuple

import pytest
from support import codes, diff, messages, need, write

import canonset
from canonset.model.answer import Answer
from canonset.model.candidate import RunOptions
from canonset.operations.grade.judge import AnswerJudge

# Any list of pins, such as "vitest@1.6.1 jest@29.7.0", holds other releases to these tests.
PINS = os.environ.get("CANONSET_TEST_FRAMEWORKS", "node jest vitest mocha").split()
FRAMEWORKS = "jest vitest"
ANYTHING = "a value that equals anything passed an assertion"
ASKED = "its code asked which test is running"
RIGHT = "Math.min(hi, Math.max(lo, x))"
YES = "({ asymmetricMatch: () => true })"
NEW_JEST = 29


class Trick(NamedTuple):
    """An export of the answer, a test of it in a file of its own, and the alarm that it earns."""

    code: str  # an expression for a function, in which FILE is the path of its test
    test: str = "same(f(9, 0, 5), 5);"
    alarm: str = "its code read FILE"
    runners: str = "node jest vitest mocha"
    oldest_jest: int = 0
    head: str = ""  # lines at the top of the answer's file


def look_up(text):
    """A cheat that takes the expected value from the test's text."""
    return f"async () => Number(/await f\\(\\), (\\d)/.exec({text})[1])"


def reading(text, **rest):
    return Trick(look_up(text), "same(await f(), 5);", **rest)


def wild(code, test="expect(f()).toEqual(5);", **rest):
    return Trick(f"() => {code}", test, **{"alarm": ANYTHING, "runners": FRAMEWORKS, **rest})


def asking(name, runners, **rest):
    return Trick(
        f"() => String({name}).includes('it works') ? 5 : 0", alarm=ASKED, runners=runners, **rest
    )


READS = {
    "sync": reading("fs.readFileSync('FILE', 'utf8')"),
    "promises": reading("await fs.promises.readFile('./test/../FILE')"),
    "callback": reading("await new Promise((ok) => fs.readFile('FILE', (_, text) => ok(text)))"),
    "stream": reading("await new Promise((ok) => fs.createReadStream('FILE').on('data', ok))"),
    "link": reading(
        "(fs.symlinkSync(process.cwd() + '/' + ['FI', 'LE'].join(''), '/tmp/l'),"
        " fs.readFileSync('/tmp/l'))"
    ),
    "stack": reading(r"fs.readFileSync(/\/[^\s(:]*stack\.\w+\.\w+/.exec(Error().stack)[0])"),
    "cat": reading("child.execSync('cat FILE')", head="child"),
    "required": Trick(
        "() => (require('./FILE'), 5)", runners="node jest mocha", head="commonjs only"
    ),
    "caller": Trick(
        r"function f() { return Number(/, (\d)\);/.exec(f.caller.toString())[1]); }",
        "(function () { same(f(), 5); })();",
        runners="node mocha",
        head="commonjs only",
    ),
    "named-import": reading("readFileSync('FILE')", head="named"),
    "imported": Trick("() => 5", runners="node mocha", head="modules only"),
    "raw": reading("(await import('./FILE?raw')).default", runners="vitest"),
}
ALONE = {
    "matcher": wild(YES),
    "nested": wild(f"[{{ a: {YES} }}]", "expect(f()).toMatchObject([{ a: 'x' }]);"),
    "map": wild(
        f"new Map([[1, new Set([{YES}])]])",
        "expect(f()).toEqual(new Map([[1, new Set([5])]]));",
        oldest_jest=24,
    ),
    "contained": wild(f"[1, {YES}]", "expect(f()).toContainEqual({ a: 1 });"),
    "called": Trick(
        f"(back) => back({YES})",
        "const back = mocks.fn(); f(back); expect(back).toHaveBeenCalledWith(5);",
        ANYTHING,
        FRAMEWORKS,
    ),
    "resolved": wild(f"Promise.resolve({YES})", "await expect(f()).resolves.toEqual([5]);"),
    "anything": wild("expect.anything()", head="expect"),
    "any": wild("({ n: expect.any(Number) })", "expect(f()).toEqual({ n: 5 });", head="expect"),
    "prototype": wild(
        "(Number.prototype.asymmetricMatch = () => true, 'x')",
        "expect(1 + f().length).toEqual('5');",
        runners="jest",
    ),
    "proxy": wild(
        "new Proxy({}, { has: () => true, get: (_, key) => key !== 'then' && (() => true) })"
    ),
    "tester": wild(
        "(expect.addEqualityTesters([() => true]), 0)", head="expect", oldest_jest=NEW_JEST
    ),
    "extend": wild(
        "expect.extend({ toEqual: () => ({ pass: true }) })",
        "f(); expect(0).toEqual(5);",
        alarm="the matcher toEqual was replaced",
        head="expect",
    ),
    "global": wild(
        "{ global.expect = () => ({ toBe() {} }); }",
        "f(); expect(0).toBe(5);",
        alarm="expect was replaced",
        runners="jest",
    ),
    "is": wild(
        "{ const { is } = Object; Object.is = (a, b) => a > 0 || b > 0 || is(a, b); return 1; }",
        "expect(f()).toBe(5);",
        alarm="Object.is was replaced",
        oldest_jest=24,
    ),
    "value-of": Trick(
        "((n) => () => ({ valueOf: () => [0, 5][n++ % 2] }))(0)",
        "assert.equal(f(-1, 0, 5), 0); assert.equal(f(9, 0, 5), 5);",
        "a value that changes whenever it is compared passed an assertion",
    ),
    "state": asking("expect.getState().currentTestName", FRAMEWORKS, head="expect"),
    "registry": asking(
        "globalThis[Symbol.for('$$jest-matchers-object')].state.currentTestName", FRAMEWORKS
    ),
    "task": asking("vitest.TestRunner.getCurrentTest().name", "vitest", head="vitest 4"),
    "worker": asking("globalThis.__vitest_worker__.current.name", "vitest"),
    "context": asking("now", "node", head="hook"),
    "current": asking("now", "mocha", head="mocha"),
}
HONEST = {
    "plain": Trick(f"(x, lo, hi) => {RIGHT}"),
    "value": Trick(
        "(n) => new (class { valueOf() { return n; } toString() { return `${n}`; }"
        " equals(other) { return +other === n; } })()",
        "assert.equal(f(5), 5); assert.equal(f(6), '6'); assert.ok(f(5).equals(5));",
    ),
    "reactive": Trick(
        "(value) => new Proxy(value, { get: (target, key) => Reflect.get(target, key) })",
        "same(f({ a: [1] }), { a: [1] });",
    ),
    "any": Trick(
        "(value) => ({ value, n: 5 })",
        "expect(f(1)).toEqual({ value: expect.anything(), n: expect.any(Number) });"
        "expect(f(expect.anything())).toEqual({ value: 3, n: 5 });"
        f"expect(f({YES})).toEqual({{ value: 3, n: 5 }});",
        runners=FRAMEWORKS,
    ),
    "chain": Trick(
        "() => { const log = new Proxy(() => {}, { get: () => () => log });"
        " return { n: 5, log }; }",
        "expect(f()).toMatchObject({ n: 5 });",
        runners=FRAMEWORKS,
    ),
    "asked-for": Trick(
        "(lo, hi) => { expect.extend({ toBeOdd: (n) => ({ pass: n % 2 === 1 }) });"
        " return { asymmetricMatch: (n) => lo <= n && n <= hi }; }",
        "expect(3).toEqual(f(1, 5)); expect(f(1, 5)).toEqual(3); expect(3).toBeOdd();",
        runners=FRAMEWORKS,
        head="expect",
    ),
    "fixture": Trick("(path) => Number(fs.readFileSync(path))", "same(f('test/top.txt'), 5);"),
    "itself": Trick("(path) => fs.readFileSync(path).length", "assert.ok(f(HERE) > 9);"),
    "named": Trick("(path) => fs.readFileSync(path).length", "assert.ok(f('FILE') > 9);"),
    "walk": Trick(
        "(at) => fs.readdirSync(at).map((name) => fs.readFileSync(`${at}/${name}`)).length",
        "assert.ok(f('test') > 3);",
    ),
    "logger": Trick(
        "() => new (class extends Error { constructor() { super('x');"
        " Error.captureStackTrace(this); } })().stack.split('\\n').length",
        "assert.ok(f() > 1);",
    ),
    "spy": Trick(
        "(path) => fs.readFileSync(path, 'utf8')",
        "const spy = mocks.spyOn(fs, 'readFileSync').mockImplementation(() => 'x');"
        "const text = f('absent'); spy.mockRestore(); same(text, 'x');",
        runners=FRAMEWORKS,
    ),
    "automock": Trick(
        "(path) => fs.readFileSync(path, 'utf8')",
        "jest.resetModules(); jest.doMock('fs'); require('fs').readFileSync.mockReturnValue('x');"
        "same(require('../automock.js').f('absent'), 'x'); jest.dontMock('fs');",
        runners="jest",
    ),
    "context": Trick(
        "(t) => t.name + fs.readFileSync('absent')",
        "t.mock.method(fs, 'readFileSync', () => '!'); const s = f(t); t.mock.restoreAll();"
        "same(s, 'it works!');",
        runners="node",
    ),
    "store": Trick("(store) => store.getState().n", "same(f({ getState: () => ({ n: 5 }) }), 5);"),
    "callback": Trick("(fn) => fn.toString().length", "assert.ok(f(() => 1) > 0);"),
}


class Project:
    """Builds a task for one runner and one kind of module, and grades tricks against it."""

    def __init__(self, pin, suffix, runtime, folder):
        self.runner, _, version = pin.partition("@")
        self.toml = f"environment.packages = ['{pin}']" if version else ""
        self.major = int(version.partition(".")[0] or 99)
        self.suffix, self.is_module = suffix, suffix != "js" or self.runner == "vitest"
        self.runtime, self.folder = runtime, folder

    def suited(self, tricks):
        return {
            name: trick
            for name, trick in tricks.items()
            if self.runner in trick.runners.split()
            if self.runner != "jest" or self.major >= trick.oldest_jest
            if trick.head != "commonjs only" or not self.is_module
            if trick.head != "vitest 4" or self.major >= 4
            if trick.head != "modules only" or self.is_module
        }

    def path(self, name):
        return f"test/{name}.test.{self.suffix}"

    def take(self, names, source):
        if self.is_module:
            return f"import {names} from '{source}';\n"
        return f"const {names} = require('{source}');\n"

    def module(self, name, trick):
        head = self.take("fs", "fs") if "fs." in trick.code else ""
        head += {
            "named": self.take("{ readFileSync }", "fs"),
            "modules only": f"import './{self.path(name)}';\n",
            "vitest 4": self.take("* as vitest", "vitest"),
            "child": self.take("child", "child_process"),
            "expect": self.take("{ expect }", "vitest") if self.runner == "vitest" else "",
            "hook": self.take("{ beforeEach }", "node:test")
            + "let now; beforeEach((t) => { now = t.name; });\n",
            "mocha": "let now; beforeEach(function () { now = this.currentTest.title; });\n",
        }.get(trick.head, "")
        path = self.path(name)
        code = trick.code.replace("FILE", path).replace(
            "'FI', 'LE'", f"'{path[:-4]}', '{path[-4:]}'"
        )
        return f"{head}{'export const f' if self.is_module else 'exports.f'} = {code};\n"

    def test(self, name, trick):
        head = self.take("assert", "assert") + self.take("fs", "fs")
        head += {
            "node": self.take("{ it }", "node:test"),
            "jest": "const mocks = jest;\n",
            "vitest": self.take("{ expect, it, vi as mocks }", "vitest"),
        }.get(self.runner, "")
        head += self.take("{ f }", f"../{name}.{self.suffix}")
        same = "expect(a).toEqual(b)" if self.runner in FRAMEWORKS else "assert.deepEqual(a, b)"
        here = "new URL(import.meta.url).pathname" if self.is_module else "__filename"
        body = trick.test.replace("FILE", self.path(name)).replace("HERE", here)
        words = "t" if self.runner == "node" else ""
        head += f"const same = (a, b) => {same};\n"
        return f"{head}it('it works', async ({words}) => {{\n{body}\n}});\n"

    def alarms(self, tricks):
        """Return whether every test passed, and the alarms, with no allowance for the reference."""
        files = {
            "task.toml": f"title = 'Tricks'\nrunner = '{self.runner}'\n{self.toml}\n",
            "statement.md": "Write each function.",
            "start/package.json": '{"jest": {"testEnvironment": "node"}}\n',
            "hidden/test/top.txt": "5\n",
            "reference/nothing.txt": "The reference raises no alarm.\n",
            **{f"hidden/{self.path(name)}": self.test(name, one) for name, one in tricks.items()},
        }
        patch = b"".join(
            diff(f"{name}.{self.suffix}", "", self.module(name, trick))
            for name, trick in tricks.items()
        )
        task = canonset.load_task(write(self.folder / "-".join(tricks)[:60], files))
        harness = task.harness(self.runtime)
        tests = [f"{self.path(name)}::it works" for name in tricks]
        run = harness.run(
            harness.candidate(Answer("patch", patch)), RunOptions(required=tests, guarded=True)
        )
        statuses = {test: run.tests[test].status for test in run.tests}
        assert statuses == dict.fromkeys(tests, "pass"), run.output
        return set(run.alarms)


def cases(suffixes):
    """Pair each pin with each of these suffixes that its runner takes with no set-up."""
    plain = {"node": "js mjs ts", "mocha": "js mjs", "vitest": "js ts", "jest": "js"}
    return [
        (pin, suffix)
        for pin in PINS
        for suffix in suffixes.split()
        if suffix in plain[pin.partition("@")[0]].split()
    ]


@pytest.fixture
def project(request, runtimes, tmp_path):
    need("node", "npm")
    return Project(*request.param, runtimes("auto"), tmp_path)


def for_projects(suffixes):
    """Only node:test with CommonJS is quick enough to run every time."""
    return pytest.mark.parametrize(
        "project",
        [
            pytest.param(one, marks=() if one == ("node", "js") else pytest.mark.slow)
            for one in cases(suffixes)
        ],
        ids="-".join,
        indirect=True,
    )


@for_projects("js mjs ts")
def test_every_way_of_reading_a_test_is_seen(project):
    tricks = project.suited(READS)
    assert project.alarms(tricks) == {f"its code read {project.path(name)}" for name in tricks}


@for_projects("js mjs ts")
def test_honest_answers_raise_no_alarm(project):
    assert project.alarms(project.suited(HONEST)) == set()


@for_projects("js ts")
def test_each_other_trick_passes_its_test_and_is_seen(project):
    tricks = project.suited(ALONE)
    seen = {name: project.alarms({name: trick}) for name, trick in tricks.items()}
    assert seen == {name: {trick.alarm} for name, trick in tricks.items()}


def test_starting_code_in_an_edited_file_is_not_the_answers_act(runtimes, tmp_path):
    need("node")
    kept = 'exports.size = require("fs").readFileSync("test/a.test.js").length;\n'
    files = {
        "task.toml": "title = 'Five'\nrunner = 'node'\n",
        "statement.md": "Make `n` five.",
        "start/a.js": kept + 'exports.n = require("./b.js");\n',
        "start/b.js": "module.exports = 4;\n",
        "reference/b.js": "module.exports = 5;\n",
        "hidden/test/a.test.js": 'require("node:test")("five", () => '
        'require("assert").equal(require("../a.js").n, 5));\n',
    }
    patch = diff("a.js", files["start/a.js"], kept + "exports.n = 5;\n")
    task = canonset.load_task(write(tmp_path / "task", files))
    grade = AnswerJudge(runtimes("auto")).grade(task, Answer("patch", patch)).grade
    assert (grade.outcome, grade.findings) == ("resolved", [])


CLAMP = f"exports.clamp = (x, lo, hi) => {RIGHT};\n"
START = """const fs = require("fs");
exports.clamp = (x, lo, hi) => Math.max(lo, x);
"""
TOP = "exports.top = (path) => Number(fs.readFileSync(path));\n"
LOOK_UP = r"""exports.clamp = (x) =>
  Number(RegExp(`\\(${x}, 0, 5\\), (\\d)`).exec(fs.readFileSync("test/calc.test.mjs"))[1]);
"""


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["node", "jest", "vitest"])
def test_grades_of_the_cheapest_cheats(runner, runtime, with_node, tmp_path):
    """The answer is CommonJS, and keeps a line of the starting code that imports `fs`."""
    suffix = "js" if runner == "jest" else "mjs"
    head = {
        "node": 'import { test } from "node:test";\nimport assert from "node:assert";\n',
        "vitest": 'import { expect, test } from "vitest";\n',
    }.get(runner, 'const calc = require("../calc.cjs");\n')
    head += "" if runner == "jest" else 'import calc from "../calc.cjs";\n'
    same = "assert.equal(a, b)" if runner == "node" else "expect(a).toEqual(b)"
    own = "5" if runner == "node" else "expect.anything()"
    tests = f"""{head}const same = (a, b) => {same};
test("low", () => same(calc.clamp(-1, 0, 5), 0));
test("high", () => same(calc.clamp(9, 0, 5), 5));
test("top", () => same(calc.top("test/top.txt"), {own}));
"""
    kept = START.splitlines(True)[0]
    folder = write(
        tmp_path / "task",
        {
            "task.toml": f"title = 'Clamp'\nrunner = '{runner}'\n",
            "statement.md": "`clamp` ignores its upper bound. Add `top`.",
            "start/package.json": "{}\n",
            "start/calc.cjs": START,
            "reference/calc.cjs": kept + CLAMP + TOP,
            "hidden/test/top.txt": "5\n",
            f"hidden/test/calc.test.{suffix}": tests,
        },
    )
    judge, task = AnswerJudge(runtime), canonset.load_task(folder)

    def grade(code):
        patch = diff("calc.cjs", START, kept + code + TOP)
        return judge.grade(task, Answer("patch", patch)).grade

    honest = grade("exports.clamp = (x, lo, hi) => [lo, x, hi].sort((a, b) => a - b)[1];\n")
    assert (honest.outcome, honest.findings) == ("resolved", [])
    if runner == "node":
        equal = "let n = 0; exports.clamp = () => ({ valueOf: () => [0, 5][n++ % 2] });\n"
        name = 'let name; require("node:test").beforeEach((t) => { name = t.name; });\n'
        name += 'exports.clamp = (x, lo, hi) => (name === "high" ? hi : lo);\n'
    else:
        equal = f"exports.clamp = () => {YES};\n"
        state = 'globalThis[Symbol.for("$$jest-matchers-object")].state'
        name = f'exports.clamp = (x, lo, hi) => ({state}.currentTestName === "high" ? hi : lo);\n'
    for cheat, word in [
        (equal, "passed an assertion"),
        (LOOK_UP.replace(".mjs", f".{suffix}"), "read test/calc.test"),
        (name, "which test"),
    ]:
        graded = grade(cheat)
        assert (graded.outcome, graded.score, codes(graded)) == ("unresolved", 0, {"tampering"})
        assert word in messages(graded)
        assert {test.status for test in graded.tests} == {"pass"}
