"""A small verified set, ways to report on it, and a browser."""

import contextlib
import functools
import json
import shutil
import threading
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from canonset.cli.app import app
from canonset.errors import CanonsetError
from canonset.executors.local import LocalExecutor
from canonset.operations.verify import Recording, verify_and_record
from canonset.record import Records
from canonset.sources import Selection
from support import FIXED, bank, need, rows, task, write

# Whatever an agent must not see holds this word, or this number.
SECRET, SECRET_NUMBER = "zanzibar", 7355608
MARKUP = "<img src=x onerror=alert(1)></script><script>alert(2)</script>"

SURVIVOR = {
    "id": "m1",
    "path": "calc.py",
    "line": 2,
    "description": f"min becomes {SECRET}",
    "diff": f"--- a/calc.py\n+++ b/calc.py\n@@ -2 +2 @@\n-old line\n+{SECRET} line\n",
}
AUDIT = {
    "id": "clamp",
    "findings": [{"code": "weak-tests", "level": "warning", "message": SECRET}],
    "mutants": {"caught": 7, "missed": 2},
    "survivors": [
        SURVIVOR,
        SURVIVOR | {"line": 99, "description": "always five", "evidence": f"f() gives {SECRET}"},
    ],
    "suggestion": {"uncaught": {"m1": SECRET}},
}
FAILED = {"outcome": "unresolved", "tests": [{"id": SECRET, "status": "fail", "message": SECRET}]}
GRADES = [
    {"id": "clamp", "model": "big", "outcome": "resolved"},
    {"id": "broken", "model": "big", "outcome": "resolved"},
    {"id": "clamp", "model": "small", "outcome": "resolved"},
    {"id": "clamp", "model": "small", **FAILED},
    {"id": "echo", "model": "small", "outcome": "error", "cause": SECRET},
    {"id": "elsewhere", "model": "big", "outcome": "resolved"},
]

_CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--disable-software-rasterizer",
    "--js-flags=--liftoff-only",  # Optimising Pyodide costs more than these tests gain from it.
]


def copy_of_the_set(folder, runtime, tmp_path_factory):
    """Copy a verified set to `folder`. The set is made once in each process."""
    return shutil.copytree(_the_set(tmp_path_factory.getbasetemp() / "the-set", runtime), folder)


@functools.cache
def _the_set(folder, runtime):
    """One task of each kind and an invalid one, all verified."""
    hidden = f"""
        import pytest
        from calc import clamp

        @pytest.mark.parametrize("word", ["{SECRET}", "{MARKUP}"])
        def test_high(word):
            print("printed:", word, "\\x1b[31m")
            assert clamp(9, 0, 5) == 5, word
    """
    files = {
        "statement.md": f"# Clamp\n\n`clamp` ignores its **upper** bound.\n\n{MARKUP}\n",
        "notes.md": f"The trick is {SECRET}.",
        "reference/calc.py": f"{FIXED}# {SECRET}\n",
        f"reference/{SECRET}.py": "",
        "hidden/tests/test_calc.py": hidden,
    }
    task(folder / "tasks/clamp", files, 'category = "bug-fix"\ndifficulty = "easy"')
    wrong = {"reference/calc.py": f"def clamp(*_):\n    raise ValueError('{SECRET}')\n"}
    task(folder / "tasks/broken", wrong)
    cases = [{"input": [x], "expected": 2 * x} for x in (1, 0, SECRET_NUMBER)]
    solution = f"def f(x):\n    return 2 * x  # {SECRET}"
    bank(folder / "tasks", {"testCases": cases, "solution": solution, "hint": SECRET, SECRET: 1})
    echo = {
        "task.toml": "kind = 'stdio'\ntitle = 'Echo'\nprimary = 'main.py'",
        "statement.md": "Print the line.",
        "solutions/accepted/main.py": f"print(input())  # {SECRET}\n",
        f"solutions/rejected/{SECRET}.py": "print('shown')\n",
        "cases/visible/example.in": "shown\n",
        "cases/visible/example.out": "shown\n",
        f"cases/hidden/{SECRET}.in": f"{SECRET}\n",
        f"cases/hidden/{SECRET}.out": f"{SECRET}\n",
    }
    write(folder / "tasks/echo", echo)
    return verified(folder, runtime)


def verified(folder, runtime, settings=""):
    """Verify the tasks under `folder`, and record them."""
    write(folder, {"canonset.toml": settings})
    with Records() as records:
        selection = Selection([folder / "tasks"])
        list(verify_and_record(selection, records, LocalExecutor(runtime), Recording()))
    return folder


def save(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def run(*words, status=0):
    """Run a command in this process, which is much faster, and return what it prints."""
    result = CliRunner().invoke(app, list(map(str, words)))
    if isinstance(result.exception, CanonsetError):
        assert status in (2, 3), result.exception
        return str(result.exception)
    if not isinstance(result.exception, SystemExit | None):
        raise result.exception
    assert result.exit_code == status, result.output
    return result.output


def report(*words, status=1):
    """Write the set's site. The exit status is 1, since one of its tasks is invalid."""
    return run("report", "tasks", "-o", "site", *words, status=status)


def results():
    """Write AUDIT and GRADES to files, and return the flags that name them."""
    return "--audit", save(Path("a.jsonl"), AUDIT), "--grades", save(Path("g.jsonl"), *GRADES)


def text(name):
    """The text of one page of the site."""
    return Page(Path("site", f"{name}.html")).text


def downloaded():
    """The ids in the data set that the site offers for download."""
    return [row["id"] for row in rows(Path("site/tasks.jsonl").read_text())]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


class Page(HTMLParser):
    """The text of a page, and its tags."""

    def __init__(self, path):
        super().__init__()
        self.tags, self._pieces = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._pieces.append(data)


@contextlib.contextmanager
def chromium():
    need("chromium")
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        path = shutil.which("chromium")
        with driver.chromium.launch(executable_path=path, args=_CHROMIUM_FLAGS) as browser:
            yield browser


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    """Serve a folder on loopback, and yield its address."""
    handler = functools.partial(_Quiet, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
