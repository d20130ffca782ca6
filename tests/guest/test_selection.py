"""Matching test ids against the patterns of `tests` and `ignore`."""

import re

from hypothesis import given
from hypothesis import strategies as st

from canonset.guest.selection import expression, within

ids = st.text("ab:/[].\\(+$ ", min_size=1, max_size=8)


@given(ids, ids)
def test_a_pattern_without_wildcards_means_what_lies_within_it(pattern, rest):
    for test in (rest, pattern, pattern + rest):
        assert bool(re.match(expression([pattern]), test)) == within(test, pattern)


def test_a_name_is_not_within_its_prefix():
    assert not within("t.py::test_ab", "t.py::test_a")
    assert not re.match(expression([]), "")
