"""pass@k and the confidence interval."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.operations.grade.scores import pass_at, wilson


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_share_of_all_draws(samples, data):
    k = data.draw(st.integers(1, len(samples)))
    draws = [any(draw) for draw in itertools.combinations(samples, k)]
    assert pass_at(k, len(samples), sum(samples)) == pytest.approx(sum(draws) / len(draws))


def test_the_interval_is_wilsons():
    assert wilson(0.5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
