"""Environments of real projects: `setup`, workspaces, and a task's own image."""

import pytest
from support import BUGGY, FIXED, cli, matrix, messages, need, task, verify_with

import canonset

IN_SRC = {
    "start/calc.py": None,
    "reference/calc.py": None,
    "start/code/calc/__init__.py": BUGGY,
    "reference/code/calc/__init__.py": FIXED,
    "start/code/calc/cli.py": "from calc import clamp\ndef main(): print(clamp(9, 0, 5))\n",
    "start/code/pyproject.toml": """
        build-system = { requires = ["flit_core"], build-backend = "flit_core.buildapi" }
        [project]
        name = "calc"
        version = "1.5"
        description = ""
        scripts.calc = "calc.cli:main"
    """,
    "hidden/tests/test_installed.py": """
        import importlib.metadata, pathlib, subprocess

        def test_metadata():
            assert importlib.metadata.version("calc") == "1.5"
            assert pathlib.Path("made/here").read_text() == "yes\\n"

        def test_script():
            assert subprocess.check_output(["calc"], env={"PATH": "/opt/env/bin"}) == b"5\\n"
    """,
}
CLAMP = {"test_low": "pass pass pass", "test_high": "fail pass pass"}


def test_metadata_and_scripts_work_and_lead_to_the_candidate_not_to_a_copy(tmp_path, verify):
    toml = """
        [environment]
        packages = ["flit-core==3.12.0"]
        setup = ["pip install --no-build-isolation ./code", "mkdir made && echo yes > made/here"]
    """
    row = verify(task(tmp_path, IN_SRC, toml))
    installed = {"test_metadata": "pass pass pass", "test_script": "fail pass pass"}
    assert matrix(row) == CLAMP | installed, messages(row)
    assert "calc==1.5" in row.environment.packages


@pytest.mark.slow
def test_the_tree_wins_over_a_package_of_the_same_name(tmp_path, verify_once):
    files = {
        "start/src/six.py": "NAME = 'old'",
        "reference/src/six.py": "NAME = 'new'",
        "hidden/tests/test_calc.py": "import six\ndef test_name(): assert six.NAME == 'new'",
    }
    row = verify_once(task(tmp_path, files, "environment.packages = ['six==1.17.0']"))
    assert matrix(row) == {"test_name": "fail pass pass"}


@pytest.mark.slow
def test_setup_runs_once_for_the_same_content_and_never_sees_the_answer(tmp_path, runtimes):
    def stamp(name, start, toml=""):
        test = "def test_stamp(): assert False, open('stamp').read()"
        files = {"start/a.txt": start, "start/b.txt": name, "hidden/test_stamp.py": test}
        setup = f"environment.setup = ['echo {tmp_path.name} * $(date +%N) > stamp']\n{toml}"
        row = verify_with(runtimes("native"), task(tmp_path / name, files, setup))
        return next(test.message for test in row.tests if "stamp" in test.id)

    narrow = "environment.setup_files = ['a.*']"
    assert stamp("one", "1", narrow) == stamp("two", "1", narrow) != stamp("three", "2", narrow)
    assert " a.txt b.txt calc.py " in stamp("four", "1")
    assert "test_stamp" not in stamp("four", "1")


def test_a_setup_command_that_fails_says_nothing_about_the_task(tmp_path, verify):
    row = verify(task(tmp_path, toml="environment.setup = ['echo no such index; exit 7']"))
    assert row.verdict == "error"
    assert "no such index" in messages(row)


def test_a_workspaces_link_leads_to_the_candidate(tmp_path, verify_once):
    need("node", "npm")
    files = {
        "start/packages/calc/index.js": "exports.high = 9;",
        "reference/packages/calc/index.js": "exports.high = 5;",
        "hidden/test/calc.test.mjs": """
            import assert from "node:assert"; import test from "node:test"; import calc from "calc";
            test("high", () => assert.equal(calc.high, 5));
        """,
    }
    toml = "environment.setup = ['mkdir node_modules && ln -s ../packages/calc node_modules']"
    assert matrix(verify_once(task(tmp_path, files, toml, "node"))) == {"high": "fail pass pass"}


def test_a_task_with_a_dockerfile_gets_docker_and_keeps_its_variables(tmp_path, runtimes):
    runtimes("docker")
    files = {
        "Dockerfile": "FROM python:3.12-slim-bookworm\nENV WORD=hi\nCOPY calc.py /testbed/old.py",
        "hidden/tests/test_image.py": """
            import os
            def test_image():
                assert (os.environ["WORD"], os.getuid()) == ("hi", 10001)
                assert not os.path.exists("old.py")
        """,
    }
    row = verify_with(runtimes("auto"), task(tmp_path, files))
    assert matrix(row) == CLAMP | {"test_image": "pass pass pass"}, messages(row)
    assert row.environment.sandbox == "docker"
    assert "needs --sandbox docker" in messages(canonset.verify(tmp_path, sandbox="native"))


@pytest.mark.slow
def test_a_rerun_names_the_package_beside_the_test_that_flipped(here):
    task(here / "t")
    cli("verify", "t")
    record = here / "samples.jsonl"
    edited = record.read_text().replace('"pluggy==', '"pluggy==0.').replace('t":"pass', 't":"fail')
    record.write_text(edited)
    said = cli("check", "t", "--rerun", status=1).said
    assert "package pluggy: was 0." in said
    assert "test_low: was fail/pass/pass, now pass/pass/pass" in said


@pytest.mark.slow
@pytest.mark.parametrize("manifest", ["setup.cfg", "other.cfg"])
def test_of_the_folder_build_only_a_copy_of_python_sources_is_dropped(
    tmp_path, verify_once, manifest
):
    staged = ["build/lib.linux-x86_64/a", "build/lib/a"]
    kept = [*([] if manifest == "setup.cfg" else staged), "build/libcalc.so"]
    test = f"""
        from pathlib import Path
        def test_kept():
            assert sorted(str(p) for p in Path("build").rglob("*") if p.is_file()) == {kept}
    """
    setup = [f"install -D /dev/null {path}" for path in (*staged, "build/libcalc.so")]
    files = {f"start/{manifest}": "", "hidden/test_kept.py": test}
    row = verify_once(task(tmp_path, files, f"environment.setup = {setup}"))
    assert row.verdict == "valid", messages(row)
