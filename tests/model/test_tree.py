"""Trees of files: storing them, their digests, and overlays."""

from hypothesis import given
from hypothesis import strategies as st

from canonset.model import stored, tree
from canonset.model.tree import File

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
