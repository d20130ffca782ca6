import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import diff, need

from canonset.model.tree import File, check_path, check_shape
from canonset.patches import PatchError, apply

NAMES = ["a", "b.py", "dir/c", "dir/sub/d", "my notes/né.txt", 'q"uote', "tab\t", "b/a b/x"]
LINES = [
    b"one\n",
    b"two\n",
    b"\n",
    b"-- x\n",
    b"++ y\n",
    b"crlf\r\n",
    b"@@ z\n",
    b"\\ w\n",
    b"\xff\n",
]
text = st.builds(
    lambda lines, last: b"".join(lines) + last,
    st.lists(st.sampled_from(LINES), max_size=25),
    st.sampled_from([b"", b"", b"no newline"]),
)
blob = st.binary(max_size=20).map(lambda tail: b"\0" + bytes(range(256)) * 4 + tail)
files = st.one_of(
    st.builds(File, text | blob, st.sampled_from(["file", "executable"])),
    st.just(File(b"target", "link")),
)
trees = st.dictionaries(st.sampled_from(NAMES), files, max_size=4)


@st.composite
def edits(draw):
    before = draw(trees)
    after = {draw(st.sampled_from([name, name, *NAMES])): file for name, file in before.items()}
    for name, file in list(after.items()):
        if file.mode != "link" and draw(st.booleans()):
            at = draw(st.integers(0, len(file.data)))
            after[name] = file._replace(data=file.data[:at] + draw(text) + file.data[at:])
    return before, after | draw(trees)


def git_diff(before, after, *options):
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "work")
        variables = {"GIT_DIR": f"{scratch}/git", "GIT_WORK_TREE": scratch + "/work"}
        variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "PATH": os.environ["PATH"]}

        def git(*words):
            return subprocess.check_output(["git", *words], cwd=work, env=variables)

        def stage(tree):
            shutil.rmtree(work)
            work.mkdir()
            for name, file in tree.items():
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                if file.mode == "link":
                    (work / name).symlink_to(file.data.decode())
                else:
                    (work / name).write_bytes(file.data)
                    (work / name).chmod(0o755 if file.mode == "executable" else 0o644)
            git("add", "-A")
            return git("write-tree").decode().strip()

        work.mkdir()
        git("init", "-q")
        return git("diff", "--binary", *options, stage(before), stage(after))


@settings(max_examples=120)
@given(
    edits(),
    st.sampled_from([["-M"], ["-C", "-C"], ["--no-renames"], ["-U1"], ["-U0"]]),
)
@pytest.mark.slow
def test_whatever_git_writes_applies_exactly(edit, options):
    need("git")
    before, after = edit
    assert apply(git_diff(before, after, *options), before) == (after, [])


OLD = "".join(f"line {n}\n" for n in range(1, 10))
TREE = {"f": File(OLD.encode())}
PATCH = b"--- a/f\n+++ b/f\n@@ -4,3 +4,3 @@\n line 4\n-line 5\n+five\n line 6\n"
NEW = {"f": File(OLD.replace("line 5", "five").encode())}


@pytest.mark.parametrize(
    ("patch", "repair"),
    [
        (PATCH, None),
        (b"\xef\xbb\xbf" + PATCH + b"\n\n", None),
        (PATCH.decode().encode("utf-16"), None),
        (PATCH.replace(b"-4,3 +4,3", b"-2,3 +2,3"), None),
        (PATCH.replace(b"a/f", b"f").replace(b"b/f", b"f"), None),
        (PATCH.replace(b"/f\n", b"/f\t2026-01-01 00:00:00\n"), None),
        (b"Subject: fix\n\n- a point\n---\n f | 2 +-\n\n" + PATCH + b"-- \n2.39.5\n", None),
        (PATCH.replace(b"\n", b"\r\n"), "CRLF"),
        (PATCH[:-1], "last newline"),
        (b"Here:\n```diff\n" + PATCH + b"```\n+ that is all\n", "fence"),
        (PATCH.replace(b"-4,3 +4,3", b"-4,2 +4,1"), "counts"),
        (PATCH.replace(b"-4,3 +4,3", b"-4,7 +4,7"), "counts"),
        (b"diff --git a/x b/x\nnew file mode 100644\nBinary files /dev/null and b/x differ\n" + PATCH, "binary"),  # noqa: E501
    ],
)  # fmt: skip
def test_what_has_one_meaning_is_applied_and_repairs_are_reported(patch, repair):
    patched = apply(patch, TREE)
    assert patched.tree == NEW
    assert [repair in told for told in patched.repairs] == ([True] if repair else [])


def test_a_file_keeps_its_own_line_ends():
    patched = apply(PATCH, {"f": File(OLD.replace("\n", "\r\n").encode())})
    assert patched.tree["f"].data == NEW["f"].data.replace(b"\n", b"\r\n")
    assert len(patched.repairs) == 1


def link(name, target):
    head = f"diff --git a/{name} b/{name}\nnew file mode 120000\n".encode()
    return head + diff(name, "", target) + b"\n\\ No newline at end of file\n"


@pytest.mark.parametrize(
    ("patch", "tree", "mention"),
    [
        (PATCH, NEW, "reversed"),
        (PATCH, {}, "no such file"),
        (PATCH.replace(b"line 4", b"line four"), TREE, "expects 'line four\\n' at line 4"),
        (PATCH + diff("g", "absent\n", "x\n"), TREE, "g: "),
        (PATCH.replace(b"+five\n line 6\n", b"+five\n").replace(b"+4,3", b"+4,9"), TREE, "cut off"),
        (PATCH + b"oops\n+six\n", TREE, "belongs to no hunk"),
        (b"I would change f.\n", TREE, "no diff"),
        (diff("f", "", "new\n"), TREE, "exists already"),
        (diff("f/g", "", "new\n"), TREE, "both a file and a folder"),
        (diff("../x", "", "new\n"), TREE, "stay inside"),
        (diff("..\\x", "", "new\n"), TREE, "stay inside"),
        (diff("/x", "", "new\n"), TREE, "stay inside"),
        (diff(".git/hooks/x", "", "new\n"), TREE, "git data"),
        (link("out", "/etc"), TREE, "outside"),
        (link("d/up", "..") + link("out", "d/up/.."), TREE, "outside"),
        (link("d", "e") + diff("d/x", "", "new\n"), TREE, "both a file and a folder"),
    ],
)
def test_anything_else_is_refused_whole(patch, tree, mention):
    before = dict(tree)
    with pytest.raises(PatchError) as refusal:
        apply(patch, tree)
    assert mention in str(refusal.value)
    assert tree == before


PIECES = [
    *PATCH.splitlines(True),
    *link("l", "../x").splitlines(True),
    *(b"diff --git a/f b/g\n", b"rename from f\n", b"rename to ../g\n", b"copy to g\n", b"\n"),
    *(b"deleted file mode 100644\n", b"GIT binary patch\n", b"delta 4\n", b"literal 0\n"),
    *(b"HcmV?d00001\n", b"+++ /dev/null\n", b'--- "a/\\303"\n', b"@@ -0,0 +0,0 @@\n"),
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=16).map(b"".join))
@pytest.mark.slow
def test_any_bytes_give_a_safe_tree_or_a_patch_error(patch):
    with contextlib.suppress(PatchError):
        tree = apply(patch, TREE).tree
        check_shape(tree)
        for path in tree:
            check_path(path)
