"""What a training loop relies on in `canonset.Grader`."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUGGY, FIXED, cli, diff, eventually, messages, task, write

import canonset
from canonset.runtime.threads import OnceCache

RIGHT = diff("calc.py", BUGGY, FIXED)


def test_one_grader_serves_many_threads(tmp_path, sandbox):
    loaded = canonset.load_task(task(tmp_path / "t"))
    patches = [RIGHT.decode(), None, diff("calc.py", BUGGY, "x = 1\n"), "prose"] * 3
    with canonset.Grader(sandbox=sandbox) as grader, ThreadPoolExecutor(6) as threads:
        grades = list(threads.map(lambda patch: grader.grade(loaded, patch), patches))
    expected = ["resolved", "unresolved", "unresolved", "patch-error"] * 3
    assert [one.outcome for one in grades] == expected
    assert isinstance(grades[0], canonset.Grade)
    assert os.listdir(tmp_path) == ["t"]


def test_other_answers_pass_one_that_hangs(here):
    loaded = canonset.load_task(task(here / "t", toml="limits.test_seconds = 2"))
    hangs = "import time\ndef clamp(x, lo, hi):\n    time.sleep(99 * (x > hi))\n    return lo\n"
    with canonset.Grader(jobs=2) as grader, ThreadPoolExecutor(1) as thread:
        assert grader.grade(loaded, RIGHT).resolved
        hanging, others = thread.submit(grader.grade, loaded, diff("calc.py", BUGGY, hangs)), []
        while not hanging.done():
            others.append(grader.grade(loaded, RIGHT).outcome)
    assert (hanging.result().outcome, hanging.result().cause) == ("unresolved", "timeout")
    assert len(others) > 1
    assert set(others) == {"resolved"}


FORKS = """
import os, sys, canonset

task, patch = canonset.load_task("t"), open("right.patch").read()
with canonset.Grader(record=sys.argv[2], sandbox=sys.argv[1]) as grader:
    print("before", grader.grade(task, patch).outcome, flush=True)
    if not (child := os.fork()):
        print("child", grader.grade(task, patch).outcome, flush=True)
        sys.exit()  # This closes the child's grader, and must leave the parent's alone.
    assert os.waitpid(child, 0)[1] == 0
    print("parent", grader.grade(task, patch).outcome)
"""


def test_a_grader_works_on_both_sides_of_a_fork(tmp_path, sandbox):
    task(tmp_path / "t")
    write(tmp_path, {"right.patch": RIGHT})
    words = [sys.executable, "-W", "ignore", "-c", FORKS, sandbox, "samples.jsonl"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert (done.stdout, done.stderr) == ("before resolved\nchild resolved\nparent resolved\n", "")


def test_a_verdict_does_not_pass_to_a_task_with_another_id(here):
    files = {
        "task.toml": "kind = 'stdio'\ntitle = 'Echo'\nprimary = 'main.py'\n",
        "statement.md": "Print the line.",
        "solutions/accepted/main.py": "print(input())",
        "cases/hidden/1.in": "a\n",
        "cases/hidden/1.out": "a\n",
    }
    bad, good = (canonset.load_task(write(here / name, files)) for name in ("Bad_Name", "echo"))
    assert bad.digest == good.digest
    with canonset.Grader() as grader:
        grades = [grader.grade_completion(one, "print(input())") for one in (bad, good, bad)]
    assert [one.outcome for one in grades] == ["error", "resolved", "error"]
    assert "bad-slug" in messages(grades[2])


def test_ctrl_c_is_not_remembered_and_does_not_reach_a_waiting_thread():
    cache, is_waiting, results = OnceCache(), threading.Event(), []

    def wait_for_it():
        is_waiting.set()
        results.append(cache.get("key", lambda: "made"))

    def interrupted():
        threading.Thread(target=wait_for_it).start()
        is_waiting.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.get("key", interrupted)
    assert eventually(lambda: results, seconds=10) == ["made"]
    assert cache.get("key", lambda: "made again") == "made"


def test_check_raises_unless_the_record_is_current(here):
    folder = task(here / "tasks/t")
    with pytest.raises(canonset.CanonsetError, match="t: missing: "):
        canonset.check("tasks")
    cli("verify", "tasks")
    assert canonset.check("tasks") is None
    (here / "samples.jsonl").rename("other.jsonl")
    canonset.check("tasks", record="other.jsonl", strict=True)
    (folder / "statement.md").write_text("Something else.")
    with pytest.raises(canonset.CanonsetError, match=r"t: stale: .*Run `canonset verify`"):
        canonset.check("tasks", record="other.jsonl")


def test_misuse_gets_a_clear_error(tmp_path):
    with pytest.raises(canonset.CanonsetError, match="jobs must be a whole number above 0, not -1"):
        canonset.Grader(jobs=-1)
    with canonset.Grader() as grader, pytest.raises(canonset.CanonsetError, match="own text"):
        grader.grade(task(tmp_path / "t"), tmp_path / "answer.patch")
