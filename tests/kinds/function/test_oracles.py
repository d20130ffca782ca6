"""Comparing a result with the solution's, as EvalPlus does."""

from collections import Counter
from fractions import Fraction
from math import inf, nan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canonset.guest import tagged
from canonset.kinds.function import oracles

KEYS = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 2)
    | st.sampled_from([1.0, 0.5, -0.0, inf, 1j, "a", b"a"]),
    lambda inner: st.tuples(inner) | st.frozensets(inner, max_size=2),
    max_leaves=3,
)
VALUES = st.recursive(
    KEYS,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(KEYS, inner, max_size=2)
        | st.sets(KEYS, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(VALUES, VALUES)
def test_values_leave_the_sandbox_as_equal_as_they_were(one, other):
    back = tagged.loads(tagged.dumps(one))
    assert (back, type(back)) == (one, type(one))
    assert (tagged.fingerprint(one) == tagged.fingerprint(other)) == (one == other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([1, 0], [True, -0.0]),
        ({"a": 1, "b": 2}, Counter("bba")),
        (Fraction(1, 2), 0.5),
        ([10**5000], [100**2500]),
    ],
    ids=["numbers", "order", "fraction", "long"],
)
def test_equal_values_of_other_types_stay_equal(one, other):
    assert tagged.fingerprint(one) == tagged.fingerprint(other)
    assert tagged.loads(tagged.dumps(one)) == tagged.loads(tagged.dumps(other))


@pytest.mark.parametrize(
    ("compare", "arguments", "actual", "expected", "atol", "is_right"),
    [
        ("equal", [], 1, True, 0, True),
        ("equal", [], (1,), [1], 1e-6, False),
        ("equal", [], [[1.00001]], [[1.0]], 1e-4, True),
        ("equal", [], 1e9 + 1, 1e9, 1e-6, True),
        ("equal", [], 1, 1.0000001, 1e-6, False),
        ("equal", [], [1.0], [1.0, 1.0], 1e-6, False),
        ("equal", [], 1.0, inf, 1e-6, False),
        ("equal", [], nan, 1.0, 1e-6, False),
        ("root", [[-4, 0, 1]], -2.0, 2.0, 1e-4, True),
        ("root", [[-4, 0, 1]], 1.0, 1.0, 1e-4, False),
        ("root", [[-4, 0, 1]], None, 2.0, 1e-4, False),
        ("pyramid-area", [6, 4], 96, 84, 0, True),
        ("pyramid-area", [6, 4], 95, 84, 0, False),
        ("padded-distance", [12, 3], 2, 2, 0, True),
        ("padded-distance", [19, 3], 7, 2, 0, True),
        ("or-zero", [], 0, 1, 0, True),
    ],
)
def test_a_result_is_judged_by_its_problems_rule(
    compare, arguments, actual, expected, atol, is_right
):
    assert oracles.agrees(compare, arguments, actual, expected, atol) is is_right
