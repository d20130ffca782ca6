"""Warm workers save time, and must change no result."""

import random
from collections import Counter

import pytest
from support import matrix, task, verify_with

from canonset.environments.base import Requirements
from canonset.model.config import Limits
from canonset.runtime import Runtime
from canonset.sandbox.base import Request
from canonset.toolchains.python import Python

MORE = "hidden/tests/test_more.py"


def test_runs_share_no_python_state(verify, tmp_path):
    tests = """
        import pytest, random
        def test_fresh():
            assert not hasattr(pytest, "seen_before")
            pytest.seen_before = True
            print("drew", random.random())
    """
    row = verify(task(tmp_path / "t", {MORE: tests, "start/pytest.ini": "[pytest]\naddopts = -s"}))
    assert matrix(row)["test_fresh"] == "pass pass pass"
    assert len({run.output.partition("drew")[2].split()[0] for run in row.runs}) == 3


def test_only_the_second_reference_run_has_another_hash_seed(verify, tmp_path):
    files = {
        "hidden/conftest.py": "print('hash', hash('x'))",
        "start/pytest.ini": "[pytest]\naddopts = -s",
    }
    start, first, second = (
        run.output.split()[1] for run in verify(task(tmp_path / "t", files)).runs
    )
    assert start == first != second


def test_a_test_helper_named_like_a_module_of_the_worker_is_found(verify, tmp_path):
    files = {
        "hidden/tests/ctypes.py": "MINE = 1",
        MORE: "import ctypes\ndef test_mine(): ctypes.MINE",
    }
    assert matrix(verify(task(tmp_path / "t", files)))["test_mine"] == "pass pass pass"


@pytest.mark.parametrize(("cold", "workers"), [(False, 1), (True, 3)])
def test_cold_gives_each_run_its_own_worker(sandbox, cold, workers):
    with Runtime(jobs=1, sandbox=sandbox, cold=cold) as runtime:
        prepared = runtime.prepare(Requirements(Python()))
        # /proc/1 and the root are made at each launch.
        request = Request("command", {"commands": [["stat", "-c", "%z", "/dev"]]}, Limits())
        assert len({prepared.run(request).output for _ in range(3)}) == workers


OPERATIONS = (
    "os.rename({0!r}, {1!r})",
    "os.link({0!r}, {1!r}); assert os.path.samefile({0!r}, {1!r})",
    "os.symlink(os.path.abspath({0!r}), {1!r})",
    "os.mkdir({0!r})",
    "os.remove({0!r})",
    "os.chmod({0!r}, 0o555)",
    "held = open({0!r}); open({0!r}, 'w').write('new'); assert held.read() == 'new'",
    "before = os.stat({0!r}); os.utime({0!r}); assert os.path.samestat(before, os.stat({0!r}))",
    "assert os.stat({0!r}).st_dev == os.stat({1!r}).st_dev",
    "assert os.stat({0!r}).st_nlink == 2",
    "assert os.listdir({0!r}) == sorted(os.listdir({0!r}))",
)
FILES = [f"{folder}/{name}" for folder in ("a", "b/c", "y", "z") for name in "123"]
PATHS = [*FILES, "a", "b", "b/c", "y", "z", "new", "/tmp/new", "/var/tmp/new", "/home/sandbox/new"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_matrix_is_the_same_for_a_small_or_large_tree_warm_or_cold(
    runtime, sandbox, tmp_path, seed
):
    draw = random.Random(seed)
    steps = [
        f"assert getmtime({a!r}) >= getmtime({b!r})"
        for a, b in zip(FILES, FILES[::-1], strict=True)
    ]
    steps += [draw.choice(OPERATIONS).format(*draw.sample(PATHS, 2)) for _ in range(100)]
    tests = "import os\nfrom os.path import getmtime\n"
    tests += "".join(f"def test_{n}(): {step}\n" for n, step in enumerate(steps))
    files = {MORE: tests, **{f"start/{path}": path for path in FILES}}
    padding = {f"start/more/{n // 100}/{n}.txt": str(n) for n in range(600)}
    folders = task(tmp_path / "small", files), task(tmp_path / "large", files | padding)

    with Runtime(jobs=1, sandbox=sandbox, cold=True) as cold:
        first, *others = (matrix(verify_with(one, f)) for one in (runtime, cold) for f in folders)
    assert others == [first] * 3
    statuses = Counter(first[f"test_{n}"] for n in range(len(steps)))
    assert statuses.keys() == {"pass pass pass", "fail fail fail"}
    assert min(statuses.values()) > 20


@pytest.mark.parametrize("version", ["7.4.4", "8.3.5", "8.4.2", "9.2.0"])
@pytest.mark.slow
def test_a_busy_workers_shortcuts_change_nothing(runtimes, tmp_path, version):
    runtimes("native")
    tests = """
        import pytest, unittest

        @pytest.fixture
        def mine(): return 1

        class TestOwn:
            @pytest.fixture
            def inner(self, mine): return mine
            def test_fixtures(self, inner, shared, tmp_path, capsys, caplog, monkeypatch, recwarn,
                              cache, tmpdir, record_property, doctest_namespace): pass

        class Old(unittest.TestCase):
            @pytest.fixture(autouse=True)
            def given(self): self.one = 1
            def test_given(self): self.one

        def test_world(request):
            config = request.config
            plugins = [n for n, _ in config.pluginmanager.list_name_plugin() if not n.isdigit()]
            print("\\nworld", plugins, config.invocation_params.args, config.invocation_params.dir)
    """
    files = {
        MORE: tests,
        "hidden/conftest.py": "import pytest\n@pytest.fixture\ndef shared(): pass",
        "start/pytest.ini": "[pytest]\naddopts = -s -p no:pastebin\nfilterwarnings = error",
    }
    folder = task(tmp_path / "t", files, f"environment.packages = ['pytest=={version}']")

    def seen(row):
        worlds = {line for run in row.runs for line in run.output.splitlines() if "world [" in line}
        return matrix(row), row.findings, [test.message for test in row.tests], worlds

    with (
        Runtime(jobs=1, sandbox="native", cold=True) as cold,
        Runtime(jobs=1, sandbox="native") as warm,
    ):
        expected = seen(verify_with(cold, folder))
        assert (expected[1], len(expected[3])) == ([], 1)
        assert [seen(verify_with(warm, folder)) for _ in range(4)] == [expected] * 4
