"""What every sandbox promises. Each test runs on both, and most also in an episode."""

import hashlib
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import uuid

import pytest
import tomli_w
from support import ROOT, codes, command, eventually, matrix, processes_with, task

import canonset
from canonset.environments.base import Requirements
from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.operations.episodes.episode import Episode
from canonset.operations.exchange.unpack import write_files
from canonset.sandbox.base import Execution, Request
from canonset.toolchains.python import Python

pytestmark = pytest.mark.always_on_docker

SCRIPT = ["python3", "script.py"]


@pytest.fixture(params=["run", pytest.param("episode", marks=pytest.mark.slow)])
def place(request):
    return request.param


@pytest.fixture
def run(runtime, place, tmp_path_factory):
    def in_a_run(files, limits):
        request = Request("command", {"commands": [SCRIPT]}, Limits(**limits), files)
        return runtime.prepare(Requirements(Python())).run(request)

    def in_an_episode(files, limits):
        folder = task(tmp_path_factory.mktemp("task"), toml=tomli_w.dumps({"limits": limits}))
        write_files(files, folder / "start")
        try:
            with Episode(canonset.load_task(folder), runtime, judge=None) as box:
                done = box.exec(SCRIPT, max_output=32 * 1024)
        except canonset.CanonsetError as error:
            return Execution(1, re.search(r"does not fit .*(disk_mb)", str(error))[1], 0, [], "")
        limit = "run_seconds" if done.timed_out else done.limit
        return Execution(done.exit_code, limit, 0, [], done.stdout + done.stderr)

    def run(script, files=(), **limits):
        files = {"script.py": File(textwrap.dedent(script).encode()), **dict(files)}
        return (in_a_run if place == "run" else in_an_episode)(files, limits)

    return run


def succeeds(execution):
    assert (execution.exit_code, execution.limit) == (0, ""), execution.output
    return execution.output


def test_a_listener_outside_is_unreachable_while_loopback_inside_works(run):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        output = succeeds(
            run(f"""
                import socket
                with socket.create_server(("localhost", 0)) as inside:
                    socket.create_connection(inside.getsockname()).close()
                try:
                    socket.create_connection({outside.getsockname()})
                except ConnectionRefusedError:
                    print("refused")
            """)
        )
        outside.setblocking(False)
        with pytest.raises(BlockingIOError):
            outside.accept()
    assert output == "refused\n"


def test_the_row_says_that_there_was_only_loopback(verify, tmp_path, sandbox):
    environment = verify(task(tmp_path / "t", toml="limits.memory_mb = 900")).environment
    assert (environment.sandbox, environment.network) == (sandbox, "loopback")
    assert environment.limits.memory_mb == 900
    assert any(package.startswith("pytest==") for package in environment.packages)


def test_the_hosts_files_variables_and_processes_are_not_seen(run, tmp_path, monkeypatch):
    monkeypatch.setenv("ONLY_ON_THE_HOST", "1")
    secret = tmp_path / "secret"
    secret.write_text("x")
    output = succeeds(
        run(f"""
            import os, socket
            print([os.path.exists(path) for path in {[str(secret), __file__]}])
            print(sorted(os.environ))
            print(sum(name.isdigit() for name in os.listdir("/proc")) <= 4, socket.gethostname())
        """)
    )
    names = ["HOME", "LANG", "PATH", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED", "TZ", "USER"]
    output = output.replace("'LD_LIBRARY_PATH', ", "").replace("'PYTHONPATH', ", "")
    assert output.splitlines() == ["[False, False]", str(names), "True sandbox"]


def test_task_code_has_no_privileges(run):
    output = succeeds(
        run("""
            import ctypes, getpass, os
            status = dict(line.split(":", 1) for line in open("/proc/self/status"))
            print(os.getuid(), getpass.getuser())
            print([int(status[key], 16) for key in ("CapEff", "CapPrm", "NoNewPrivs", "Seccomp")])
            print("new user namespace:", ctypes.CDLL(None).unshare(0x10000000))
        """)
    )
    assert output.splitlines() == ["10001 sandbox", "[0, 0, 1, 2]", "new user namespace: -1"]


def test_only_the_fresh_folders_are_writable(run):
    output = succeeds(
        run("""
            import contextlib, os
            folders = ["/", "/etc", "/usr", "/opt", "/opt/env", "/opt/canonset", "/run",
                       "/run/canonset", "/home", "/var", "/dev", os.path.dirname(os.__file__),
                       "/testbed", "/home/sandbox", "/tmp", "/var/tmp", "/dev/shm"]
            for folder in folders:
                with contextlib.suppress(OSError):
                    os.chmod(folder, 0o777)
                try:
                    open(f"{folder}/canonset-probe", "x").close()
                    print(folder)
                except OSError:
                    pass
        """)
    )
    assert output.split() == ["/testbed", "/home/sandbox", "/tmp", "/var/tmp", "/dev/shm"]


def test_files_arrive_with_their_modes(run):
    files = {
        "bin/go.sh": File(b"#!/bin/sh\necho ran > /dev/stdout\n", "executable"),
        "go": File(b"bin/go.sh", "link"),
        "é b/data": File(bytes(range(256)) * 9000),
    }
    script = """
        import subprocess
        assert open("é b/data", "rb").read() == bytes(range(256)) * 9000
        subprocess.run(["./go"], check=True)
    """
    assert succeeds(run(script, files)) == "ran\n"


def test_a_large_tree_arrives_whole_and_in_a_fixed_order(run):
    files = {f"many/{n * 7 % 900}": File(b"%d," % n * (n % 7) ** 5) for n in range(900)}
    files |= {"many/link": File(b"0", "link"), "many/large": File(bytes(range(251)) * 2000)}
    script = """
        import hashlib, os
        paths = [f"many/{name}" for name in os.listdir("many")]
        content = b"".join(open(path, "rb").read() for path in sorted(paths))
        print(hashlib.sha256(content).hexdigest())
        print(len({os.lstat(path).st_mtime for path in paths}), paths)
    """
    content = b"".join(files[path].data for path in sorted(files) if path != "many/link")
    output = succeeds(run(script, files))
    assert output.startswith(f"{hashlib.sha256(content).hexdigest()}\n1 [")
    assert succeeds(run(script, files)) == output
    assert run(script, files, disk_mb=4).limit == "disk_mb"


@pytest.mark.parametrize(
    "leave",
    [
        "for top in '. /tmp /var/tmp /dev/shm /home/sandbox'.split(): os.mkdir(f'{top}/m', 0)",
        "os.mkdir('m'); os.chmod('.', 0)",
        "assert ctypes.CDLL(None).shmget(7, 4096, 0o3600) >= 0",
        "s = socket.socket(); s.bind(('127.0.0.1', 5005)); s.listen();"
        "c = socket.create_connection(s.getsockname()); s.accept()[0].close(); c.close()",
        "fcntl.flock(f := open(os.__file__), fcntl.LOCK_SH); os.fork() or signal.pause()",
    ],
    ids=["files", "modes", "shared memory", "a closing socket", "a process"],
)
def test_runs_share_nothing(run, leave):
    script = f"""
        import ctypes, fcntl, os, signal, socket
        assert sum(name.isdigit() for name in os.listdir("/proc")) <= 4
        {leave}
    """
    for _ in range(3):
        succeeds(run(script))


def test_the_time_limit_holds_and_nothing_outlives_it(run):
    mark = uuid.uuid4().hex
    execution = run(
        f"""
        import signal, subprocess, sys
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)", "{mark}"]
        subprocess.Popen(sleeper, start_new_session=True)
        print("started", flush=True)
        while True: pass
        """,
        run_seconds=2.0,
    )
    assert (execution.limit, execution.output) == ("run_seconds", "started\n")
    assert processes_with(mark) == []


@pytest.mark.parametrize("processes", [1, 6])
def test_the_memory_limit_holds_for_all_processes_together(run, processes):
    script = f"""
        import os, time
        all(os.fork() for _ in range({processes} - 1))
        held = b"x" * ((300 << 20) // {processes})
        time.sleep(30)
    """
    assert run(script, memory_mb=150).limit == "memory_mb"


def test_memory_that_forks_share_counts_once(run):
    script = """
        import os, time
        held = b"x" * (60 << 20)
        all(os.fork() for _ in range(5))
        time.sleep(0.3)
    """
    succeeds(run(script, memory_mb=150))


def test_the_process_limit_holds(run, place):
    script = """
        import os, signal
        for started in range(100):
            try:
                os.fork() or signal.pause()
            except BlockingIOError:
                break
        print(started)
    """
    others = 2 if place == "run" else 1  # the script, and in a run its driver
    assert int(succeeds(run(script, processes=20))) == 20 - others


@pytest.mark.parametrize("folder", [".", "/tmp", "/home/sandbox", "/dev/shm"])
def test_the_disk_limit_holds(run, folder):
    execution = run(f"open('{folder}/big', 'wb').write(bytes(9 << 20))", disk_mb=8)
    assert "No space left on device" in execution.output


def test_a_tree_that_does_not_fit_is_over_the_disk_limit(run):
    assert run("", {"big": File(bytes(3 << 20)), "next": File(b"x")}, disk_mb=2).limit == "disk_mb"
    succeeds(run("", disk_mb=2))


def test_the_output_limit_holds_and_both_ends_are_kept(run):
    execution = run("print('first')\nwhile True: print('again' * 100)", output_mb=1)
    assert execution.limit == "output_mb"
    assert execution.output.startswith("first\n")
    assert "bytes left out" in execution.output
    assert len(execution.output) < 40_000


def test_a_task_cannot_end_or_answer_for_its_supervisor(verify, tmp_path):
    hostile = """
        import os, signal

        def test_hostile():
            for handle in range(3, 300):
                try:
                    os.write(handle, b'\\n{"event":"close","id":"ghost::ghost","status":"pass"}\\n')
                except OSError:
                    pass
            try:
                os.kill(os.getppid(), signal.SIGKILL)
            except PermissionError:
                pass
    """
    # pytest's own copies of the streams are among those descriptors, which does no harm.
    row = verify(task(tmp_path / "t", {"hidden/tests/test_hostile.py": hostile}))
    assert set(matrix(row)) == {"test_low", "test_high", "test_hostile"}
    assert codes(row) == set()


@pytest.mark.skipif(sys.platform != "linux", reason="looks at the host's /proc")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_canonset(sandbox, tmp_path, how):
    mark = uuid.uuid4().hex
    hangs = f"""
        import subprocess, sys, time

        def test_hangs():
            sleeper = [sys.executable, "-c", "import time; time.sleep(600)", "{mark}"]
            subprocess.Popen(sleeper, start_new_session=True)
            time.sleep(600)
    """
    folder = task(tmp_path / "t", {"hidden/tests/test_hangs.py": hangs}, "limits.test_seconds = 99")
    with subprocess.Popen(
        command("verify", folder, "--sandbox", sandbox),
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            eventually(lambda: processes_with(mark))
        finally:
            process.send_signal(how)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode in (128 + how, -how)
    eventually(lambda: not processes_with(mark))
    assert not (tmp_path / "samples.jsonl").exists()


@pytest.mark.slow
def test_all_of_this_holds_for_an_ordinary_user_too(runtimes):
    runtimes("native")
    if os.geteuid() != 0:
        pytest.skip("the tests above ran as an ordinary user; run as root to cover both")
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "native"]
        files = [__file__, ROOT / "tests/operations/episodes/test_episode.py"]
        done = subprocess.run(
            [sys.executable, ROOT / "tests/support/as_ordinary_user.py", *tests, *files],
            cwd=home,
            env=os.environ | {"HOME": home, "TMPDIR": home, "CANONSET_CACHE": f"{home}/cache"},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
