"""The log that --debug shows."""

import subprocess
import sys

import pytest
from support import cli, rows, task, write

from canonset.environments.base import Requirements
from canonset.model.config import Limits
from canonset.runtime import Runtime
from canonset.sandbox.base import Request
from canonset.toolchains.python import Python


def log_of(*words, **options):
    lines = cli(*words, **options).stderr.splitlines()
    return [line.partition("s ")[2] for line in lines if line.startswith("debug ")]


@pytest.fixture
def native(here, runtimes, monkeypatch):
    runtimes("native")
    monkeypatch.delenv("CANONSET_SANDBOX", raising=False)
    return here


@pytest.mark.parametrize("words", [["--debug", "verify", "t"], ["verify", "t", "--debug"]])
def test_the_flag_works_on_either_side_of_the_commands_name(native, words):
    task(native / "t")
    log = log_of(*words)
    assert log[0] == "chose the native sandbox: it is the first that works"
    assert "launching a worker for pytest, hash seed 2" in log
    assert not [line for line in log if "was cold" in line]


def test_the_log_stays_out_of_stdout_and_is_written_once(native):
    task(native / "t")
    done = cli("--debug", "verify", "t", "--debug", "--json", "--sandbox", "native")
    assert [row["verdict"] for row in rows(done.stdout)] == ["valid"]
    assert done.stderr.count("chose the native sandbox: the user asked for it") == 1


def test_without_the_flag_neither_the_command_nor_the_library_logs(native):
    task(native / "t")
    assert log_of("verify", "t") == []
    script = "import canonset; assert canonset.verify('t').verdict == 'valid'"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"", b"")


def test_the_log_tells_a_build_from_a_cache_hit_and_keeps_a_path_as_text(native):
    task(native / "t")
    write(native, {"canonset.toml": "sandbox = 'native'"})
    cache = str(native / "a\x1b[31m\ndebug forged")
    first, second = (
        "\n".join(log_of("verify", "t", "--debug", CANONSET_CACHE=cache)) for _ in "12"
    )
    shown = rf"{native}/a\x1b[31m\ndebug forged/environments/"
    assert f"building the environment, which is not in the cache: {shown}" in first
    assert f"found the environment in the cache: {shown}" in second
    assert "chose the native sandbox: the set asked for it" in second


def test_each_cold_run_is_logged_with_its_reason(native):
    task(native / "t")
    log = log_of("verify", "t", "--debug", "--cold")
    assert log.count("a pytest run was cold: --cold was given") == 3


def test_the_log_names_the_module_that_made_a_run_cold(native):
    task(native / "t", {"hidden/tests/ctypes.py": ""})
    reason = "a pytest run was cold: the worker has imported ctypes, and the task has its own"
    assert log_of("verify", "t", "--debug").count(reason) == 3


def test_a_run_that_loses_its_worker_is_retried_and_logged(native, caplog):
    caplog.set_level("DEBUG", logger="canonset")
    request = Request("command", {"commands": [["echo", "ran"]]}, Limits())
    with Runtime(jobs=1, sandbox="native") as runtime:
        sandbox = runtime.prepare(Requirements(Python()))
        sandbox.run(request)
        sandbox.pool._idle[-1].close()
        assert sandbox.run(request).output == "ran\n"
    assert "retry 1 of 2: the sandbox stopped" in caplog.text
