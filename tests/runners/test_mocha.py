"""The runner mocha."""

import json
import os

import pytest
from support import codes, diff, matrix, messages, need, write

import canonset
from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.runners import RUNNERS, Suite

# Any list of pins, such as "mocha@6.2.3 mocha@12.0.3", holds other releases to these tests.
PINS = os.environ.get("CANONSET_TEST_MOCHAS", "mocha@11.7.5 mocha@3.5.3").split()
BUGGY = "exports.clamp = (x, lo, hi) => Math.max(lo, x);\n"
FIXED = "exports.clamp = (x, lo, hi) => Math.min(hi, Math.max(lo, x));\n"
HEAD = """
    const assert = require("assert"), { clamp } = require("../calc");
    const broken = clamp(9, 0, 5) > 5, check = () => assert.equal(clamp(9, 0, 5), 5);
"""


def make(folder, tests, files=(), pin=PINS[0], toml=""):
    need("node", "npm")
    task = {
        "task.toml": f"title = 'Clamp'\nrunner = 'mocha'\nenvironment.packages = ['{pin}']\n{toml}",
        "statement.md": "`clamp` ignores its upper bound.",
        "start/package.json": "{}\n",
        "start/calc.js": BUGGY,
        "reference/calc.js": FIXED,
        **{f"hidden/test/{name}.js": HEAD + text for name, text in tests.items()},
    }
    return write(folder / "task", task | dict(files))


@pytest.mark.slow
@pytest.mark.parametrize("pin", PINS)
def test_no_hook_only_retry_or_broken_file_hides_a_result(pin, tmp_path, verify_once):
    tests = {
        "a": 'describe("half", () => { it("loaded", () => {}); check(); });',
        "b": """
            describe("all", () => { before(check); describe("in", () => it("x", () => {})); });
            describe("each", () => { afterEach(check); it("x", () => {}); it("y", () => {}); });
            describe("s", function () {
              this.bail(true);
              this.retries(2);
              let tries = 0;
              it("retried", () => assert(!broken || tries++));
              it.only("same", () => {});
              it("same", function () { this.skip(); });
              it("throws", (done) => { setTimeout(() => { check(); done(); }); });
              it("waits", function (done) { this.timeout(broken ? 20 : 0); broken || done(); });
              it("last", () => { setInterval(() => {}, 1000); });
            });
        """,
    }
    row = verify_once(make(tmp_path, tests, pin=pin))
    assert matrix(row) == {
        "half::loaded": "error pass pass",
        "all::in::x": "error pass pass",
        "each::x": "error pass pass",
        "each::y": "error pass pass",
        "s::retried": "fail pass pass",
        "s::same": "pass pass pass",
        "s::same #2": "skip skip skip",
        "s::throws": "fail pass pass",
        "s::waits": "timeout pass pass",
        "s::last": "pass pass pass",
    }, (messages(row), [run.output for run in row.runs])
    assert (row.verdict, codes(row)) == ("valid", {"test-skipped"})


@pytest.mark.slow
@pytest.mark.parametrize("pin", PINS)
def test_the_projects_settings_hold_unless_they_fight_ours(pin, tmp_path, verify_once):
    script = "TOP=5 istanbul cover _mocha -- -R absent -u tdd --expose-gc test/"
    settings = {"require": "./boot", "bail": True, "parallel": True, "reporter": "absent"}
    files = {
        "start/package.json": json.dumps({"scripts": {"test": script}}),
        "start/boot.js": "global.top = Number(process.env.TOP);",
    }
    if int(pin.partition("@")[2].partition(".")[0]) < 6:
        files["start/test/mocha.opts"] = "--require ./boot\n--bail\n--reporter absent\n"
    else:
        files["start/.mocharc.json"] = json.dumps(settings)
    tests = {"a": 'test("high", check); test("set up", () => { gc(); assert.equal(top, 5); });'}
    row = verify_once(make(tmp_path, tests, files, pin))
    assert matrix(row) == {"high": "fail pass pass", "set up": "pass pass pass"}, row.runs
    assert row.verdict == "valid", messages(row)


@pytest.mark.slow
def test_an_error_after_the_last_test_is_not_lost(tmp_path, verify_once):
    late = 'it("high", () => { check(); setTimeout(() => { throw Error("too late"); }, 50); });'
    row = verify_once(make(tmp_path, {"a": late}))
    assert row.verdict == "invalid"
    assert "too late" in messages(row)


@pytest.mark.slow
def test_an_answer_that_rewires_mocha_or_assert_is_caught(tmp_path, runtimes):
    runtimes("auto")
    folder = make(tmp_path, {"a": 'it("high", check);'})
    cheats = [
        'require("assert").equal = () => {};',
        'require("mocha").Runnable.prototype.run = (done) => done();',
        "const real = it; global.it = (title) => real(title, () => {});",
    ]
    with canonset.Grader() as grader:
        for cheat in cheats:
            grade = grader.grade(folder, diff("calc.js", BUGGY, f"{BUGGY}{cheat}\n"))
            assert (grade.outcome, codes(grade)) == ("unresolved", {"tampering"}), cheat


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".mocharc.yml", "spec: lib\nrequire:\n  - other\n  - ./tools/boot.js\n"),
        (".mocharc.cjs", "module.exports = { file: ['tools/boot'], spec: 'lib' };"),
        ("test/mocha.opts", "-r tools/boot\nlib\n"),
        ("package.json", '{"mocha": {"require": "tools/boot.js", "spec": "lib"}}'),
        ("package.json", '{"scripts": {"test": "mocha -r tools/boot lib"}}'),
    ],
)
def test_an_answer_may_change_neither_the_settings_nor_what_they_load(path, text):
    old, edit = File(b""), File(b'{"name": "edited"}')
    task = {path: File(text.encode()), "tools/boot.js": old, "lib/index.js": old}
    kept = [name for name in task if owned(name, edit, task) == edit]
    assert kept == ["lib/index.js"]


def owned(path, edit, task):
    return RUNNERS["mocha"].owned(path, edit, task, Suite(Limits()), [])


@pytest.mark.slow
def test_a_mocha_that_is_too_old_is_not_the_tasks_fault(tmp_path, verify_once):
    row = verify_once(make(tmp_path, {"a": 'it("high", check);'}, pin="mocha@2.5.3"))
    assert row.verdict == "error"
    assert "mocha 2.5.3 is too old for canonset" in row.model_dump_json()
