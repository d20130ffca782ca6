"""Adding a test to an entry of a bank."""

import json
import random

import pytest
from support import problem

from canonset.formats.bank_edits import with_example
from canonset.formats.json_edits import appended, replaced
from canonset.kinds.harness import Example, UnwritableError

LAYOUTS = [{}, {"separators": (",", ":")}, {"indent": 2}, {"indent": "\t"}]


def value(draw, depth=2):
    if depth and draw.random() < 0.6:
        items = [value(draw, depth - 1) for _ in range(draw.randrange(3))]
        return draw.choice([items, {f'k"{n}': item for n, item in enumerate(items)}])
    return draw.choice([None, True, -1.5, 10**30, "", '"],\\', "é\n", "}"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_changes_only_its_own_place(layout):
    draw = random.Random(0)
    for _ in range(200):
        old, new = [value(draw) for _ in range(draw.randrange(3))], value(draw)
        row = {"a": value(draw), "b": {"list": old, "a": value(draw)}, "c": value(draw)}
        text = json.dumps(row, ensure_ascii=draw.random() < 0.5, **layout)
        longer = appended(text, ["b", "list"], new)
        assert json.loads(longer) == row | {"b": row["b"] | {"list": [*old, new]}}
        added = len(longer) - len(text)
        assert any(longer[:at] + longer[at + added :] == text for at in range(len(text)))
        assert json.loads(appended(text, ["b"], new, "k")) == row | {"b": row["b"] | {"k": new}}
        assert json.loads(replaced(text, ["a"], new)) == row | {"a": new}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_new_case_is_laid_out_like_the_others(layout, line_end):
    row = problem(0)
    more = row | {"testCases": [*row["testCases"], {"input": [[1], "a"], "expected": {"1": [2]}}]}
    old, new = (json.dumps(one, **layout).replace("\n", line_end) for one in (row, more))
    assert with_example(old, Example("f([1], 'a')", "{1: (2,)}")) == new


@pytest.mark.parametrize(
    "example",
    [
        Example("f((1, 2))", "3"),
        Example("f({1: 2})", "3"),
        Example("f(1e999)", "3"),
        Example("f('\\ud800')", "3"),
        Example("f(1)", "{1, 2}"),
        Example("f(1)", "b''"),
        Example("f(1)", "{None: 1}"),
        Example("f(1)", "nan"),
        Example("f(x=1)", "3"),
        Example("f(1)", "ValueError", raises=True),
    ],
)
def test_what_json_would_change_is_not_written(example):
    with pytest.raises(UnwritableError):
        with_example(json.dumps(problem(0)), example)


@pytest.mark.parametrize(
    ("test", "expected", "written"),
    [
        ("assert f(1) == 2", "(1, 'a')", "assert f(5) == (1, 'a')"),
        ("assert set(f(1)) == {2}", "[2, 1]", "assert set(f(5)) == set([2, 1])"),
        ("assert not f(1)", "'yes'", "assert f(5)"),
        ("assert f(1)", "None", "assert not f(5)"),
        ("assert math.isclose(f(1), 2)", "0.1", "assert abs(f(5) - 0.1) < 1e-06"),
        (
            "assert f(1) == [2]",
            "[0.1]",
            "assert len(f(5)) == 1 and all(abs(a - b) < 1e-06 for a, b in zip(f(5), [0.1]))",
        ),
        ("assert f(1) == {}", "{'a': 0.1}", None),
        ("assert is_a_root(f(1))", "2", None),
    ],
)
def test_an_assertion_is_no_stricter_than_the_others(test, expected, written):
    entry, example = json.dumps({"test_list": [test]}), Example("f(5)", expected)
    if written:
        assert json.loads(with_example(entry, example)) == {"test_list": [test, written]}
    else:
        with pytest.raises(UnwritableError):
            with_example(entry, example)


def test_an_assertion_goes_at_the_end_of_check():
    head, tail = "def check(g):\r\n\tfor x in [1]:\r\n\t\tassert g(x) == 2  # é", "\r\n\r\ncheck(f)"
    entry = json.dumps({"canonical_solution": "", "test": head + tail})
    new = json.loads(with_example(entry, Example("f(5)", "6")))["test"]
    assert new == f"{head}\r\n\tassert g(5) == 6{tail}"
