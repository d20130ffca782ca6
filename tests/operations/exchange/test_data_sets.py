"""`export` and `import`."""

import contextlib
import json
import os
import shutil

import pytest
from support import FIXED, HIGH, cli, rows, task, write

import canonset


@pytest.fixture(scope="module")
def exported_once(tmp_path_factory, runtimes):
    runtimes("auto")
    folder = tmp_path_factory.mktemp("exported")
    with contextlib.chdir(folder):
        task(folder / "set/t")
        cli("verify", "set")
        cli("export", "set", "-o", "set.jsonl")
    return folder


@pytest.fixture
def exported(here, exported_once):
    shutil.copytree(exported_once, here, dirs_exist_ok=True)
    return json.loads((here / "set.jsonl").read_text())


@pytest.mark.parametrize("name", ["set.jsonl", "set.jsonl.gz"])
def test_a_task_survives_the_round_trip(here, name):
    files = {
        "start/go.sh": "#!/bin/sh\n",
        "start/né e/big.bin": b"\0\xff" * 200_000,
        "notes.md": "n",
    }
    folder = task(here / "set/t", files)
    (folder / "start/link").symlink_to("go.sh")
    write(here, {"set/canonset.toml": "limits.test_seconds = 9"})
    cli("verify", "set")
    assert canonset.read_record("set/samples.jsonl")[0].files == []
    assert "carries no files" in cli("verify", "set/samples.jsonl", status=3).stdout

    cli("export", "set", "-o", name)
    [again] = rows(cli("verify", name, "--json", "--no-record").stdout)
    cli("import", "jsonl", name, "-o", "copy")
    original, copy = canonset.load_task(folder), canonset.load_task("copy/t")
    assert (again["fail_to_pass"], again["digest"]) == ([HIGH], original.digest)
    assert (copy.files, copy.digest) == (original.files, original.digest)


def test_a_row_that_cannot_keep_its_own_sets_settings_is_named(here, exported):
    strict = exported | {"id": "strict", "settings": '{"limits": {"test_seconds": 9.0}}'}
    write(here, {"in.jsonl": f"{json.dumps(exported)}\n{json.dumps(strict)}"})
    told = rows(cli("import", "jsonl", "in.jsonl", "-o", "out", "--json").stdout)
    assert [(one["id"], one["state"]) for one in told[2:]] == [("t", "noted")]
    assert told[2]["message"].endswith("now gives it: the defaults")


def test_the_record_is_itself_a_data_set(here, exported):
    cli("verify", "samples.jsonl")
    cli("check", "samples.jsonl")
    assert exported == json.loads((here / "samples.jsonl").read_text())


def test_an_agent_gets_the_statement_and_the_starting_code_alone(here):
    task(here / "t", {"notes.md": "secret"}, "ignore = { secret = 'secret' }")
    cli("verify", "t")
    cli("export", "t", "--format", "agent", "-o", "agent.jsonl")
    [row] = rows((here / "agent.jsonl").read_text())
    assert list(row) == ["id", "kind", "title", "statement", "files"]
    assert [file["path"] for file in row["files"]] == ["calc.py"]


def test_export_leaves_out_what_is_not_proven_and_says_so(here):
    task(here / "good")
    task(here / "stale")
    task(here / "bad", {"start/calc.py": FIXED})
    cli("verify", ".", status=1)
    write(here, {"stale/start/new.py": ""})
    said = cli("export", ".", "-o", "out.jsonl", status=1).said
    assert "stale: left out, stale" in said
    assert "bad: left out, invalid" in said
    assert [row.id for row in canonset.read_record("out.jsonl")] == ["good"]
    for taken in ("samples.jsonl", "good/task.toml"):
        assert "is an input" in cli("export", "good", "-o", taken, status=2).stderr
    assert "Wrote nothing" in cli("export", "stale", "-o", "out.jsonl", status=1).stderr
    assert len(canonset.read_record("out.jsonl")) == 1


def file(path, content="x", encoding="utf-8"):
    return {"path": path, "content": content, "encoding": encoding}


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("../escaped", []),
        ("..", []),
        ("t", [file("start/../../escaped")]),
        ("t", [file("/escaped")]),
        ("t", [file("start/up", "../..", "link")]),
        ("t", [file("start/up", "../hidden", "link")]),
        ("t", [file("start/d", ".", "link"), file("start/d/escaped")]),
        ("t", [file("start/b", "!", "base64")]),
    ],
)
def test_no_imported_path_escapes_and_other_rows_are_written(here, exported, name, extra):
    bad = exported | {"id": name, "files": exported["files"] + extra}
    write(here, {"in.jsonl": f"{json.dumps(bad)}\nnot json\n{json.dumps(exported | {'id': 'ok'})}"})
    done = cli("import", "jsonl", "in.jsonl", "-o", "deep/out", "--json", status=1)
    assert [row["state"] for row in rows(done.stdout)] == ["refused", "refused", "written"]
    assert (os.listdir(here / "deep"), os.listdir(here / "deep/out")) == (["out"], ["ok"])


def test_import_replaces_nothing(here, exported):
    assert "1 unchanged" in cli("import", "jsonl", "set.jsonl", "-o", "set").said
    write(here, {"set/t/statement.md": "My edit."})
    assert "exists" in cli("import", "jsonl", "set.jsonl", "-o", "set", status=1).said
    assert (here / "set/t/statement.md").read_text() == "My edit."
