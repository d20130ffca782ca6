"""Tests that need a mocked call, a member or a protocol that nothing states."""

import textwrap

import pytest
from support import NODE_IMPORTS, need, task
from support.audit import audit_with

from canonset import mutants
from canonset.model.tree import File
from canonset.operations.audit.unstated.check import find
from canonset.operations.audit.unstated.given import Given


def suspects(statement, new, test, old="", others=(), ending="py"):
    def tree(files):
        return {path: File(textwrap.dedent(text).encode()) for path, text in files.items()}

    start = tree({f"calc.{ending}": old, **dict(others)})
    reference = start | tree({f"calc.{ending}": new})
    changes = mutants.changes(start, reference, lambda _: False)
    found = find(changes, tree({f"test.{ending}": test}), Given(statement, start), reference)
    return [suspect.name for suspect in found]


def needed(runtimes, folder):
    [row] = audit_with(runtimes("auto"), folder)
    assert not [found for found in row.findings if found.level == "error"]
    told = (found.message for found in row.findings if found.code == "unstated-name")
    return sorted(message.split(", but neither")[0].split(" needs ")[1] for message in told)


STUB = "import subprocess\n\ndef status(words):\n    pass\n"
CALLS = STUB.replace("pass", "return subprocess.call(words)")
PATCH = "mock.patch('subprocess.call')"


@pytest.mark.parametrize(
    "test",
    [
        PATCH,
        "@patch('calc.subprocess.call')\ndef test(): pass",
        "mocker.patch.object(subprocess, 'call')",
        "monkeypatch.setattr(calc.subprocess, 'call', fake)",
        "monkeypatch.setattr('subprocess.call', fake)",
    ],
)
def test_a_mock_of_a_new_call_is_suspected(test):
    assert suspects("Write `status`: call the command and run it.", CALLS, test, STUB) == ["call"]


@pytest.mark.parametrize(
    "test",
    [
        "jest.spyOn(cp, 'execSync')",
        "vi.mock('node:child_process')",
        "t.mock.method(cp, 'execSync')",
        "sinon.stub(cp, 'execSync')",
    ],
)
def test_so_is_one_in_javascript(test):
    new = "import cp from 'child_process';\nexport const status = (w) => cp.execSync(w);"
    assert suspects("Write `status`.", new, test, ending="js")
    assert not suspects("Write `status` with execSync.", new, test, ending="js")


def test_a_mock_is_fair_if_the_call_is_known_or_is_one_of_several():
    for statement in ("Use `subprocess.call`.", "Use call().", "Use call from subprocess."):
        assert not suspects(statement, CALLS, PATCH, STUB)
    assert not suspects("Write it.", CALLS + "x = 1\n", PATCH, CALLS)
    assert not suspects("Write it.", CALLS, PATCH, STUB, {"test_old.py": PATCH})
    assert not suspects("Write it.", CALLS, f"{PATCH}\nmock.patch('subprocess.run')", STUB)
    assert not suspects("Write it.", CALLS, "mock.patch('subprocess.Popen')", STUB)
    assert not suspects("It prints.", "def f():\n    print(1)", "patch('builtins.print')")
    assert suspects("Write it.", CALLS, PATCH, STUB, {"other.py": CALLS}) == ["call"]


def test_neither_prose_nor_the_name_of_the_task_names_a_call():
    assert suspects("Write `status`. Call it in a subprocess.", CALLS, PATCH, STUB) == ["call"]
    new, old = (code.replace("status", "call") for code in (CALLS, STUB))
    assert suspects("Write `call(words)`.", new, PATCH, old) == ["call"]


CART = """
    class Cart:
        def __init__(self):
            self.total = 0

        def pop(self):
            return {"count": 1}

        def __len__(self):
            return 0
"""
USES = "cart = Cart()\nassert cart.total == len(cart) == cart.pop()['count']"


def test_a_word_in_prose_or_in_unrelated_code_states_no_member():
    statement = "Add `Cart`. It keeps the total, and can count what is in it."
    others = {"shop.py": "# The total.\ndef f(rows):\n    total = rows.pop()\n"}
    assert suspects(statement, CART, USES, "", others) == ["total", "pop", "count", "Cart.__len__"]


@pytest.mark.parametrize(
    ("statement", "others"),
    [
        ("Add `Cart`: `total`, `pop()` gives {count: n}, and `len` works.", {}),
        ("A `Cart` has a total and a length. Its pop method gives a dict with the count.", {}),
        ("Add `Cart`, a container:\n\n- total\n- pop\n- count\n", {}),
        ("Add `Cart`: total holds the sum, and pop gives {count}. It has a length.", {}),
        ("Add `Cart`.", {"shop.py": USES}),
    ],
)
def test_a_member_that_is_presented_as_a_name_is_stated(statement, others):
    assert not suspects(statement, CART, USES, "", others)


def test_fields_and_enum_members_are_suspected_but_not_what_a_base_class_asks_for():
    new = """
        Span = namedtuple("Span", "first last")

        @dataclass
        class Box:
            width: int

        class Side(Enum):
            left = 1

        class Job(Thread):
            def run(self): pass
    """
    statement = "Add `Span`, `Box`, `Side`, `Job`. First run what is left of the width, at last."
    test = "assert span.first == Box(width=1) == Side.left == job.run()"
    assert suspects(statement, new, test) == ["first", "width", "left"]


def test_a_run_confirms_each_and_clears_a_safety_net(runtimes, tmp_path):
    files = {
        "statement.md": "Add `Cart` and `status(words)`. Call a command, and keep the total.\n",
        "start/calc.py": "",
        "reference/calc.py": """
            import os, subprocess

            class Cart:
                def __init__(self):
                    self.total = self.index = 0

                def __len__(self):
                    return self.index

            def status(words):
                os.getpid()
                return subprocess.call(words)
        """,
        "hidden/tests/test_calc.py": """
            from unittest import mock
            import calc

            def test_it():
                cart = calc.Cart()
                assert cart.total == len(cart) == [0].index(0)
                with mock.patch("subprocess.call", return_value=4), mock.patch("os.getpid"):
                    assert calc.status(["backup"]) == 4
        """,
    }
    assert needed(runtimes, task(tmp_path, files)) == [
        "`len()` of a `Cart` (`__len__` in calc.py)",
        "a call of `subprocess.call` in calc.py, which it mocks",
        "the name `total` of `Cart` from calc.py",
    ]


@pytest.mark.slow
def test_a_mock_of_a_method_of_a_class(runtimes, tmp_path):
    files = {
        "statement.md": "Add `load(name)`, which returns the text of that file.\n",
        "reference/calc.py": "from pathlib import Path\n\nload = lambda n: Path(n).read_text()\n",
        "hidden/tests/test_calc.py": """
            import calc, pathlib

            def test_it(monkeypatch):
                monkeypatch.setattr(pathlib.Path, "read_text", lambda self: "hi")
                assert calc.load("absent") == "hi"
        """,
    }
    told = ["a call of `Path(n).read_text` in calc.py, which it mocks"]
    assert needed(runtimes, task(tmp_path, files)) == told


@pytest.mark.slow
def test_a_run_confirms_each_in_javascript(runtimes, tmp_path):
    need("node", "npm")
    files = {
        "statement.md": "Add `Box`. Make `clamp(name)` count the bytes of a file, at no cost.\n",
        "reference/calc.mjs": """
            import fs from "node:fs";
            export class Box {
              size = 1;
              *[Symbol.iterator]() { yield this.size; }
            }
            export function clamp(name) {
              const count = fs.statSync(name).blksize;
              return { count };
            }
        """,
        "hidden/test/calc.test.mjs": NODE_IMPORTS
        + textwrap.dedent("""
            import fs from "node:fs";
            import { Box } from "../calc.mjs";
            test("it", (t) => {
              t.mock.method(fs, "statSync", () => ({ blksize: 4 }));
              assert.deepEqual(clamp("absent"), { count: 4 });
              const box = new Box();
              assert.deepEqual([...box], [box.size]);
            });
        """),
    }
    assert needed(runtimes, task(tmp_path, files, runner="node")) == [
        "a call of `fs.statSync` in calc.mjs, which it mocks",
        "iteration over a `Box` (`[Symbol.iterator]` in calc.mjs)",
        "the key `count` from calc.mjs",
        "the name `size` of `Box` from calc.mjs",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("runner", "mocker"), [("jest", "jest"), ("vitest", "vi")])
def test_a_mock_of_a_whole_module(runtimes, tmp_path, runner, mocker):
    need("node", "npm")
    imports = 'const fs = require("fs"), { clamp } = require("../calc.js");'
    head, export = 'const fs = require("fs");', "exports.clamp"
    if runner == "vitest":
        imports = 'import { expect, test, vi } from "vitest";\nimport fs from "fs";\n'
        imports += 'import { clamp } from "../calc.js";'
        head, export = 'import fs from "fs";', "export const clamp"
    files = {
        "statement.md": "Make `clamp(name)` return the text of that file.\n",
        "start/package.json": "{}",
        "reference/calc.mjs": None,
        "hidden/test/calc.test.mjs": None,
        "start/calc.js": f"{export} = () => null;\n",
        "reference/calc.js": f"{head}\n{export} = (name) => fs.readFileSync(name);\n",
        "hidden/test/calc.test.js": f"""{imports}
            {mocker}.mock("fs");
            test("it", () => {{
              fs.readFileSync.mockReturnValue("hi");
              expect(clamp("absent")).toBe("hi");
            }});
        """,
    }
    told = ["a call of `fs.readFileSync` in calc.js, which it mocks"]
    assert needed(runtimes, task(tmp_path, files, runner=runner)) == told
