"""Values as a reader is shown them."""

import json

from hypothesis import given
from hypothesis import strategies as st

from canonset.kinds.function.spelling import as_python

WORDS = st.lists(st.sampled_from(["true", "null", "NaN", '"', "\\", " ", "é", "\n"])).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)


@given(VALUES)
def test_python_reads_what_is_shown_as_the_same_value(value):
    assert repr(eval(as_python(json.dumps(value, ensure_ascii=False)))) == repr(value)


def test_a_string_that_was_cut_short_keeps_its_words():
    assert as_python('[null, "it is true...') == '[None, "it is true...'
