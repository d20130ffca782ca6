"""Tasks whose tests are flaky, or depend on their order or the date."""

import time
from datetime import date
from pathlib import Path

import pytest
from support import FIXED, cli, codes, messages, need, rows, task
from support.audit import about, audit_with, commands

import canonset
from canonset.model.candidate import RunOptions, Trial
from canonset.operations.audit import stability
from canonset.operations.audit.context import AuditOptions

THOROUGH = """
    from calc import clamp

    def test_every_value():
        for x in range(-6, 9):
            assert clamp(x, -3, 2) == sorted([-3, x, 2])[1]
"""


def run_reference(harness, trial):
    return harness.run(harness.reference, trial.options)


@pytest.fixture
def audit(runtimes):
    return lambda path, **options: audit_with(runtimes("auto"), path, **options)[0]


def test_a_sound_task_is_left_alone_and_the_row_says_what_was_tried(here):
    folder = task(here / "t", {"hidden/tests/test_calc.py": THOROUGH})
    [row] = rows(cli("audit", folder, "--json", "--strict", "--repeats", 6).stdout)
    assert (row["findings"], row["notes"], row["survivors"]) == ([], [], [])
    assert row["digest"] == canonset.load_task(folder).digest
    assert row["mutants"]["caught"] == 2
    assert row["stability"] == {
        "repeats": 6,
        "hash_seeds": [1, 2, 3],
        "orders": ["reversed", "shuffled-0", "shuffled-1"],
        "days_ahead": 366,
        "flake_rate": 0.393,
        "untried": 0,
    }
    assert not (here / "samples.jsonl").exists()


def test_the_default_plan_rules_out_a_flake_rate_of_fourteen_percent():
    tried = stability.summary(stability.plan(AuditOptions(), ["hash-seed"]))
    assert (tried.repeats, len(tried.hash_seeds), tried.flake_rate) == (20, 10, 0.139)
    other = stability.summary(stability.plan(AuditOptions(seed=1), ["hash-seed"]))
    assert set(other.hash_seeds) & set(tried.hash_seeds) == {1}


@pytest.mark.parametrize(
    "code",
    ["set(a)", "{'a', 'b'}", "{x for x in a}", "{*a}", "hash(a)", "a.keys() - b", "{'a': 1}"],
)
def test_any_sign_of_a_set_earns_every_hash_seed(runtimes, tmp_path, code):
    harness = canonset.load_task(task(tmp_path, {"start/other.py": code})).harness(runtimes("auto"))
    trials = stability.plan(AuditOptions(), harness.features, harness.may_depend_on_hashes)
    assert len(stability.summary(trials).hash_seeds) == (4 if ":" in code else 10)


def failing(run):
    return {test.rpartition("::")[2] for test, one in run.tests.items() if one.status != "pass"}


UNSTABLE = """
    import datetime, os, pickle, subprocess, sys, time
    import pytest

    SEEN, WRITTEN = [], datetime.date.fromisoformat("{today}")

    def test_unspoiled():
        assert not SEEN

    def test_first():
        SEEN.append(1)

    def test_second():
        assert SEEN

    def test_expires():
        assert (datetime.datetime.now().date() - WRITTEN).days < 100

    def test_clocks_agree(tmp_path):
        code = "import time; print(time.time())"
        child = float(subprocess.check_output([sys.executable, "-c", code]))
        os.utime(tmp_path, (time.time() - 5000,) * 2)
        times = [child, os.stat(".").st_mtime, tmp_path.stat().st_mtime + 5000]
        times += [next(os.scandir(".")).stat().st_ctime, time.mktime(time.localtime())]
        assert all(abs(time.time() - one) < 200 for one in times)
        assert type(pickle.loads(pickle.dumps(datetime.datetime.now()))) is datetime.datetime

    def test_asks_another_clock():
        assert abs(int(subprocess.check_output(["date", "+%s"])) - time.time()) < 200
"""


def test_each_sandbox_reorders_and_shifts(runtime, tmp_path):
    files = {"hidden/tests/test_more.py": UNSTABLE.format(today=date.today())}
    run = run_reference(
        canonset.load_task(task(tmp_path, files)).harness(runtime),
        Trial(order="reversed", days=366),
    )
    assert failing(run) == {
        "test_unspoiled",
        "test_second",
        "test_expires",
        "test_asks_another_clock",
    }


def test_order_and_clock_are_named_with_their_causes(audit, tmp_path):
    files = {"hidden/tests/test_more.py": UNSTABLE.format(today=date.today())}
    row = audit(task(tmp_path, files), repeats=1)
    assert sorted(about(row, "order-dependent")) == ["test_second", "test_unspoiled"]
    causes = {f.message.split()[0].rpartition("::")[2]: f.message for f in row.findings}
    assert "it needs what tests/test_more.py::test_first leaves" in causes["test_second"]
    assert "it passes, but tests/test_more.py::test_first leaves" in causes["test_unspoiled"]
    assert about(row, "clock-dependent") == ["test_expires"]
    assert "flaky" not in codes(row)
    assert ["test_asks_another_clock" in note for note in row.notes] == [True]


def test_a_hash_seed_is_distinguished_from_chance_and_the_command_shows_it(audit, here):
    tests = """
        import os, pytest

        def test_set():
            assert os.environ["PYTHONHASHSEED"] != "3"

        @pytest.mark.parametrize("token", [os.urandom(8).hex()])
        def test_token(token):
            pass
    """
    row = audit(task(Path("my task"), {"hidden/tests/test_more.py": tests}), repeats=6)
    by_seed, by_chance = (found.message for found in row.findings)
    assert "fails with PYTHONHASHSEED 3." in by_seed
    assert "test_token" in by_chance
    assert "Its id changes" in by_chance
    assert commands(row)[0] == ["audit", "my task", "--replay", "reference,seed=3"]
    assert "assert '3' != '3'" in cli(*commands(row)[0], status=1).stdout
    assert "not tried" in row.notes[0]


def test_an_invalid_task_is_explained(audit, tmp_path):
    tests = "X = []\ndef test_needs():\n    assert X\ndef test_gives():\n    X.append(1)\n"
    row = audit(task(tmp_path, {"hidden/tests/test_more.py": tests}), repeats=1)
    assert about(row, "reference-fails") == about(row, "order-dependent") == ["test_needs"]
    assert "in reversed order it passes" in messages(row)


JAVASCRIPT = """
const seen = [];
test("fixed", () => assert.ok(!readFileSync("calc.mjs", "utf8").includes("=> Math.max")));
test("first", () => void seen.push(1));
test("second", () => assert.equal(seen[0], 1));
describe("suite", () => {
  let inner;
  beforeAll(() => void (inner = []));
  test("third", () => void inner.push(1));
  test("fourth", () => assert.equal(inner.length, 1));
});
test("expires", () => assert.ok(new Date() - WRITTEN < 1e10));
test("files", () => assert.ok(Math.abs(statSync(".").mtime - Date.now()) < 2e5));
"""
MODULES = 'import assert from "assert"; import { readFileSync, statSync } from "fs";'
HEADS = {
    "node": MODULES + 'import { before as beforeAll, describe, test } from "node:test";',
    "vitest": MODULES + 'import { beforeAll, describe, test } from "vitest";',
    "jest": 'const assert = require("assert"), { readFileSync, statSync } = require("fs");',
}


@pytest.mark.parametrize("runner", HEADS)
@pytest.mark.slow
def test_javascript_runners_reorder_shift_and_stop(runtimes, tmp_path, runner):
    need("node", "npm")
    tests = HEADS[runner] + JAVASCRIPT.replace("WRITTEN", f"{time.time() * 1000:.0f}")
    files = {"start/package.json": "{}", "hidden/test/calc.test.mjs": None}
    files[f"hidden/test/a.test.{'js' if runner == 'jest' else 'mjs'}"] = tests
    harness = canonset.load_task(task(tmp_path, files, runner=runner)).harness(runtimes("auto"))

    run = run_reference(harness, Trial(order="reversed", days=366))
    assert failing(run) == {"second", "fourth", "expires"}
    stopped = harness.run(harness.start, RunOptions(required=run.tests, fail_fast=True))
    assert [one.status for one in stopped.tests.values()] == ["fail", *["missing"] * 6]


def test_a_runner_says_what_it_cannot_do(audit, tmp_path):
    case = "<testsuite><testcase name='a'>$(grep -q min calc.py || echo '<failure/>')</testcase>"
    toml = 'command = "sh run.sh"\nreports = ["r.xml"]'
    files = {"start/calc.py": "", "reference/calc.py": FIXED}
    files["hidden/run.sh"] = f'echo "{case}</testsuite>" > r.xml'
    row = audit(task(tmp_path, files, toml, runner="junit"), repeats=1)
    assert (row.stability.orders, row.stability.days_ahead) == ([], 0)
    assert sum('the runner "junit" cannot' in note for note in row.notes) == 3
