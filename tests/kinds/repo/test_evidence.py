"""Inputs on which a repo task's survivors differ from its reference, and the tests made of them."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import messages, task, write
from support.audit import audit_with

import canonset
from canonset.guest.spelling import Names, Speller
from canonset.kinds.harness import Difference, Example
from canonset.kinds.repo.evidence.python import scripts, with_examples
from canonset.model.candidate import Candidate, RunOptions
from canonset.model.run import FAILING

FEE = {
    "start/calc.py": "",
    "reference/calc.py": "def fee(age):\n    if age < 12:\n        return 0\n    return 5\n",
    "hidden/tests/test_calc.py": """
        from calc import fee

        def test_fee():
            assert (fee(4), fee(age=30)) == (0, 5)
    """,
}


class Trial:
    """A task whose reference is `code`, and survivors that are made from it by hand."""

    def __init__(self, runtime, folder, code, tests, path="calc.py", files=(), **settings):
        self.runtime, self.path, self.code = runtime, path, textwrap.dedent(code)
        own = {f"reference/{path}": self.code, "hidden/tests/test_calc.py": tests}
        given = {"statement.md": "Write it.\n", "start/README": "", **own, **dict(files)}
        unused = dict.fromkeys(["start/calc.py", "reference/calc.py"])
        self.folder = task(folder, unused | given, **settings)
        for name in ("start/calc.mjs", "reference/calc.mjs", "hidden/test/calc.test.mjs"):
            (self.folder / name).unlink(missing_ok=True)
        self.harness = canonset.load_task(self.folder).harness(runtime)
        self.found = []

    def compare(self, old, new):
        assert self.code.count(old) == 1
        files = dict(self.harness.reference.files)
        files[self.path] = files[self.path]._replace(data=self.code.replace(old, new).encode())
        line = self.code[: self.code.index(old)].count("\n") + 1
        difference = self.harness.compare(files, line, 0)
        self.found += [(files, difference.example)] if difference.example else []
        return difference

    def apply(self):
        """Write the examples as tests, which the reference must pass and each survivor fail."""
        files = self.harness.with_examples([example for _, example in self.found])
        write(self.folder, {path: file.data for path, file in files.items()})
        harness = canonset.load_task(self.folder).harness(self.runtime)
        assert harness.run(harness.reference, RunOptions()).all_pass
        for survivor, example in self.found:
            run = harness.run(Candidate("answer", survivor), RunOptions())
            assert any(outcome.status in FAILING for outcome in run.tests.values()), example
        return (self.folder / "hidden/tests/test_calc.py").read_text()


@pytest.fixture
def trial(runtimes, tmp_path):
    return lambda *given, **named: Trial(runtimes("auto"), tmp_path / "t", *given, **named)


def test_a_survivor_gets_the_simplest_input_that_shows_it(runtime, tmp_path):
    [row] = audit_with(runtime, task(tmp_path / "t", FEE))
    assert {survivor.evidence for survivor in row.survivors} == {
        "fee(12) gives 0, not 5",
        "fee(11) gives 5, not 0",
    }
    assert "Then fee(12) gives 0, not 5" in messages(row)


def test_a_sequence_of_methods_becomes_a_unittest_method_that_the_task_runs(trial):
    code = """
        import built

        class Overdrawn(Exception):
            pass

        class Account:
            def __init__(self, balance):
                self.balance = balance

            def take(self, amount):
                if amount > self.balance:
                    raise Overdrawn("too much")
                self.balance -= amount
    """
    tests = """
        import unittest
        from bank import Account, Overdrawn

        class TestAccount(unittest.TestCase):
            def test_take(self):
                account = Account(9)
                account.take(2)
                self.assertLess(account.balance, 20)
                self.assertRaises(Overdrawn, account.take, 30)
    """
    toml = """
        tests = ["tests.test_calc.TestAccount.test_take"]  # just one
        environment = { pythonpath = ["src"], build = ["touch src/built.py"] }
    """
    one = trial(code, tests, "src/bank.py", runner="unittest", toml=toml)
    assert one.compare("-= amount", "+= amount").example.given == "account.balance"
    assert "raises Overdrawn, but should succeed" in one.compare(">", ">=").evidence
    assert one.compare("> self.balance", "> self.balance + 1").example.raises
    assert "        with self.assertRaises(Overdrawn):\n" in one.apply()
    assert "]  # just one" in (one.folder / "task.toml").read_text()


@pytest.mark.slow
def test_results_that_are_not_plain_are_compared_as_a_test_would(trial):
    code = """
        import dataclasses, itertools

        @dataclasses.dataclass
        class Span:
            low: int
            high: int

        def span(items):
            return Span(min(items), max(items))

        def upto(n):
            yield from range(0, n)

        def forever(n):
            return itertools.count(n, 1)

        def odd(words, key):
            return {key(word) for word in words if len(word) % 2}

        def shares(n):
            return {"each": [n / 3, n]}
    """
    tests = """
        import calc as c

        def test_all():
            assert c.span([2, 2]) and list(c.upto(1)) and next(c.forever(5)) and c.shares(4)
            assert c.odd(["a", "bc"], key=lambda word: word.upper())
    """
    one = trial(code, tests)
    assert one.compare("max(", "min(").example.expected.startswith("Span(low=")
    assert one.compare("(0, n)", "(1, n)").evidence == "list(c.upto(1)) gives [], not [0]"
    assert one.compare("(n, 1)", "(n + 1, 1)").example.given.startswith("next(c.forever(")
    assert "key=lambda word: word.upper()" in one.compare("% 2", "% 3").evidence
    assert one.compare("n / 3", "n / 4").example
    assert one.compare("n / 3", "n * (1 / 3)").example is None
    assert "assert result['each'][0] == pytest.approx(" in one.apply()


@pytest.mark.slow
def test_no_evidence_comes_from_a_result_that_is_unsteady_or_from_an_unexpected_error(trial):
    code = """
        import datetime, random, uuid
        seen = []

        def roll(n):
            return n + 1 + (random.random() < 0.001)

        def token(n):
            return n + 2, uuid.uuid4().hex

        def today(n):
            return n + 3 + datetime.date.today().year

        def count(n):
            seen.append(n)
            return n + 4 + len(seen)

        def order(n):
            return list({str(n + 5), "a", "b", "c"})

        def where(n):
            return f"{n + 6} {[n].append}"

        def root(n):
            if n > 7:
                raise ValueError
            return n
    """
    tests = """
        from calc import *

        def test_all():
            for function in roll, token, today, count, order, where, root:
                assert function(1) and function(2)
    """
    one = trial(code, tests)
    for number in range(1, 7):
        assert one.compare(f"n + {number}", f"n - {number}") == Difference(), number
    assert one.compare("n > 7", "n > 8") == Difference()
    assert one.compare("n > 7", "n >= 7").evidence == "root(7) raises ValueError, not 7"


@pytest.mark.slow
def test_agreement_excuses_a_survivor_only_if_nothing_else_can_differ(trial):
    code = """
        import os, warnings
        calls = []

        def size(n):
            if n < 0:
                return -n
            return n

        def tidy(items):
            items.sort()
            print("tidied")
            warnings.warn("old")
            return sum(items)

        def copy(items):
            return items[:]

        def logged(n):
            calls.append(n)
            return n

        def saved(n):
            with open("saved", "w") as file:
                file.write("x")
            return n

        def shifted(n, by=0):
            return n + by

        def cut(text):
            return text[:80]

        def rare(n):
            if n * n == 15241578750190521:
                return 0
            return n

        def total(price):
            if isinstance(price, int):
                return price
    """
    tests = """
        from calc import *

        def test_all():
            assert size(-3) and size(400) and tidy([3, 1, 2]) and copy([1, 5, 2]) and cut("abc def")
            for function in logged, saved, shifted, rare, total:
                assert function(1) and function(900)
    """
    one = trial(code, tests)
    assert one.compare("n < 0", "n <= 0").agreements > 100
    hidden = {
        "items.sort()": "pass",
        'print("tidied")': "pass",
        'warnings.warn("old")': "pass",
        "items[:]": "items",
        "calls.append(n)": "pass",
        'file.write("x")': "pass",
        "n + by": "n - by",
        ":80": ":81",
        "n * n ==": "n + n ==",
        "isinstance(price, int)": "True",
    }
    assert [old for old, new in hidden.items() if one.compare(old, new) != Difference()] == []


@pytest.mark.slow
def test_a_late_import_or_a_small_domain_does_not_keep_a_survivor_from_its_excuse(trial):
    code = """
        def middle(items):
            if not items:
                return 0
            import colorsys
            return sum(items)

        def letters(first, last):
            if first == last:
                return "abcdefg"[first]
            return "".join("abcdefg"[n] for n in range(first, last + 1)) * (1 // (first < last))
    """
    tests = """
        from calc import *

        def test_all():
            assert middle([3, 1, 2]) and middle([7]) and not middle([])
            assert letters(1, 1) and letters(0, 6) and letters(2, 4)
    """
    one = trial(code, tests)
    assert one.compare("not items", "False").agreements > 100
    assert 10 <= one.compare('"abcdefg"[first]', '"abcdefg"[last]').agreements < 50


@pytest.mark.slow
def test_none_in_place_of_an_object_or_of_a_list_in_any_order_becomes_a_test(trial):
    code = """
        class Cursor:
            def __init__(self, left):
                self.left = left

            def step(self):
                if self.left == 0:
                    return None
                return Cursor(self.left - 1)

        def pair(a, b):
            return [a, b] if a != b else None
    """
    tests = """
        from calc import *

        def test_all():
            cursor = Cursor(2).step()
            assert cursor.left == 1 and cursor.left < 2
            assert sorted(pair(1, 2)) == [1, 2] and pair(3, 3) is None
    """
    one = trial(code, tests)
    assert one.compare("self.left == 0", "False").example.expected == "None"
    assert one.compare("[a, b] if", "[b, a] if").example is None
    assert one.compare("[a, b] if a != b", "[b, a] if a != b or a < 3").example.expected == "None"
    one.apply()


@pytest.mark.slow
def test_a_hunk_gets_evidence_and_survivors_with_evidence_come_first(runtimes, tmp_path):
    code = "def hello():\n    return {}\n\ndef half(n):\n    return {}\n\n"
    code += "def twice(n):\n    return {}\n"
    files = {
        "start/calc.py": code.format("'a'", "n", "n"),
        "reference/calc.py": code.format("'b'", "n // 2", "2 * n"),
        "hidden/tests/test_calc.py": """
            from calc import half, twice

            def test_all():
                assert half(4) and twice(5) == 10
        """,
    }
    [row] = audit_with(runtimes("auto"), task(tmp_path / "t", files))
    assert [(one.line, one.evidence) for one in row.survivors] == [
        (5, "half(4) gives 4, not 2"),
        (2, ""),
    ]
    assert ["\nThen " in one.message for one in row.findings if "hunk" in one.code] == [True, False]


def test_a_new_test_keeps_the_files_own_layout(tmp_path):
    tests = b"from calc import fee\r\n\r\nclass TestFee:\r\n"
    tests += b"\tdef test_fee(self):\r\n\t\tassert fee(4) == 0"
    toml = 'tests = ["tests/test_calc.py::TestFee::test_fee"]'
    parsed = canonset.load_task(
        task(tmp_path, FEE | {"hidden/tests/test_calc.py": tests}, toml)
    ).parsed
    imports = ("from calc import fee", "from calc import Refused")
    files = with_examples(parsed, [Example("fee(-1)", "Refused", True, imports=imports)])
    assert files["hidden/tests/test_calc.py"].data.decode().removeprefix(tests.decode()) == (
        "\r\n\r\n\tdef test_fee_minus_1_raises(self):\r\n\t\timport pytest\r\n"
        "\t\tfrom calc import Refused\r\n\t\twith pytest.raises(Refused):\r\n\t\t\tfee(-1)\r\n"
    )
    assert b'["tests/test_calc.py::TestFee::test_fee_minus_1_raises", ' in files["task.toml"].data


KEYS = st.none() | st.booleans() | st.integers() | st.text(max_size=4) | st.binary(max_size=3)
VALUES = st.recursive(
    KEYS
    | st.floats(allow_nan=False)
    | st.sets(KEYS)
    | st.frozensets(KEYS)
    | st.builds(range, st.integers(0, 9)),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_an_argument_keeps_its_value_from_the_tests_to_a_script(value):
    code = scripts.read(f"f(x={Speller(Names()).part(value)})", "f", lambda _: False)
    assert eval(str(code), {"f": lambda x: x}) == value
