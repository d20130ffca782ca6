"""The frames that carry messages between the host and the guest."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.guest import wire

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=5,
)


@given(st.dictionaries(st.text(), json_values, max_size=3), st.binary(), st.integers(1, 9))
def test_a_frame_survives_any_chunking(header, body, chunk):
    stream = io.BytesIO(wire.frame(header, len(body)) + body)

    def read(size):
        return stream.read(min(size, chunk))

    assert wire.read_header(read) == (header, len(body))
    assert wire.read_exactly(read, len(body)) == body


def test_an_oversized_frame_is_refused_unread():
    with pytest.raises(ValueError, match="oversized"):
        wire.read_header(io.BytesIO(wire.frame({}, 1 << 30)).read, most=1 << 20)
