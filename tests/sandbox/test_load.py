"""A busy machine does not use up a run's time, and a run cannot gain time by being busy itself."""

import os
import subprocess
import sys
import textwrap

import pytest

from canonset.environments.base import Requirements
from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.sandbox.base import Request
from canonset.toolchains.python import Python

CORE = max(os.sched_getaffinity(0))
PRELUDE = f"""
import os, threading, time
os.sched_setaffinity(0, [{CORE}])

def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass

def in_a_child(seconds):
    if not (child := os.fork()):
        work(seconds)
        os._exit(0)
    return child
"""


@pytest.fixture
def run(runtime):
    sandbox = runtime.prepare(Requirements(Python()))

    def run(script, seconds):
        files = {"script.py": File((PRELUDE + textwrap.dedent(script)).encode())}
        arguments = {"commands": [["python3", "script.py"]]}
        return sandbox.run(Request("command", arguments, Limits(run_seconds=seconds), files))

    return run


@pytest.fixture
def busy_core(run):
    script = PRELUDE + "end = time.time() + 15\nwhile time.time() < end: pass"
    # Linux may share a core among sessions first, so each has its own.
    hogs = [
        subprocess.Popen([sys.executable, "-S", "-c", script], start_new_session=True)
        for _ in range(6)
    ]
    yield
    for hog in hogs:
        hog.kill()
        hog.wait()


@pytest.mark.slow
def test_waiting_for_a_core_is_free_for_a_process_its_threads_and_its_children(run, busy_core):
    script = """
        work(0.1)
        thread = threading.Thread(target=work, args=[0.1])
        thread.start()
        thread.join()
        for _ in range(20):
            os.waitpid(in_a_child(0.005), 0)
    """
    execution = run(script, seconds=1)
    assert (execution.exit_code, execution.limit) == (0, ""), execution.output
    assert execution.seconds > 0.2


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("time.sleep(20)", id="sleeping"),
        pytest.param("for _ in range(2000): os.waitpid(in_a_child(0.002), 0)", id="brief children"),
        pytest.param("[os.waitpid(c, 0) for c in [*map(in_a_child, [0.3] * 12)]]", id="a crowd"),
    ],
)
def test_a_run_that_holds_itself_up_is_stopped(run, script):
    assert run(script, seconds=0.2).limit == "run_seconds"


@pytest.mark.slow
def test_the_host_waits_through_a_long_runs_heartbeats(runtimes):
    request = Request("command", {"commands": [["sleep", "10.5"]]}, Limits())
    execution = runtimes("auto").prepare(Requirements(Python())).run(request)
    assert (execution.exit_code, execution.limit) == (0, "")
    assert execution.seconds > 5
