"""Files as people save them, and files past the stated limits."""

import gzip
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BUGGY, FIXED, bank, cli, command, diff, problem, rows, task, write

import canonset
from canonset.record import Record, journal

MB = 1 << 20


def resaved(path, encoding):
    text = path.read_text(encoding="utf-8")
    path.write_bytes(f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.slow
def test_every_file_reads_the_same_however_it_was_saved_and_wherever_it_lies(here, encoding):
    home = here / "mes tâches"
    task(home / "été 1")
    bank(home, {"title": "Déjà"})
    answers = [
        {"instance_id": "été 1", "model_patch": diff("calc.py", BUGGY, FIXED).decode()},
        {"task_id": "al-000", "completion": "def f(x): return 2 * x"},
    ]
    write(home, {"canonset.toml": "limits.test_seconds = 9  # très long"})
    write(here, {"mes réponses.jsonl": "\n".join(map(json.dumps, answers))})
    cli("verify", home)
    for name in ("canonset.toml", "été 1/task.toml", "bank.jsonl", "samples.jsonl"):
        resaved(home / name, encoding)
    resaved(here / "mes réponses.jsonl", encoding)
    assert "2 current" in cli("check", home).stdout
    graded = rows(cli("grade", home, "--predictions", "mes réponses.jsonl", "--json").stdout)
    assert [grade["outcome"] for grade in graded] == ["resolved", "resolved"]


# A process inherits its parent's peak memory as its own, so a small parent must do the measuring.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stderr=sys.stdout)
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def refusal(*words):
    """What it says, once it is known to have stayed in bounds."""
    argv = [sys.executable, "-c", MEASURE, *command(*words)]
    done = subprocess.run(argv, text=True, capture_output=True, check=True)
    status, kilobytes = map(int, done.stderr.split())
    assert status in (1, 2), done.stdout
    assert "Traceback" not in done.stdout
    assert kilobytes < 500 * 1024
    return done.stdout


def huge(path, start, megabytes):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(megabytes * MB)  # It takes no room on the disk.
    return path


@pytest.mark.parametrize(
    ("start", "words", "mention"),
    [
        (b'{"starterCode": "', ["lint", "big"], "big:1: the line is over 256 MiB"),
        (b'[{"starterCode": "', ["lint", "big"], "big is over 256 MiB. Save it as JSON lines"),
        ('{"starterCode":'.encode("utf-16"), ["lint", "big"], "big is over 256 MiB"),
        (b"diff --git ", ["grade", "t", "--patch", "big"], "big is over 256 MiB"),
        (b'{"task_id": "', ["grade", "t", "--predictions", "big"], "the line is over 256 MiB"),
        (b'{"schema": 1', ["check", "t", "--record", "big"], "the line is over 256 MiB"),
    ],
)
@pytest.mark.slow
def test_a_file_that_is_too_large(here, start, words, mention):
    task(here / "t")
    huge(here / "big", start, 4096)
    assert mention in refusal(*words)


def test_a_task_that_is_too_large(here):
    task(here / "t")
    for name in "abcde":
        huge(here / "t/start" / name, b"", 250)
    assert "start/e takes the task past 1 GiB" in refusal("lint", "t")


def test_a_gzip_bomb(here):
    piece = gzip.compress(b"{}\n" * MB)
    (here / "b.jsonl.gz").write_bytes(gzip.compress(json.dumps(problem(1)).encode()) + piece * 999)
    assert "unpacks to over 250 times its size" in refusal("verify", "b.jsonl.gz")


@pytest.mark.parametrize("depth", [600, 100_000])
def test_deep_nesting(here, depth):
    nested = "[" * depth + "]" * depth
    line = json.dumps(problem(1)).replace('"expected": 2', f'"expected": {nested}')
    write(here, {"bank.jsonl": line})
    task(here / "t", toml=f"tests = {nested}")
    assert "2 invalid" in refusal("verify", ".")


_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([*problem(1), "checks"]), _JSON, max_size=3), st.binary())
def test_any_line_of_a_bank_costs_only_itself(tmp_path_factory, changes, noise):
    path = tmp_path_factory.getbasetemp() / "fuzzed.jsonl"
    lines = [json.dumps(problem(1)), json.dumps(problem(2) | changes), json.dumps(problem(3))]
    path.write_bytes(b"\n".join([lines[0].encode(), noise, *map(str.encode, lines[1:])]))
    first, *middle, last = [(one.id, one.lint(), one.digest) for one in canonset.load_tasks(path)]
    assert middle
    assert (first[:2], last[:2]) == (("al-001", []), ("al-003", []))


def test_a_journal_that_is_cut_or_damaged_anywhere_gives_only_whole_rows(here):
    bank(here, {}, {})
    fresh = [canonset.Row(**row) for row in rows(cli("verify", ".", "--json").stdout)]
    record = Record(here / "other.jsonl")
    record.add(fresh)
    record.close()
    path = journal.beside(record.path)
    whole = path.read_bytes()
    for at in range(1, len(whole) - 1, 97):
        for damaged in (whole[:at], whole[:at] + b"\0" + whole[at + 1 :]):
            path.write_bytes(damaged)
            read = canonset.read_record(record.path)
            assert read in ([], fresh[:1], fresh[1:])
