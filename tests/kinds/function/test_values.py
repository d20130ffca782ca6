"""A problem's JSON must read exactly as the standard library reads it, since digests follow."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.kinds.function import values

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)
NUMBERS = st.from_regex(r"-?[0-9]{1,40}(\.[0-9]{0,40})?([eE][-+]?[0-9]{1,4})?", fullmatch=True)
PIECES = [*'[]{}",:\\ \t\n\f\0\x7f-+.01eu/é\ud800\ufeff', "NaN", "Infinity", "null", "\\ud83d"]


def reading(decode, text):
    try:
        return repr(decode(text))
    except ValueError as error:
        return str(error)


@given(
    st.builds(json.dumps, VALUES, ensure_ascii=st.booleans())
    | NUMBERS
    | st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
)
def test_any_text_reads_as_with_the_standard_library(text):
    assert reading(values.decode, text) == reading(json.loads, text)


@pytest.mark.parametrize(
    "text",
    [
        *("-0", "-0.0", "1e400", "-1e400", "1e-400", "-NaN", "-Infinity", "9" * 4000, "1E5"),
        *('{"a":1,"b":2,"a":3}', '"\\ud800"', '"\\ud83d\\ude00"', "[" * 300 + "]" * 300),
    ],
    ids=lambda text: text[:20],
)
def test_so_do_the_edges(text):
    assert reading(values.decode, text) == reading(json.loads, text)
