"""Small real tasks, and ways to run them."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import canonset
from canonset.operations.verify import rows_of

ROOT = Path(__file__).parents[2]

BUGGY = "def clamp(x, lo, hi):\n    return max(lo, x)\n"
FIXED = "def clamp(x, lo, hi):\n    return min(hi, max(lo, x))\n"
LOW, HIGH = "tests/test_calc.py::test_low", "tests/test_calc.py::test_high"
PYTHON = {
    "statement.md": "`clamp` ignores its upper bound.\n",
    "start/calc.py": BUGGY,
    "reference/calc.py": FIXED,
    "hidden/tests/test_calc.py": """
        from calc import clamp

        def test_low():
            assert clamp(-1, 0, 5) == 0

        def test_high():
            assert clamp(9, 0, 5) == 5
    """,
}
NODE_IMPORTS = """
import assert from "node:assert/strict";
import { after, before, describe, it, test } from "node:test";
import { clamp } from "../calc.mjs";
"""
NODE = {
    "statement.md": "`clamp` ignores its upper bound.\n",
    "start/calc.mjs": "export const clamp = (x, lo, hi) => Math.max(lo, x);\n",
    "reference/calc.mjs": "export const clamp = (x, lo, hi) => Math.min(hi, Math.max(lo, x));\n",
    "hidden/test/calc.test.mjs": NODE_IMPORTS
    + 'test("high", () => assert.equal(clamp(9, 0, 5), 5));\n',
}


def write(folder, files):
    """Write files, dedenting text. A file given as None is left out; a script is executable."""
    for name, content in files.items():
        if content is None:
            continue
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)
    return folder


def task(folder, files=(), toml="", runner="pytest"):
    """Write a small valid task about `clamp`, with these files and settings on top."""
    settings = f"title = 'Clamp'\nrunner = '{runner}'\n{textwrap.dedent(toml)}\n"
    base = PYTHON if runner == "pytest" else NODE
    return write(folder, {"task.toml": settings, **base, **dict(files)})


def problem(number, **changes):
    """A valid function problem that doubles x, with these fields changed."""
    return {
        "id": f"al-{number:03}",
        "title": f"Double {number}",
        "category": "Algorithms",
        "difficulty": "Easy",
        "description": "Return twice x.",
        "starterCode": "def f(x):\n    pass",
        "solution": "def f(x):\n    return 2 * x",
        "testCases": [{"input": [x], "expected": 2 * x} for x in (1, 0, -4)],
    } | changes


def bank(folder, *changes):
    """Write a bank that has one `problem` for each dict of changes."""
    lines = [json.dumps(problem(number, **one)) + "\n" for number, one in enumerate(changes)]
    return write(folder, {"bank.jsonl": "".join(lines).encode()}) / "bank.jsonl"


def limits(cause):
    """Settings that lower only the limit a test means to hit, so a slow machine hits no other."""
    return {
        "timeout": "limits = { test_seconds = 1, run_seconds = 16 }",
        "limit": "limits.memory_mb = 120",
    }.get(cause, "")


def diff(path, old, new):
    """A patch that replaces the whole of a file."""
    before, after = old.splitlines(True), new.splitlines(True)
    source = f"a/{path}" if old else "/dev/null"
    head = f"--- {source}\n+++ b/{path}\n@@ -{int(bool(old))},{len(before)} +1,{len(after)} @@\n"
    lines = [f"-{line}" for line in before] + [f"+{line}" for line in after]
    return (head + "".join(lines)).encode()


def verify_with(runtime, folder):
    """Verify one task and return its row. Skip the test if a toolchain is missing."""
    row = rows_of([canonset.load_task(folder)], runtime)[0]
    if row.verdict == "error" and "is not on PATH" in row.findings[-1].message:
        pytest.skip(row.findings[-1].message)
    return row


def matrix(row):
    """Each test's statuses on start and on the two reference runs, such as "fail pass pass"."""
    return {t.id.partition("::")[2]: " ".join([t.start, *t.reference]) for t in row.tests}


def codes(row):
    return {found.code for found in row.findings}


def messages(row):
    return "\n".join(found.message for found in row.findings)


def command(*words):
    """The command line that runs canonset with these arguments."""
    return [sys.executable, "-m", "canonset", *map(str, words)]


def cli(*words, status=0, **variables):
    """Run canonset and check its exit status. The result's `said` is stdout and stderr."""
    done = subprocess.run(
        command(*words), capture_output=True, encoding="utf-8", env=os.environ | variables
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    done.said = done.stdout + done.stderr
    return done


def rows(text):
    """Parse JSON lines."""
    return [json.loads(line) for line in text.splitlines()]


def need(*programs):
    """Skip the test unless these programs are on PATH."""
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")


def eventually(condition, seconds=60):
    """Wait until `condition()` is true, and return its result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def need_root():
    if os.geteuid():
        pytest.skip("it needs root")


def many(folder, number):
    """Write this many small tasks, of which every third is invalid."""
    for n in range(number):
        task(folder / f"t{n:02}", {"start/calc.py": FIXED if n % 3 == 2 else f"{BUGGY}# {n}\n"})
    return folder


def proofs(record="samples.jsonl"):
    """What each row proves, without what differs from one run to the next."""
    return [(row.id, row.verdict, matrix(row), codes(row)) for row in canonset.read_record(record)]


def proofs_of_many(number):
    """What `proofs` must give for the tasks of `many`."""
    valid = "valid", {"test_low": "pass pass pass", "test_high": "fail pass pass"}, set()
    invalid = "invalid", dict.fromkeys(valid[1], "pass pass pass"), {"no-fail-to-pass"}
    return [(f"t{n:02}", *(invalid if n % 3 == 2 else valid)) for n in range(number)]


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += listing.read_text().split()
    return found + [inner for child in found for inner in descendants(child)]


def processes_with(mark):
    """The ids of this machine's processes that have the mark in their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if mark.encode() in path.read_bytes():
                found.append(path.parent.name)
    return found


def are_gone(pids):
    """Whether all of these processes have ended."""

    def is_gone(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "ZX"
        except OSError:
            return True

    return all(map(is_gone, pids))


class History:
    """A git repository that a test builds commit by commit."""

    def __init__(self, folder):
        need("git")
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q")

    def git(self, *words):
        who = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false")
        variables = os.environ | {"GIT_COMMITTER_DATE": "2025-01-15T12:00:00Z"}
        said = subprocess.check_output(["git", *who, *words], cwd=self.folder, env=variables)
        return said.decode().strip()

    def commit(self, message, files):
        write(self.folder, files)
        for name in (name for name, content in files.items() if content is None):
            (self.folder / name).unlink()
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")
