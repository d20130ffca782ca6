"""The record, and `check` against it."""

import json
import os
import shutil
import subprocess

import pytest
from support import FIXED, cli, command, rows, task, write

import canonset


def digest(folder):
    return canonset.load_task(folder).digest


def test_the_digest_follows_what_can_change_a_result(tmp_path):
    folder = task(tmp_path / "set/t")
    seen = {digest(folder)}
    for change in (
        lambda: write(folder, {"statement.md": "Other words."}),
        lambda: write(folder, {"start/empty": ""}),
        lambda: (folder / "start/empty").chmod(0o755),
        lambda: (folder / "start/empty").rename(folder / "hidden/empty"),
        lambda: write(folder, {"reference/calc.py": FIXED.replace("\n", "\r\n").encode()}),
        lambda: write(folder, {"solutions/rejected/a.patch": ""}),
        lambda: write(tmp_path, {"set/canonset.toml": "limits.test_seconds = 5"}),
    ):
        change()
        assert digest(folder) not in seen
        seen.add(digest(folder))


def test_the_digest_ignores_the_rest(tmp_path):
    folder = task(tmp_path / "t", toml="limits.memory_mb = 99")
    before = digest(folder)
    write(folder, {"notes.md": "n", "start/__pycache__/x.pyc": "x", "start/.DS_Store": "x"})
    write(tmp_path, {"canonset.toml": "sandbox = 'docker'\nlimits.memory_mb = 5"})
    os.utime(folder / "start/calc.py", (0, 0))
    for name in ("task.toml", "statement.md"):
        data = (folder / name).read_bytes()
        (folder / name).write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    assert digest(folder.rename(tmp_path / "moved")) == before


def test_rows_are_sorted_and_printed_in_input_order(here):
    task(here / "b")
    task(here / "a", {"start/calc.py": FIXED})
    printed = cli("verify", "b", "a", "--json", status=1).stdout
    assert [(row["id"], row["verdict"]) for row in rows(printed)] == [
        ("b", "valid"),
        ("a", "invalid"),
    ]
    assert (here / "samples.jsonl").read_text().splitlines() == printed.splitlines()[::-1]
    assert sorted(os.listdir(here)) == ["a", "b", "samples.jsonl"]


def test_a_row_that_proves_the_same_stays_byte_for_byte_on_either_sandbox(here, sandbox):
    task(here / "t")
    cli("verify", "t")
    record = here / "samples.jsonl"
    before = record.read_bytes().replace(b'"checked_at":"2', b'"mine": 1, "checked_at":"1')
    record.write_bytes(before)
    task(here / "u")
    cli("verify", ".", "--sandbox", sandbox)
    assert record.read_bytes().startswith(before)
    cli("verify", "t", "--refresh")
    assert not record.read_bytes().startswith(before)


def test_a_fault_of_the_machine_never_replaces_a_row(here):
    task(here / "t")
    cli("verify", "t")
    before = (here / "samples.jsonl").read_bytes()
    task(here / "u", {"task.toml": ""})
    absent = {"DOCKER_HOST": f"unix://{here}/none.sock"}
    done = cli("verify", "t", "u", "--json", "--sandbox", "docker", status=3, **absent)
    assert [row["verdict"] for row in rows(done.stdout)] == ["error", "invalid"]
    assert "Start Docker" in done.stderr
    assert str(here) not in done.stdout
    assert (here / "samples.jsonl").read_bytes().startswith(before)


def test_the_record_lies_beside_the_nearest_settings(here):
    task(here / "set/group/t")
    write(here, {"set/canonset.toml": "limits.test_seconds = 7"})
    cli("verify", "set/group/t")
    [row] = canonset.read_record(here / "set/samples.jsonl")
    assert row.environment.limits.test_seconds == 7
    cli("verify", "set", "--no-record")
    cli("verify", "set", "--record", "out/mine.jsonl")
    assert sorted(os.listdir(here)) == ["out", "set"]


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ('{"schema": 2, "id": "later"}', 'the row "later" has schema 2'),
        ("<<<<<<< HEAD", "samples.jsonl:1: not a line of JSON"),
        ('{"schema": 1, "id": "t"}', "samples.jsonl:1: not a row"),
    ],
)
@pytest.mark.slow
def test_a_record_that_cannot_be_read_is_never_rewritten(here, line, mention):
    task(here / "t")
    write(here, {"samples.jsonl": line})
    for name in ("verify", "check"):
        assert mention in cli(name, "t", status=2).stderr
    assert (here / "samples.jsonl").read_text() == line


def test_a_record_saved_on_windows_reads_the_same(here):
    task(here / "t", {"statement.md": "Line\u2028separator\x85"})
    cli("verify", "t")
    record = here / "samples.jsonl"
    [line] = record.read_text().splitlines()
    for encoding in ("utf-8-sig", "utf-16"):
        record.write_bytes(f"\r\n{line}\r\n\r\n".encode(encoding))
        cli("check", "t")


def test_writers_at_the_same_time_keep_each_others_rows(here):
    names = [task(here / f"t{n}", {"task.toml": ""}).name for n in range(6)]
    running = [
        subprocess.Popen(command("verify", name), stdout=subprocess.DEVNULL) for name in names
    ]
    assert [process.wait() for process in running] == [1] * 6
    assert [row.id for row in canonset.read_record()] == names


def test_check_reports_each_state(here):
    for name in ("current", "stale", "gone"):
        task(here / "set" / name)
    task(here / "set/invalid", {"start/calc.py": FIXED})
    task(here / "set/warned", {"reference/test_own.py": ""})
    cli("verify", "set", status=1)
    task(here / "set/missing")
    write(here, {"set/stale/start/new.py": ""})
    shutil.rmtree(here / "set/gone")
    checked = rows(cli("check", "set", "--json", "--strict", status=1).stdout)
    assert len(checked) == 6
    assert all(one["id"] == one["state"] for one in checked)
    cli("check", "set/current", "set/warned")


def test_a_part_of_a_set_misses_no_rows_and_prune_drops_only_the_gone(here):
    for name in ("one/a", "one/b", "two/c"):
        task(here / name)
    cli("verify", ".")
    cli("check", "one")
    shutil.rmtree(here / "one/b")
    assert "b: gone" in cli("check", "one", status=1).stdout
    cli("verify", "one", "--prune", "--changed")
    assert [row.id for row in canonset.read_record()] == ["a", "c"]


def test_only_a_rerun_shows_drift(here):
    task(here / "a")
    task(here / "t")
    cli("verify", ".")
    cli("check", ".", "--rerun")
    record = here / "samples.jsonl"
    drifted = record.read_text().replace('"start":"fail"', '"start":"error"')
    record.write_text(drifted)
    task(here / "m")
    cli("check", "t")
    checked = rows(cli("check", ".", "--rerun", "--json", status=1).stdout)
    assert [one["state"] for one in checked] == ["changed", "missing", "changed"]
    assert "test_high: was error/pass/pass, now fail/pass/pass" in checked[0]["message"]
    assert record.read_text() == drifted


def test_changed_runs_only_what_is_stale(here):
    task(here / "same")
    task(here / "bad", {"start/calc.py": FIXED})
    cli("verify", ".", status=1)
    no_sandbox = {"CANONSET_SANDBOX": "docker", "DOCKER_HOST": f"unix://{here}/none.sock"}
    assert "2 unchanged" in cli("verify", ".", "--changed", status=1, **no_sandbox).stdout
    cli("verify", "same", status=3, **no_sandbox)
    task(here / "bad")
    assert "2 valid (1 unchanged" in cli("verify", ".", "--changed").stdout


def test_a_second_task_with_one_id_is_refused_and_not_recorded(here):
    task(here / "x/t")
    task(here / "y/t")
    printed = rows(cli("verify", "x", "y", "x/t", "--json", status=1).stdout)
    assert [[found["code"] for found in row["findings"]] for row in printed] == [
        [],
        ["duplicate-id"],
    ]
    assert [row.verdict for row in canonset.read_record()] == ["valid"]


@pytest.mark.slow
def test_a_row_that_says_valid_without_a_proof_is_stale(here):
    task(here / "t", {"start/calc.py": FIXED})
    [row] = rows(cli("verify", "t", "--json", status=1).stdout)
    write(here, {"samples.jsonl": json.dumps(row | {"verdict": "valid", "findings": []})})
    assert "stale" in cli("check", "t", status=1).stdout
    cli("verify", "t", "--changed", status=1)
    assert canonset.read_record()[0].verdict == "invalid"
