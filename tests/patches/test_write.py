"""The diffs that canonset writes."""

import subprocess
from functools import reduce

from hypothesis import given
from hypothesis import strategies as st
from support import need

from canonset import patches
from canonset.model.tree import File, overlay
from canonset.operations.exchange.unpack import write_files

_NAMES = st.sampled_from(["a", "a/b", "a b.txt", 'é"\\t', "c/d/e"])
_PIECES = st.sampled_from([b"x\n", b"y\r\n", b"z", b"\n", b"-- a\n", b"\xff", b"\0", b"\x0c"])
_FILES = st.builds(
    File, st.lists(_PIECES, max_size=9).map(b"".join), st.sampled_from(["file", "executable"])
) | st.just(File(b"target", "link"))
_TREES = st.lists(st.tuples(_NAMES, _FILES), max_size=4).map(
    lambda entries: reduce(overlay, ({k: v} for k, v in entries), {})
)


@given(_TREES, _TREES)
def test_a_written_diff_applies_exactly(before, after):
    if patch := patches.between(before, after):
        assert patches.apply(patch.encode(), before) == (after, [])
    else:
        assert before == after


def test_git_applies_a_written_diff(tmp_path):
    need("git")
    before = {"a": File(b"x"), "b c": File(b"1\r\n2"), "é": File(b"\xff"), "l": File(b"")}
    after = {
        "a/b": File(b"", "executable"),
        "b c": File(b"1\r\n3\n", "executable"),
        "é": File(b"\0" * 999),
        "l": File(b"a/b", "link"),
    }
    write_files(before, tmp_path)
    patch = patches.between(before, after).encode()
    subprocess.run(["git", "apply", "-"], input=patch, cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_bytes() for name in after if name != "l"} == {
        name: file.data for name, file in after.items() if name != "l"
    }
    assert (tmp_path / "l").is_symlink()
