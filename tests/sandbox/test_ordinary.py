"""What works on an ordinary machine works in each sandbox."""

import pytest
from support import bank, codes, matrix, task

pytestmark = pytest.mark.always_on_docker

MORE = "hidden/tests/test_more.py"
ORDINARY = """
    import fcntl, getpass, grp, itertools, locale, multiprocessing, os, pathlib, pty, pwd
    import resource, shutil, socket, subprocess, tempfile, time, zoneinfo
    from multiprocessing import shared_memory
    import pytest

    def test_one_disk():
        folders = [".", "/tmp", "/var/tmp", os.environ["HOME"]]
        for source, target in itertools.permutations(folders, 2):
            os.makedirs(f"{source}/folder/inner")
            os.rename(f"{source}/folder", f"{target}/moved")
            with tempfile.NamedTemporaryFile(dir=source) as file:
                os.link(file.name, f"{target}/moved/link")
                assert os.stat(file.name).st_nlink == 2
            shutil.rmtree(f"{target}/moved")

    def test_paths_agree(tmp_path):
        assert pathlib.Path(__file__).parents[1] == pathlib.Path.cwd()
        assert os.path.realpath("/testbed") == os.getcwd()
        assert os.path.realpath("/tmp") == tempfile.gettempdir() == "/tmp"

    @pytest.mark.parametrize("path", [__file__])
    def test_named_by(path): pass

    def test_new_files_are_newer(tmp_path):
        assert tmp_path.stat().st_mtime > os.path.getmtime(__file__)

    def test_semaphores_and_shared_memory():
        with multiprocessing.Lock():
            shared_memory.SharedMemory(create=True, size=64).unlink()

    def test_terminals():
        main, other = pty.openpty()
        os.write(os.open(os.ttyname(other), os.O_WRONLY | os.O_NOCTTY), b"x")
        assert os.read(main, 1) == b"x"

    def test_standard_streams():
        script = "cat /dev/stdin >/dev/stdout"
        assert subprocess.check_output(script, shell=True, input=b"x") == b"x"

    def test_time_zones():
        assert open("/etc/localtime", "rb").read(4) == b"TZif"
        zoneinfo.ZoneInfo("Europe/Paris")

    def test_locale():
        assert locale.setlocale(locale.LC_CTYPE, "") == "C.UTF-8"

    def test_names():
        assert getpass.getuser() == pwd.getpwuid(os.stat(".").st_uid).pw_name
        assert grp.getgrgid(os.getgid()).gr_name == open("/etc/hostname").read().strip()
        assert socket.gethostbyname(socket.gethostname()) == "127.0.0.1"

    def test_localhost_has_both_addresses():
        assert {one[4][0] for one in socket.getaddrinfo("localhost", 80)} == {"127.0.0.1", "::1"}

    def test_unix_sockets(tmp_path):
        with socket.create_server(f"{tmp_path}/s", family=socket.AF_UNIX):
            socket.socket(socket.AF_UNIX).connect(f"{tmp_path}/s")

    def test_locks():
        with open(__file__) as first, open(__file__) as second, pytest.raises(BlockingIOError):
            fcntl.flock(first, fcntl.LOCK_EX)
            fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def test_modes():
        os.mkdir("closed", 0)
        pytest.raises(PermissionError, os.listdir, "closed")

    def test_system_folders():
        assert all(map(os.path.exists, ["/run", "/var/run", "/etc/mtab", "/proc/cpuinfo"]))

    def test_resources():
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] >= 1024
        subprocess.run(["nice", "true"], check=True)
        assert os.cpu_count() >= len(os.sched_getaffinity(0)) >= 1
"""


def test_ordinary_things_work(verify, tmp_path):
    row = verify(task(tmp_path / "t", {MORE: ORDINARY}))
    assert [(test.id, test.message) for test in row.tests if test.reference[0] != "pass"] == []
    assert row.pass_to_pass.count("tests/test_more.py::test_named_by[/testbed/tests/test_more.py]")
    assert codes(row) == set()


def test_a_test_may_close_all_descriptors_and_use_their_numbers(verify, tmp_path):
    tests = """
        import os

        def test_closes():
            os.closerange(3, 65536)

        def test_reuses():
            os.dup2(os.open("mine", os.O_WRONLY | os.O_CREAT), 201)

        def test_gets_no_events():
            assert os.path.getsize("mine") == 0
    """
    # pytest keeps descriptors of its own for these two features, and needs them on any machine.
    files = {MORE: tests, "start/pytest.ini": "[pytest]\naddopts = -s -p no:faulthandler"}
    row = verify(task(tmp_path / "t", files))
    assert (len(matrix(row)), codes(row)) == (5, set())


def test_a_node_test_may_close_the_descriptors_that_it_inherited(verify, with_node, tmp_path):
    tests = """
        const { closeSync } = require("node:fs");
        require("node:test")("closes", () => {
          for (let fd = 100; fd < 1024; fd++) try { closeSync(fd); } catch {}
        });
    """
    row = verify(task(tmp_path / "t", {"hidden/close.test.cjs": tests}, runner="node"))
    assert (matrix(row)["closes"], codes(row)) == ("pass pass pass", set())


def test_a_function_may_close_all_descriptors(verify, tmp_path):
    solution = "import os\ndef f(x):\n    os.closerange(3, 65536)\n    return 2 * x"
    assert codes(verify(bank(tmp_path, {"solution": solution}))) == set()
