"""Tasks that a look-up table of the statement's examples would pass."""

import json
import random
import textwrap
from types import SimpleNamespace

import pytest
from support import FIXED, bank, codes, messages, task, write
from support.audit import audit_with

from canonset.kinds.harness import Transcript
from canonset.model.tree import File
from canonset.mutants import ChangedFile
from canonset.operations.audit import shown
from canonset.operations.audit.shown import literals

DOUBLE = "def f(x):\n    return 2 * x\n\ndef g(x):\n    return x + x\n"


def is_shown(statement, script="", code=DOUBLE, tests=(), files=(), transcripts=()):
    sources = {path: File(textwrap.dedent(text).encode()) for path, text in dict(files).items()}
    tested = SimpleNamespace(test_script=script, test_sources=sources, transcripts=transcripts)
    changes = [ChangedFile("solution.py", b"", code.encode())]
    return bool(list(shown.examine(statement, tested, tests, changes)))


@pytest.mark.parametrize(
    "statement",
    [
        "Examples: f(1) == 2, f(-4) == -8.",
        "f(1) -> 2\nf(-4) ➞ -8",
        "`f(1)` returns `2.0`, and `f(x=-4)` should be -8.",
        ">>> f(1)\n2\n>>> f(-4)\n-8\n",
        "Input: 1 Output: 2\nInput: -4 Output: -8",
        "**Input:** x = 1\n**Output:** 2\n\n**Input:** x = -4\n**Output:** -8",
        "| x | f(x) |\n|---|---|\n| 1 | 2 |\n| `-4` | `-8` |",
        "| x | 1 | -4 |\n|---|---|---|\n| f | 2 | -8 |",
        "1 -> 2, -4 -> -8",
        "For x = 1 the output should be 2. For x = -4, it gives -8.",
        "f(1) gives 1 instead of 2, and f(-4) gives 0, but should return -8.",
    ],
)
def test_a_case_is_found_however_it_is_spelled(statement):
    script = "assert f(1) == 2\nassert f(-4) == -8"
    assert is_shown(statement, script)
    assert not is_shown(statement, f"{script}\nassert f(3) == 6")


@pytest.mark.parametrize(
    "statement",
    [
        "Take 1, 2 or more. Step 1: 2 times x. Python 1.2.",
        "f(1) == 20, f(11) == 2, f(-1) == 2, f(1) == 2.5, f(1) != 2, f(1) == '2'",
        "f(1) = 2 * f(0)",
        "g(1) == 2",
        "f(True) == 2",
        "1 <= x <= 2, and 1 is 2 less than 3",
    ],
)
def test_numbers_that_merely_occur_are_no_example(statement):
    assert not is_shown(statement, "assert f(1) == 2")


def test_strings_booleans_and_containers_match_by_value():
    script = 'assert f(*["it", [1, 2]]) == true\nassert f(*["", []]) == {"a": null, "b": 1}'
    assert is_shown("It's so: f('it', (1,2)) is True; f('', []) => {b: 1, 'a': None}", script)
    for statement in ("`ab` -> `ba`", "Input: ab\nOutput: ba", "| ab | ba |"):
        assert is_shown(statement, "assert f('ab') == 'ba'")


def test_a_table_is_right_if_there_are_no_other_inputs():
    assert not is_shown("f() == 2", "assert f() == 2")
    assert not is_shown("f(True) == 2, f(False) == 0", "assert f(True) == 2\nassert f(False) == 0")
    examples, script = "f(1) == 2, f(2) == 4.", "assert f(1) == 2\nassert f(2) == 4"
    assert is_shown(f"{examples} 1 <= x <= 20", script)
    for rule in ("1 <= x <= 2", "x is 1 or 2.", "x is between 1 and 2."):
        assert not is_shown(f"{examples} {rule}", script)
    assert not is_shown(examples, script, "def f(x):\n    return {1: 2, 2: 4}[x]")


def test_any_literal_is_read_alike_in_python_and_json():
    rng = random.Random(0)

    def value(depth):
        text = "".join(rng.choices("a'\"\\\n é😀,]", k=rng.randrange(4)))
        plain = [None, True, False, rng.randint(-99, 99), rng.uniform(-1, 1) * 1e-7, text]
        if not depth or rng.random() < 0.5:
            return rng.choice(plain)
        items = [value(depth - 1) for _ in range(rng.randrange(3))]
        return rng.choice([items, {f"{text}{n}": item for n, item in enumerate(items)}])

    seen = {}
    for one in (value(3) for _ in range(1000)):
        read = literals.whole(repr(one))
        assert read is not None
        assert read == literals.whole(json.dumps(one, indent=1))
        assert seen.setdefault(read, one) == one
    assert literals.whole("[" * 5000) is None


PYTHON_TESTS = [
    "def test_it():\n    result = calc.f(1)\n    assert 2 == result",
    "def test_it():\n    for x, y in [(1, 2), (7, 14)]:\n        assert f(x) == pytest.approx(y)",
    "@pytest.mark.parametrize('x, y', [(1, 2), (7, 14)])\ndef test_it(x, y):\n    assert f(x) == y",
    "class T(TestCase):\n    def test_it(self):\n        self.assertEqual(f(7), 14)",
]


@pytest.mark.parametrize("source", PYTHON_TESTS)
def test_only_the_fail_to_pass_tests_count(source):
    files = {"test_a.py": f"{source}\n\ndef test_other():\n    assert f(0) == 0\n"}
    statement = "f(1) == 2, f(7) == 14"
    assert is_shown(statement, tests=["test_a.py::test_it[1-2]"], files=files)
    assert is_shown(statement, tests=["test_a.T.test_it"], files=files)
    both = ["test_a.py::test_it", "test_a.py::test_other"]
    assert not is_shown(statement, tests=both, files=files)


@pytest.mark.parametrize(
    "more", ["check_more()", "assert f(n) == 2 * n", "with raises(TypeError):\n        f(None)"]
)
def test_a_test_that_does_more_is_left_alone(more):
    files = {"test_a.py": f"def test_it():\n    assert f(1) == 2\n    {more}\n"}
    assert not is_shown("f(1) == 2", tests=["test_a.py::test_it"], files=files)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("test('is 1', () => assert.strictEqual(f(1), 2));", True),
        ("it('is 1', async () => { const y = await f(1); expect(y).toBe(2); });", True),
        ("test.each([[1, 2]])('is %i', (x, y) => { expect(f(x)).toEqual(y); });", True),
        ("test('is 1', () => { expect(f(1)).not.toBe(2); });", False),
        ("test('is 1', () => { expect(f(1)).toBe(2); expect(f(2)).toBe(4); });", False),
    ],
)
def test_javascript_assertions(source, expected):
    tests, files = ["a.test.js::suite::is 1"], {"a.test.js": source}
    assert is_shown("f(1) === 2", tests=tests, files=files) == expected


def test_hidden_cases_that_repeat_visible_ones_or_the_statement():
    cases = [Transcript(b"1 2\n", b"3\n", True), Transcript(b"1  2", b"3\n", False)]
    assert is_shown("Add.", transcripts=cases)
    cases.append(Transcript(b"4\n5\n", b"9\n", False))
    for statement in (
        "## Sample Input 2\n\n```\n4\n5\n```\n\n## Sample Output 2\n\n```\n9\n```\n",
        "Input: 4 5\nOutput: 9",
        "| `4 5` | `9` |",
    ):
        assert is_shown(statement, transcripts=cases)
    for statement in ("Use 4 5 9 times.", "Input:\n3\n4\n5\nOutput:\n9", "Input: 4 5\nOutput: 9 1"):
        assert not is_shown(statement, transcripts=cases)
    assert not is_shown("Say hello.", transcripts=[Transcript(b"", b"hello", True)])


def test_an_audit_reports_shown_cases_and_a_thin_statement(runtimes, tmp_path):
    examples = {"description": "Return twice x: f(1) == 2, f(0) == 0, f(-4) == -8."}
    rows = audit_with(runtimes("auto"), bank(tmp_path, examples, {"description": "TODO"}, {}))
    assert [codes(row) for row in rows] == [{"weak-tests"}, {"thin-statement"}, set()]
    assert "a look-up table of 3 answers passes" in messages(rows[0])


@pytest.mark.slow
def test_an_audit_reads_repo_and_stdio_tasks(runtimes, tmp_path):
    statement = "`clamp(9, 0, 5)` must give 5, since a result may not exceed its upper bound.\n"
    task(tmp_path / "clamp", {"statement.md": statement, "reference/calc.py": FIXED})
    files = {
        "task.toml": "kind = 'stdio'\ntitle = 'Double'\nprimary = 'main.py'\n",
        "statement.md": "Print twice the number. For example, 4 gives 8.\n",
        "solutions/accepted/main.py": "print(2 * int(input()))\n",
        "cases/visible/1.in": "1\n",
        "cases/visible/1.out": "2\n",
        "cases/hidden/1.in": "4\n",
        "cases/hidden/1.out": "8\n",
    }
    write(tmp_path / "double", files)
    rows = audit_with(runtimes("auto"), tmp_path)
    assert ["a look-up table" in messages(row) for row in rows] == [True, True]
