"""Commands whose output leads to a closed pipe, to nothing, or to a full disk."""

import contextlib
import os
import subprocess

import pytest
from support import bank, command, rows

WRONG = {"solution": "def f(x):\n    return 7"}


@contextlib.contextmanager
def closed_pipe():
    """What `| head` leaves behind once it has read enough."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        yield pipe


def recorded(folder):
    return [row["verdict"] for row in rows((folder / "samples.jsonl").read_text())]


def test_a_reader_that_leaves_changes_neither_the_record_nor_the_status(here):
    with closed_pipe() as pipe:
        done = subprocess.run(
            command("verify", bank(here, {}, {}), "--json"), stdout=pipe, stderr=subprocess.PIPE
        )
        assert (done.returncode, done.stderr, recorded(here)) == (0, b"", ["valid", "valid"])
        done = subprocess.run(command("verify", bank(here, {}, WRONG)), stdout=pipe, stderr=pipe)
        assert (done.returncode, recorded(here)) == (1, ["valid", "invalid"])


@pytest.mark.parametrize(("words", "status"), [("--help", 0), ("lint absent", 2), ("lnit", 2)])
def test_help_and_errors_keep_their_status_on_a_closed_pipe(tmp_path, words, status):
    with closed_pipe() as pipe:
        done = subprocess.run(command(*words.split()), stdout=pipe, stderr=pipe, cwd=tmp_path)
    assert done.returncode == status


def test_a_command_works_with_all_its_streams_closed(here):
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    assert subprocess.run([*closing, *command("verify", bank(here, {}))]).returncode == 0
    assert recorded(here) == ["valid"]


def test_output_that_a_full_disk_lost_is_an_error_and_the_rows_are_kept(here):
    with open("/dev/full", "wb") as full:
        words = command("verify", bank(here, {}, WRONG), "--json")
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, recorded(here)) == (3, ["valid", "invalid"])
    [line] = done.stderr.splitlines()
    assert line.startswith("error: cannot write standard output: No space left on device.")
