"""`canonset shell`."""

import contextlib
import os
import pty
import subprocess
import termios

import pytest
from support import ROOT, bank, cli, command, eventually, task


def shell(*words, given=b""):
    done = subprocess.run(command("shell", *words), input=given, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_a_command_gets_the_streams_and_gives_its_status(sandbox, tmp_path):
    words = task(tmp_path / "t"), "--sandbox", sandbox
    script = "ls; wc -c; echo oops >&2; exit 7"
    assert shell(*words, "-c", script, given=bytes(3_000_000)) == (
        7,
        "calc.py\n3000000\n",
        "oops\n",
    )
    assert shell(*words, given=b"echo from input\nexit 4\n") == (4, "from input\n", "")


def test_the_reference_and_the_tests_can_be_laid_in(here):
    task(here / "t")
    script = "git status --short; pytest -q > /dev/null"
    assert shell("t", "--tests", "-c", script)[:2] == (1, "?? tests/\n")
    assert shell("t", "--tests", "--reference", "-c", script)[:2] == (0, " M calc.py\n?? tests/\n")


def test_other_kinds_of_task_have_them_too(here):
    both = "--tests", "--reference", "-c"
    path = bank(here, {}, {"solution": "def f(x):\n    return x + x"})
    output = shell(path, "--id", "al-001", *both, "cat solution.py tests.json")[1]
    assert "x + x" in output
    assert '"testCases"' in output
    script = "python3 main.py < cases/hidden/unsorted.in | cmp - cases/hidden/unsorted.out"
    assert shell(ROOT / "canonset/template/stdio", *both, script)[0] == 0


def test_one_task_must_be_chosen(tmp_path):
    path = bank(tmp_path, {}, {})
    assert (
        "holds 2 tasks. Name the folder of one, or give --id" in cli("shell", path, status=2).said
    )
    assert 'did you mean "al-001"' in cli("shell", path, "--id", "al-01", status=2).said


def test_an_endless_command_ends_when_its_reader_leaves(here):
    words = command("shell", task(here / "t"), "-c", "yes")
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(2) == b"y\n"
        process.stdout.close()
        assert process.wait(60) == 141


@pytest.mark.always_on_docker
def test_a_terminal_has_its_size_and_ctrl_c(sandbox, tmp_path):
    words = command("shell", task(tmp_path / "t"), "--sandbox", sandbox)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (30, 90))
    settings, seen = termios.tcgetattr(theirs), bytearray()
    os.set_blocking(ours, False)

    def shows(text):
        with contextlib.suppress(BlockingIOError):
            seen.extend(os.read(ours, 1 << 16))
        return text in seen

    with subprocess.Popen(words, preexec_fn=lambda: os.login_tty(theirs)) as process:
        try:
            eventually(lambda: shows(b"testbed$ "))
            os.write(ours, b"sh -c 'stty size; exec sleep 600'\n")
            eventually(lambda: shows(b"30 90"))
            termios.tcsetwinsize(ours, (40, 100))
            os.write(ours, b"\x03")
            eventually(lambda: os.write(ours, b"stty size\n") and shows(b"40 100"))
            os.write(ours, b"exit 5\n")
            assert eventually(lambda: shows(b"\0") or process.poll()) == 5
        finally:
            process.kill()
    assert termios.tcgetattr(theirs) == settings
    os.close(ours)
    os.close(theirs)
