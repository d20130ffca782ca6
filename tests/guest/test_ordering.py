"""Reordering tests for an audit."""

from hypothesis import given
from hypothesis import strategies as st

from canonset.guest.ordering import arranged


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9)), unique=True), st.integers(0))
def test_a_shuffle_keeps_every_test_and_keeps_files_together(pairs, seed):
    tests = [f"{file}.py::test_{n}" for file, n in pairs]
    shuffled = arranged(tests, f"shuffled-{seed}")
    assert sorted(shuffled) == sorted(tests)
    assert shuffled == arranged(tests[::-1], f"shuffled-{seed}")
    files = [test[0] for test in shuffled]
    assert files == sorted(files, key=files.index)
