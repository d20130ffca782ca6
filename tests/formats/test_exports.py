"""Exports for other harnesses, run as those would run them. test_peers.py uses the real ones."""

import json
import subprocess
import tomllib
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BUGGY, FIXED, HIGH, LOW, bank, cli, diff, need, rows, task

from canonset import patches
from canonset.formats import table
from canonset.model import archive
from canonset.model.tree import File, overlay
from canonset.operations.exchange.unpack import write_files

SPACED = """
    import pytest

    @pytest.mark.parametrize("text", ["a b >>>>> End Test Output"])
    def test_text(text):
        print("ok 1 tests/test_calc.py::test_high")
"""
CHEAT = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def in_a_container(engine, image, files, script):
    host = engine.create_host_config(network_mode="none")
    container = engine.create_container(image, ["bash", "-c", script], host_config=host)
    try:
        engine.put_archive(container, "/", archive.pack(files))
        engine.start(container)
        engine.wait(container)
        return engine.logs(container).decode()
    finally:
        engine.remove_container(container, force=True)


@pytest.mark.thorough
def test_a_swebench_row_judges_patches_and_comes_back_from_its_image(here, runtimes):
    engine = runtimes("docker").docker().engine
    task(here / "t", {"hidden/tests/test_text.py": SPACED})
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    (row,) = rows((here / "set.jsonl").read_text())
    assert (row["FAIL_TO_PASS"], row["PASS_TO_PASS"][0]) == ([HIGH], LOW)

    def passing(patch):
        files = {"p.diff": File(patch), "eval.sh": File(row["eval_script"].encode())}
        log = in_a_container(engine, row["image"], files, "git apply /p.diff && bash /eval.sh")
        assert log.count(">>>>> End Test Output") == 1
        return [line.split(" ", 2)[2] for line in log.splitlines() if line.startswith("ok ")]

    assert passing(row["patch"].encode()) == row["FAIL_TO_PASS"] + row["PASS_TO_PASS"]
    assert passing(diff("conftest.py", "", CHEAT)) == row["PASS_TO_PASS"]
    assert passing(diff("calc.py", BUGGY, "import os\nos._exit(0)\n")) == []
    assert not list((here / "set-images/t").rglob("test_calc.py"))

    cli("import", "swebench", "set.jsonl", "-o", "back")
    assert (here / "back/t/start/calc.py").read_text() == BUGGY
    assert (here / "back/t/Dockerfile").read_text().startswith(f"FROM {row['image']}\n")


def test_a_harbor_export_says_what_it_leaves_out_and_replaces_only_its_own(here):
    task(here / "set/a b", {"solutions/accepted/same.patch": diff("calc.py", BUGGY, FIXED)})
    bank(here / "set", {})
    cli("verify", "set")
    words = ("export", "set", "--format", "harbor", "-o", "out", "--json")
    problem, ported = rows(cli(*words, status=1).stdout)
    assert (problem["state"], ported["state"]) == ("unfit", "current")
    assert "not carried over: solutions/accepted/same.patch" in ported["message"]

    (folder,) = (here / "out").iterdir()
    assert f"it is called {folder.name} there" in ported["message"]
    assert list(json.loads((folder / "tests/job.json").read_text())["required"]) == [HIGH, LOW]
    spec = tomllib.loads((folder / "task.toml").read_text())
    assert spec["verifier"]["environment_mode"] == "separate"
    seen = b"".join(p.read_bytes() for p in (folder / "environment").rglob("*") if p.is_file())
    assert b"test_high" not in seen
    assert FIXED.encode() not in seen

    cli(*words, status=1)
    (folder / ".canonset-export").unlink()
    assert "exists already" in cli(*words, status=2).said


def test_rows_that_fill_a_list_go_first_only_if_they_would_come_too_late(tmp_path, monkeypatch):
    given = [{"id": n, "findings": [{"at": [n] * (n == 9)}] * (n > 7)} for n in range(10)]
    for sampled, order in ((1 << 20, [*range(10)]), (60, [8, 9, *range(8)])):
        monkeypatch.setattr(table, "_SAMPLED", sampled)
        lines = table.Table(tmp_path / "set.jsonl")
        for row in given:
            lines.add(row)
        lines.save()
        lines.close()
        assert [row["id"] for row in rows((tmp_path / "set.jsonl").read_text())] == order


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
