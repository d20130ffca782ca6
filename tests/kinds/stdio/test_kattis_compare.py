"""Comparing outputs by the rules of Kattis's default output validator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.kinds.stdio.kattis_compare import KattisComparison

ABSOLUTE, RELATIVE = "float_absolute_tolerance 0.01", "float_relative_tolerance 0.01"
BOTH, SPACES = "float_tolerance 0.01", "space_change_sensitive"
GOLDEN = [
    ("", "\tYES\r\n\v1\f", "yes 1", True),
    ("", "É", "é", False),
    ("", "1.0", "1", False),
    ("", "a b", "a", False),
    ("", "", "\n", True),
    ("", "\ufeffa", "a", False),
    ("", "a\0", "a", True),
    ("case_sensitive", "YES", "yes", False),
    (SPACES, "A b\n", "a b\n", True),
    (SPACES, "a", "a\n", False),
    (SPACES, "a \n", "a\n", False),
    (SPACES, "a\r\n", "a\n", False),
    (SPACES, " a", "a", False),
    (SPACES, "a\tb", "a b", False),
    (f"{SPACES} {BOTH}", "1.001 2\n", "1 2.000\n", True),
    (ABSOLUTE, "0.005", "0", True),
    (ABSOLUTE, "700.5", "700.0", False),
    (ABSOLUTE, "0.31", "0.30", False),  # In binary, the difference is a little over 0.01.
    (RELATIVE, "700.5", "700.0", True),
    (RELATIVE, "-700.5", "-700.0", True),
    (RELATIVE, "0.005", "0", False),
    (RELATIVE, "99", "100", True),
    (RELATIVE, "100", "99", False),
    (f"{ABSOLUTE} {RELATIVE}", "0.005 700.5", "0 700", True),
    (BOTH, "1001", "1000", True),
    (BOTH, "+5. .5 5E-1 -0", "5 0.5 0.5 0", True),
    (BOTH, "0x1.8p1 2e", "3 2", True),
    (BOTH, "1_0", "10", False),
    (BOTH, "1.0f", "1", False),
    (BOTH, "nan", "1", False),
    (BOTH, "NaN INF", "nan inf", True),
    (BOTH, "infinity", "inf", False),
    (BOTH, "2e999", "1e999", False),
    (BOTH, "0x1p9999", "1", False),
    (f"{BOTH} case_sensitive", "1E2", "1e2", True),
    (f"{BOTH} case_sensitive", "INF", "inf", False),
    ("float_tolerance 0", "1.0", "1", True),
    ("float_tolerance -1", "1.0", "1", False),
    ("float_absolute_tolerance 50", "140", "100", True),
]


def accepts(arguments, actual, expected):
    comparison = KattisComparison.of(arguments.split())
    return not comparison.difference(actual.encode(), expected.encode())


@pytest.mark.parametrize(("arguments", "actual", "expected", "same"), GOLDEN)
def test_golden_comparisons(arguments, actual, expected, same):
    assert accepts(arguments, actual, expected) == same


outputs = st.text("aA01.ex- \n\0", max_size=8)
numbers = st.floats(allow_nan=False, allow_infinity=False)


@given(outputs, outputs)
def test_the_strictest_comparison_accepts_only_what_every_other_does(actual, expected):
    strictest = accepts(f"case_sensitive {SPACES}", actual, expected)
    assert not strictest or all(accepts(one, actual, expected) for one in ("", SPACES, BOTH))
    assert "\0" in actual + expected or strictest == (actual == expected)


@given(numbers, st.floats(-0.02, 0.02), st.floats(0.98, 1.02))
def test_both_tolerances_accept_what_either_does(number, shift, factor):
    pair = repr(number * factor + shift), repr(number)
    assert accepts(BOTH, *pair) == (accepts(ABSOLUTE, *pair) or accepts(RELATIVE, *pair))


@given(numbers, st.sampled_from(["{:.17e}", "{:+.17G}", "{!r}"]))
def test_with_a_tolerance_the_spelling_of_a_number_does_not_count(number, spelling):
    assert accepts("float_tolerance 0", spelling.format(number), number.hex())
