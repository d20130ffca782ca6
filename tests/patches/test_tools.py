"""Patches that the real tools wrote, applied by us and by those tools."""

import os
import random
import subprocess

import pytest
from support import diff, need

from canonset.model.tree import File
from canonset.patches import PatchError, apply

NAMES = ["top.py", "a/one.py", "src/two.py", "src/deep/three.py", "my notes.txt"]
LINES = [b"x\n", b"y\n", b"z\n", b"\n", b"- \n", b"```\n", b"Only in a: b\n"]
GIT = "git -c user.name=A -c user.email=a@example.com"
MESSAGE = "Fix\n\n+ one\n- two\n@@ three\nBinary files are fine\n"


def run(command, folder, given=b""):
    variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(
        command, shell=True, cwd=folder, input=given, env=variables, capture_output=True
    )


def lay(folder, tree):
    for name in NAMES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        if name in tree:
            (folder / name).write_bytes(tree[name].data)


def edited(data, rng):
    lines = data.splitlines(True)
    for _ in range(3):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randint(0, 1)] = [b"new %d\n" % rng.randrange(10**6)]
    return b"".join(lines)


def versions(seed):
    """Two trees, between which files are edited, one is deleted and one is added."""
    rng = random.Random(seed)
    added, deleted, *kept = rng.sample(NAMES, len(NAMES))
    before = {name: File(b"".join(rng.choices(LINES, k=60))) for name in (deleted, *kept)}
    after = {name: File(edited(before[name].data, rng)) for name in kept}
    return before, after | {added: File(b"added\n")}


@pytest.mark.parametrize(
    "command",
    [
        "TZ=UTC0 diff -ruN old new",
        "TZ=WEST8 diff -ruN old/ new/",
        "TZ=EAST-13:45 diff -ruN $PWD/old $PWD/new",
        "cd new && diff -ruN ../old .",
        "diff -ruN --color=always old new",
        "git diff --no-index --no-renames old new",
        "git diff --no-index --no-renames --no-prefix old new",
    ],
)
def test_a_diff_of_two_folders(tmp_path, command):
    need("git")
    for seed in range(5):
        before, after = versions(seed)
        lay(tmp_path / "old", before)
        lay(tmp_path / "new", after)
        assert apply(run(command, tmp_path).stdout, before).tree == after


def test_what_git_writes_of_several_commits(tmp_path):
    need("git")
    before, middle = versions(0)
    moved, free = next(iter(middle)), next(name for name in NAMES if name not in middle)
    after = {free if name == moved else name: file for name, file in middle.items()}
    for tree in (before, middle, after):
        lay(tmp_path, tree)
        run(f"git init -q && git add -A && {GIT} commit -qF -", tmp_path, MESSAGE.encode())
    for words in [
        "format-patch --stdout -2",
        "format-patch --stdout -2 --signature='- Ann' --cover-letter",
        "format-patch --stdout -2 --no-signature --no-prefix",
        "show --stat -p --color=always HEAD~ HEAD",
        "-c diff.mnemonicPrefix diff HEAD~2",
        "diff --src-prefix=was/here/ --dst-prefix=now/ HEAD~2",
    ]:
        assert apply(run(f"{GIT} {words}", tmp_path).stdout, before).tree == after, words


@pytest.mark.parametrize("tool", ["git apply", "patch -p1 --fuzz=0 --force"])
def test_hunks_at_wrong_offsets_go_where_the_tools_put_them(tmp_path, tool):
    need(tool.split()[0])
    for seed in range(30):
        rng = random.Random(seed)
        lines = rng.choices([b"x\n", b"y\n"], k=60)
        at, stated = rng.randint(1, 55), rng.randint(2, 55)
        hunk = b"@@ -%d,3 +%d,3 @@\n %b-%b+new\n %b" % (stated, stated, *lines[at : at + 3])
        patch, before = b"--- a/top.py\n+++ b/top.py\n" + hunk, {"top.py": File(b"".join(lines))}
        lay(tmp_path, before)
        assert run(tool, tmp_path, patch).returncode == 0
        assert apply(patch, before).tree["top.py"].data == (tmp_path / "top.py").read_bytes()


TREE = {"f": File(b"old\n"), "gone": File(b"x\n")}
FIX = diff("f", "old\n", "new\n")
HUNK, REMOVAL = FIX.split(b"\n", 2)[2], b"@@ -1 +0,0 @@\n-x\n"
NESTED = b"diff --git a/n b/n\nnew file mode 160000\n" + diff("n", "", "Subproject commit 1\n")
EPOCH = b"\tThu Jan 01 00:00:00 1970 +0000\n"


@pytest.mark.parametrize(
    ("patch", "repair"),
    [
        (FIX + NESTED, "n was left out"),
        (FIX + b"diff -ruN a/n/.git/HEAD b/n/.git/HEAD\n" + diff("n/.git/HEAD", "", "x\n"), "n/.git/"),  # noqa: E501
        (b"Only in b: notes\n" + FIX, "Only in b: notes"),
        (FIX + b"Binary files a/f.pyc and b/f.pyc differ\n", "f.pyc"),
        (FIX + b"-- \nAnn\n+1 555 0100\n", None),
        (FIX + b"\n- It is new now.\n", None),
        (b"--- old/app/f\n+++ new/app/f\n" + HUNK, "began with app/"),
        (b"--- f.orig" + EPOCH + b"+++ f" + EPOCH + HUNK, None),
        (b"Index: f\n====\n--- f\t(revision 1)\n+++ f\t(working copy)\n" + HUNK
         + b"\nProperty changes on: f\n____\nAdded: note\n## -0,0 +1 ##\n+x\n", None),
        (b"# HG changeset patch\n# User A\n+ Fix\n\ndiff -r 1 -r 2 f\n" + FIX, None),
    ],
)  # fmt: skip
def test_what_stands_beside_a_fix_does_not_spoil_it(patch, repair):
    patched = apply(patch, TREE, lenient=True)
    assert patched.tree == TREE | {"f": File(b"new\n")}
    assert [repair in told for told in patched.repairs] == ([True] if repair else [])


@pytest.mark.parametrize(
    ("stamp", "left"), [(EPOCH, None), (b"\t(nonexistent)\n", None), (b"\t2026-01-01\n", File(b""))]
)
def test_a_file_without_lines_is_deleted_only_if_its_date_says_so(stamp, left):
    assert apply(b"--- a/gone\n+++ b/gone" + stamp + REMOVAL, TREE).tree.get("gone") == left


def test_two_hunks_never_take_the_same_lines():
    hunk, tree = b"@@ -9,3 +9,3 @@\n a\n-b\n+c\n a\n", {"f": File(b"a\nb\na\n" * 2)}
    assert apply(b"--- f\n+++ f\n" + hunk * 2, tree).tree["f"].data == b"a\nc\na\n" * 2
    with pytest.raises(PatchError):
        apply(b"--- f\n+++ f\n" + hunk * 3, tree)
