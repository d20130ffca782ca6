"""Warm workers and layers save time, and must change no result."""

import pytest
from support import codes, matrix, task, verify_with

from canonset.environments.base import Requirements
from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.runtime import Runtime
from canonset.sandbox.base import Layer, Request
from canonset.toolchains.python import Python

MORE = "hidden/tests/test_more.py"
MANY = {f"start/data/{n // 100}/{n}.txt": str(n) for n in range(600)}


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


def test_a_large_tree_is_laid_under_each_run_and_stays_clean(runtimes):
    prepared = runtimes("native").prepare(Requirements(Python()))
    layer = Layer("big", {f"d/{n}": File(b"old") for n in range(600)} | {"gone/x": File(b"")})
    files = {path: file for path, file in layer.files.items() if path != "gone/x"}
    script = "stat -f -c %T .; cat d/1 d/2; ls . /opt/layer; echo spoiled > d/2; rm -r d; mkdir d"
    for content in (b"one", b"two"):
        arguments = {"commands": [["sh", "-ec", script]]}
        execution = prepared.run(
            Request("command", arguments, Limits(), files | {"d/1": File(content)}, layer)
        )
        assert execution.output.split() == [
            "overlayfs",
            f"{content.decode()}old.:",
            "d",
            "/opt/layer:",
        ]
        assert execution.exit_code == 0


def test_a_test_may_rename_a_folder_of_a_large_tree(runtime, tmp_path):
    files = {**MANY, MORE: "import os\ndef test_rename(): os.rename('data', 'moved')"}
    row = verify_with(runtime, task(tmp_path / "t", files))
    assert (matrix(row)["test_rename"], codes(row)) == ("pass pass pass", set())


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
