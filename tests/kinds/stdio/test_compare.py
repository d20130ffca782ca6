"""Comparing a program's output with the expected output."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.kinds.stdio.compare import Comparison

PLAIN, CLOSE = Comparison(), Comparison(tolerance=1e-6)


@pytest.mark.parametrize(
    ("comparison", "actual", "expected", "same"),
    [
        (PLAIN, "a \t\r\nb\n\n \n", "a\nb", True),
        (PLAIN, "", "\n", True),
        (PLAIN, " a", "a", False),
        (PLAIN, "a  b", "a b", False),
        (PLAIN, "a\n\nb", "a\nb", False),
        (PLAIN, "a", "a\nb", False),
        (PLAIN, "A", "a", False),
        (PLAIN, "1.0", "1", False),
        (CLOSE, "x 0.3333333 2", "x 3.333334e-1 2.0", True),
        (CLOSE, "1000000000.5", "1e9", True),
        (CLOSE, "0.00001", "0", False),
        (CLOSE, "1000000006", "1000000007", False),
        (CLOSE, "nan", "1.0", False),
        (CLOSE, "1e999", "2e999", False),
        (CLOSE, "1_0.0", "10.0", False),
        (CLOSE, "1.0 1.0", "1.0", False),
        (Comparison(ignore_spacing=True, ignore_case=True), " YES\n\n1", "yes 1", True),
    ],
)
def test_golden_comparisons(comparison, actual, expected, same):
    assert (not comparison.difference(actual.encode(), expected.encode())) == same


outputs = st.text("ab1.e- \n", max_size=12).map(str.encode)
comparisons = st.builds(Comparison, st.sampled_from([0, 0.1]), st.booleans(), st.booleans())


@given(
    comparisons, outputs, outputs, st.sampled_from([b"\n", b"\r\n", b" \t\n"]), st.integers(0, 3)
)
def test_comparing_is_symmetric_and_blind_to_how_lines_end(comparison, one, other, end, blanks):
    resaved = one.replace(b"\n", end) + end * blanks
    assert comparison.difference(resaved, one) == ""
    differs = bool(comparison.difference(one, other))
    assert differs == bool(comparison.difference(other, resaved))
    assert differs or comparison != PLAIN or one.split() == other.split()


def test_a_difference_of_exactly_the_tolerance_is_allowed():
    assert not Comparison(0.01).difference(b"0.31", b"0.30")
    assert Comparison(0.01).difference(b"0.3101", b"0.30")
