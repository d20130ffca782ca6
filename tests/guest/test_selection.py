"""Matching test ids against the patterns of `tests` and `ignore`."""

import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from canonset.guest.selection import expression, within

ids = st.text("ab:/[].\\(+$ ", min_size=1, max_size=8)


@given(ids, ids)
def test_a_pattern_without_wildcards_means_what_lies_within_it(pattern, rest):
    assume(not re.search(r"^\./|/$|/::", pattern))
    for test in (rest, pattern, pattern + rest):
        assert bool(re.match(expression([pattern]), test)) == within(test, pattern)


def test_a_name_is_not_within_its_prefix():
    assert not within("t.py::test_ab", "t.py::test_a")
    assert not re.match(expression([]), "")


@pytest.mark.parametrize("pattern", ["slow/", "./slow", "./slow/", "./slow/t.py::test_a"])
def test_a_path_may_be_written_as_a_shell_completes_it(pattern):
    assert re.match(expression([pattern]), "slow/t.py::test_a")
    assert not re.match(expression([pattern]), "slower/t.py::test_a")
