"""What the commands say, and their exit statuses."""

import os
import re
import subprocess
import sys
from typing import get_args

import pytest
from support import FIXED, cli, command, need, rows, task, write

import canonset
from canonset.cli.commands.make import ExampleRunner
from canonset.runners import RUNNERS


def test_one_task_gets_its_matrix(here):
    task(here / "t")
    output = re.sub(" +", " ", cli("verify", "t").stdout)
    assert "Test Starting code Reference Second run\n" in output
    assert "tests/test_calc.py::test_high fail pass pass fail → pass\n" in output
    assert "AssertionError: assert 9 == 5" in output
    assert "2 tests pass on the reference; 1 of them fails on the starting code" in output
    assert re.search(r"Python 3\S+, \w+ sandbox.*, no network, [\d.]+ s", output)
    assert "exit status" not in output
    assert re.search(
        r"Starting code: exit status 1(.|\n)*1 failed", cli("verify", "t", "-v").stdout
    )


def test_a_malformed_task_does_not_stop_the_others(here):
    task(here / "set/a", {"task.toml": "runer = 1"})
    task(here / "set/b")
    output = cli("verify", "set", status=1).stdout
    assert 'set/a: error malformed: task.toml: unknown key "runer"' in output
    assert "2 tasks: 1 valid, 1 invalid" in output


def test_a_terminal_gets_a_progress_bar(here):
    import pty

    task(here / "a")
    task(here / "b")
    ours, theirs = pty.openpty()
    variables = os.environ | {"TERM": "xterm"}
    done = subprocess.run(
        command("verify", "."), stderr=theirs, stdout=subprocess.PIPE, env=variables
    )
    assert b"2 tasks: 2 valid" in done.stdout
    assert b"0/2" in os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)


def test_a_tasks_text_cannot_drive_the_terminal(here):
    toml = 'title = "[bold]x\\u001b]0;owned\\u0007"\nrunner = "pytest"'
    task(here / "t", {"task.toml": toml, "start/calc.py": "print('\\x1b[2J'); 1 / 0"})
    output = cli("verify", "t", "-v").stdout
    assert "\x1b" not in output
    assert "[bold]x\\x1b]0;owned\\x07" in output


def test_strict_fails_on_a_warning(here):
    task(here / "t", {"reference/test_own.py": ""})
    for name in ("lint", "verify", "check"):
        cli(name, "t")
        cli(name, "t", "--strict", status=1)


def test_lint_runs_nothing(here):
    task(here / "a", {"start/calc.py": FIXED})
    task(here / "b", {"statement.md": None})
    assert [row["verdict"] for row in rows(cli("lint", ".", "--json", status=1).stdout)] == [
        "valid",
        "invalid",
    ]
    assert not (here / "samples.jsonl").exists()


@pytest.mark.parametrize(
    ("words", "mention"),
    [
        ("verify tsak", 'tsak: no such file or folder; did you mean "task"?'),
        ("verify empty", "no task here"),
        ("verify task/statement.md", "not a task's folder"),
        ("verify task --jobs 0", "--jobs"),
        ("verify task --prune", "needs a folder of tasks"),
        ("verify task --record empty", "cannot read empty"),
        ("verify typo/t", 'typo/canonset.toml: unknown key "sandbx"'),
        ("new task", "exists already"),
    ],
)
def test_wrong_usage_exits_2_and_says_why(here, words, mention):
    task(here / "task")
    task(here / "typo/t")
    write(here, {"typo/canonset.toml": "sandbx = 'docker'", "empty/.keep": ""})
    done = cli(*words.split(), status=2)
    assert (mention in done.stderr, done.stdout) == (True, "")


def test_the_flag_beats_the_variable_which_beats_the_settings(here, runtimes):
    runtimes("native")
    task(here / "t")
    write(here, {"canonset.toml": "sandbox = 'docker'"})
    absent = {"DOCKER_HOST": f"unix://{here}/none.sock"}
    cli("verify", "t", status=3, **absent)
    cli("verify", "t", CANONSET_SANDBOX="native", **absent)
    cli("verify", "t", "--sandbox", "native", CANONSET_SANDBOX="docker", **absent)
    assert "CANONSET_SANDBOX" in cli("verify", "t", CANONSET_SANDBOX="none", status=2).stderr


@pytest.mark.parametrize(
    "runner",
    [
        "pytest",
        "node",
        "junit",
        pytest.param("vitest", marks=pytest.mark.slow),
        pytest.param("jest", marks=pytest.mark.slow),
    ],
)
def test_a_new_task_verifies_as_it_stands(here, runner):
    if runner not in ("pytest", "junit"):
        need("node")
    cli("new", "my task", "--runner", runner)
    assert "valid: 2 tests" in cli("verify", "my task", "--strict").stdout


def test_new_offers_exactly_the_runners_of_the_table():
    assert set(get_args(ExampleRunner)) == set(RUNNERS)


def test_new_writes_only_json_when_asked_to(here):
    done = cli("new", "set/t", "--json")
    assert rows(done.stdout) == [{"id": "t", "path": "set/t"}]
    assert "Next: canonset verify set/t" in done.stderr


def test_a_new_stdio_task_passes_every_gate(here):
    cli("new", "my-task", "--kind", "stdio")
    for name in ("verify", "fuzz --cases 50", "generate", "verify"):
        cli(*name.split(), "my-task", "--strict")


def test_doctor_says_how_to_get_what_is_missing(here, runtimes):
    runtimes("native")
    output = cli("doctor", "--json", DOCKER_HOST=f"unix://{here}/none.sock", PATH="").stdout
    seen = {row["name"]: row for row in rows(output)}
    assert seen["native sandbox"]["works"]
    assert "Start Docker" in seen["docker sandbox"]["message"]
    assert "Install Node" in seen["native: Node"]["message"]


def test_version_is_printed():
    assert cli("--version").stdout == f"canonset {canonset.__version__}\n"


def test_the_python_interface(here):
    loaded = canonset.load_task(task(here / "t"))
    row = canonset.verify(loaded)
    assert isinstance(loaded, canonset.Task)
    assert isinstance(row, canonset.Row)
    assert (row.verdict, row.digest, row.title) == ("valid", loaded.digest, "Clamp")
    assert not (here / "samples.jsonl").exists()
    with pytest.raises(canonset.CanonsetError, match="absent"):
        canonset.read_record("absent.jsonl")


def test_the_host_side_imports_nothing_that_only_linux_has():
    script = """
import docker, importlib, pkgutil, sys, canonset
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "canonset.guest.linux"]))
for module in pkgutil.walk_packages(canonset.__path__, "canonset.", onerror=lambda _: None):
    needs_an_extra = any(name in module.name for name in ("cluster", "inspect", "mini_swe_agent"))
    if not needs_an_extra and not module.name.startswith(("canonset.guest.", "canonset.__main__")):
        importlib.import_module(module.name)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        ("--version", ["pydantic", "docker", "rich"]),
        ("check t", ["docker", "rich", "packaging", "canonset.sandbox"]),
        ("verify t --sandbox native", ["docker", "rich", "packaging", "filelock"]),
    ],
)
def test_a_command_imports_only_what_it_needs(here, runtimes, words, unneeded):
    runtimes("native")
    task(here / "t")
    cli("verify", "t", "--sandbox", "native")
    log = cli(*words.split(), PYTHONPROFILEIMPORTTIME="1").stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint(unneeded)
