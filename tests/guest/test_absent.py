"""Telling a program that the machine lacks from every other failure."""

import subprocess

import pytest

from canonset.guest import absent


@pytest.mark.parametrize(
    ("line", "has_results", "expected"),
    [
        ("no-such-tool --xml r.xml", False, "no-such-tool"),
        ("cd . && A=1 no-such-tool >log 2>&1", False, "no-such-tool"),
        ("no-such-tool | cat; true", True, "no-such-tool"),
        ("/usr/bin/no-such-tool", False, "/usr/bin/no-such-tool"),
        ("sh -c 'env no-such-tool'; exit 1", False, "no-such-tool"),
        ("sh -c no-such-tool; exit 1", True, ""),  # A test may do this on purpose.
        ("./gradlew test", False, ""),
        ("run_tests.sh", False, ""),
        ("echo 'sh: 1: cat: not found'; exit 127", False, ""),
    ],
)
def test_a_line_of_shell_names_its_absent_program(tmp_path, line, has_results, expected):
    done = subprocess.run(["sh", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert absent.of_command(line, done.returncode, output, has_results) == expected


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda: subprocess.run(["no-such-tool"]), "no-such-tool"),
        (lambda: subprocess.run("true && no-such-tool", shell=True, check=True), "no-such-tool"),
        (lambda: subprocess.run(["true"], cwd="no-such-folder"), ""),
        (lambda: subprocess.run(["bin/no-such-tool"]), ""),
        (lambda: open("no-such-file"), ""),  # noqa: SIM115
    ],
)
def test_an_exception_names_its_absent_program(act, expected):
    with pytest.raises((OSError, subprocess.CalledProcessError)) as raised:
        act()
    wrapper = RuntimeError("it did not work")
    wrapper.__cause__ = raised.value
    assert absent.behind(raised.value) == absent.behind(wrapper) == expected
