"""The comparator's cases and laws."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from canonset.kinds.function import compare
from canonset.kinds.function.compare import equal


class Agreeable(int):
    __hash__ = int.__hash__

    def __eq__(self, other):
        return True


SAME = [
    (1, 1.0),
    (0.3333333, 1 / 3),
    (0, 9e-7),
    (1e9, 1_000_000_000.5),
    (10**308, 1e308),
    (math.nan, math.nan),
    (math.inf, math.inf),
    ((1, [2]), [1, (2,)]),
    ({1: "a", -2: None}, {"-2": None, "1": "a"}),
    ({1, (2, "a")}, frozenset({(2, "a"), 1.0})),
]
DIFFERENT = [
    (True, 1),
    (False, 0.0),
    ([True], [1]),
    (None, False),
    (0, 2e-6),
    (1_000_000_006, 1_000_000_007),
    (10**400, 1e308),
    (10**400, math.inf),
    (math.inf, -math.inf),
    (math.nan, 0),
    ("1", 1),
    ("ab", ["a", "b"]),
    ([1, 2], [2, 1]),
    ([1], [1, 1]),
    ([], {}),
    ({1, 2}, [1, 2]),
    ({True}, {1}),
    ({"01": 0}, {1: 0}),
    ({True: 0}, {1: 0}),
    ({1: 0, "1": 0}, {"1": 0}),
    ({1: 0, "1": 0}, {"1": 0, "2": 0}),
    (Agreeable(1), 1),
]


@pytest.mark.parametrize(("one", "other"), SAME + DIFFERENT, ids=range(len(SAME + DIFFERENT)))
def test_golden_cases(one, other):
    wanted = any(one is a and other is b for a, b in SAME)
    assert equal(one, other) == equal(other, one) == wanted


def test_a_bank_may_give_integers_the_tolerance_too():
    assert equal([10**400 + 1], [10**400], exact_integers=False)
    assert not equal(1, 2, exact_integers=False)
    assert not equal(True, 1, exact_integers=False)


def test_depth_has_no_limit():
    one, other = [], []
    for _ in range(50_000):
        one, other = [one], [other]
    assert equal(one, other)


numbers = st.integers() | st.floats()
values = st.recursive(
    st.none() | st.booleans() | numbers | st.text(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers(0, 3) | st.sampled_from("ab"), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(values)
def test_a_value_equals_itself_and_its_json(value):
    assert equal(value, value)
    assert equal(value, json.loads(json.dumps(value)))


@given(values, values)
def test_it_is_symmetric_and_recursive(one, other):
    verdict = equal(one, other)
    assert verdict == equal(other, one) == equal([0, {"k": one}], (0, {"k": other}))


@given(st.floats(-1e300, 1e300), st.floats(-3, 3))
def test_floats_follow_isclose(number, parts):
    assume(abs(abs(parts) - 1) > 1e-3)
    other = number + parts * 1e-6 * max(1, abs(number))
    assert equal(number, other) == math.isclose(number, other, rel_tol=1e-6, abs_tol=1e-6)


@given(st.integers(), st.integers(), st.booleans())
def test_integers_are_exact_and_never_booleans(one, other, flag):
    assert equal(one, other) == (one == other)
    assert not equal(one, flag)


def test_the_file_stands_alone():
    imports = [line for line in Path(compare.__file__).read_text().split("\n") if "import " in line]
    assert imports == ["from typing import Any"]
