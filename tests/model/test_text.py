"""Turning bytes into text."""

from hypothesis import given
from hypothesis import strategies as st

from canonset.model import text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_text_reads_the_same_however_it_was_saved(clean):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert text.decode(clean.replace("\n", "\r\n").encode(encoding)) == clean
