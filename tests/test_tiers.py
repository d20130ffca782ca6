"""Every test is in the README's run or in the slow one, and a unit test launches no sandbox."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT, write

SUITE = """
    import pytest

    @pytest.fixture
    def runtimes(): pass

    @pytest.fixture(params=["native", "docker"])
    def sandbox(runtimes): pass

    def test_pure(): pass

    def test_each(sandbox): pass

    @pytest.mark.always_on_docker
    def test_both(sandbox): pass

    @pytest.mark.slow
    def test_long(): pass
"""
QUICK = {"pure", "each[native]", "both[native]", "both[docker]"}
SLOW = {"each[docker]", "long"}


def run_suite(folder, source, *words):
    write(folder, {"suite/test_it.py": source})
    words = [sys.executable, "-m", "pytest", "-p", "support.tiers", "-q", *words]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    variables["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    return subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("words", "selected"),
    [
        ("", QUICK),
        ("suite", QUICK),
        ("-m slow", SLOW),
        ("-m unit", {"pure"}),
        ("suite/test_it.py", QUICK | SLOW),
        ("suite/test_it.py::test_long", {"long"}),
    ],
)
@pytest.mark.slow
def test_the_command_line_selects_a_tier(tmp_path, words, selected):
    listing = run_suite(tmp_path, SUITE, "--collect-only", *words.split())
    assert set(re.findall(r"::test_(\S+)", listing)) == selected


@pytest.mark.slow
def test_a_unit_test_that_launches_a_sandbox_fails(tmp_path, runtimes):
    runtimes("native")
    source = """
        import canonset
        from support import bank

        def test_it(tmp_path):
            assert canonset.verify(bank(tmp_path, {})).verdict == "valid"
    """
    assert "this test launched a sandbox" in run_suite(tmp_path, source)
