"""Laws of the small readers: frames, events, ids, text and stored files."""

import contextlib
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.errors import MachineError
from canonset.guest import wire
from canonset.guest.selection import expression, within
from canonset.model import stored, text, tree
from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.runners.collector import RunCollector
from canonset.sandbox.base import Execution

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


names = st.sampled_from(["", "f", "f::a", "f::a::b", "f::c"])
events = st.fixed_dictionaries(
    {"event": st.sampled_from(["found", "open", "close", "hint", "end", "exit"]) | json_values},
    optional={
        "id": names | json_values,
        "ids": st.lists(names) | json_values,
        "group": json_values,
        "status": st.sampled_from(["pass", "fail", "skip"]) | json_values,
        "cause": json_values,
        "message": json_values,
        "exit_code": json_values,
    },
)


@given(st.lists(events, max_size=12), st.integers(-9, 2), st.sampled_from(["", "test_seconds"]))
def test_whatever_a_guest_sends_only_a_reported_pass_is_a_pass(sent, exit_code, limit):
    tally = RunCollector(Limits())
    with contextlib.suppress(MachineError):
        for _ in range(20):
            if tally.wants_more:
                tally.add(Execution(exit_code, limit, 0.1, sent, ""))
        assert not tally.wants_more
    passes = sum(event["event"] == "close" and event.get("status") == "pass" for event in sent)
    assert sum(outcome.status == "pass" for outcome in tally.run().tests.values()) <= passes


ids = st.text("ab:/[].\\(+$ ", min_size=1, max_size=8)


@given(ids, ids)
def test_a_pattern_without_wildcards_means_what_lies_within_it(pattern, rest):
    for test in (rest, pattern, pattern + rest):
        assert bool(re.match(expression([pattern]), test)) == within(test, pattern)


def test_a_name_is_not_within_its_prefix():
    assert not within("t.py::test_ab", "t.py::test_a")
    assert not re.match(expression([]), "")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_text_reads_the_same_however_it_was_saved(clean):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert text.decode(clean.replace("\n", "\r\n").encode(encoding)) == clean


paths = st.lists(st.sampled_from(["a", "b", "é c"]), min_size=1, max_size=3).map("/".join)
trees = st.dictionaries(
    paths, st.builds(File, st.binary(), st.sampled_from(["file", "executable"]))
)


@given(trees)
def test_stored_files_come_back_whole(files):
    assert stored.restore(stored.store(files)) == files


@given(trees, trees)
def test_only_equal_trees_share_a_digest(one, other):
    assert (tree.digest(one) == tree.digest(other)) == (one == other)


def test_the_top_of_an_overlay_wins_between_a_file_and_a_folder():
    file = File(b"")
    base = {"a": file, "b/x": file, "c": file}
    assert set(tree.overlay(base, {"a/x": file, "b": file})) == {"a/x", "b", "c"}
