"""New inputs for a function problem, made from its own cases."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canonset.kinds.variants import FunctionCall, variants


def new_inputs(statement, *given):
    calls = variants([FunctionCall("f", arguments) for arguments in given], "", statement, 0)
    assert len(calls) > 100
    return [ast.literal_eval(call[1:-1] + ",)") for call in calls]


def test_new_inputs_keep_what_the_statement_demands():
    given = ([1, 5, 9], 3), ([2, 4], 2)
    for items, size in new_inputs("Given a sorted list of distinct positive integers", *given):
        assert items == sorted(set(items))
        assert items[0] > 0
        assert size == len(items)
    lists = [arguments[:1] for arguments in given]
    free = [items for (items,) in new_inputs("It may be empty, or hold negative numbers", *lists)]
    assert [] in free
    assert any(items != sorted(items) for items in free)
    assert any(item < 0 for items in free for item in items)


def test_a_record_keeps_its_fields_and_their_types():
    given = ({"name": "ann", "age": 3},), ({"name": "bob", "age": 40},)
    for (person,) in new_inputs("", *given):
        assert (type(person["name"]), type(person["age"])) == (str, int)


def test_zero_is_tried_if_the_solution_draws_a_line_there():
    calls = [FunctionCall("f", (3,)), FunctionCall("f", (20,))]
    assert "f(0)" not in variants(calls, "def f(n): return 60 // n", "", 0)
    assert "f(0)" in variants(calls, "def f(n):\n    if n < 0: raise ValueError", "", 0)


def test_new_inputs_keep_their_types_whatever_the_old_ones_hold():
    given = ({"a": [1.5, float("inf")]}, None), ({"b": [10.0**300]}, ["x", 10**400, True]), ({}, [])
    for mapping, _ in new_inputs("", *given, ({"c": [0.5]}, ["y", 2, False])):
        assert {type(n) for numbers in mapping.values() for n in numbers} <= {float}


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@settings(max_examples=20)
@given(st.lists(st.lists(VALUES, max_size=2).map(tuple), max_size=3))
@pytest.mark.slow
def test_any_arguments_give_calls_that_read_back_and_are_the_same_each_time(given):
    calls = [FunctionCall("f", arguments) for arguments in given]
    made = variants(calls, "x = 1e999 or 'a b'", "a sorted list of distinct squares", 7)
    assert made == variants(calls, "x = 1e999 or 'a b'", "a sorted list of distinct squares", 7)
    for call in made[::50]:
        assert ast.literal_eval(f"[{call[2:-1]}]") is not None
