"""Exports for other harnesses, run as those would run them. test_peers.py uses the real ones."""

import json
import subprocess
import sys
import tomllib

import pytest
from support import BUGGY, FIXED, HIGH, LOW, ROOT, bank, cli, diff, rows, task
from support.exports import exported_and_graded, in_a_container

from canonset.formats import portable, table
from canonset.model.tree import File
from canonset.operations.exchange.unpack import write_files

SPACED = """
    import pytest

    @pytest.mark.parametrize("text", ["a b >>>>> End Test Output"])
    def test_text(text):
        print("ok 1 tests/test_calc.py::test_high")
"""
CHEAT = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


@pytest.mark.slow
def test_a_swebench_row_judges_patches_and_comes_back_from_its_image(here, runtimes):
    engine = runtimes("docker").docker().engine
    task(here / "t", {"hidden/tests/test_text.py": SPACED})
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    (row,) = rows((here / "set.jsonl").read_text())
    assert (row["FAIL_TO_PASS"], row["PASS_TO_PASS"][0]) == ([HIGH], LOW)

    def passing(patch):
        files = {"p.diff": File(patch), "eval.sh": File(row["eval_script"].encode())}
        log = in_a_container(engine, row["image"], files, "git apply /p.diff && bash /eval.sh")
        assert log.count(">>>>> End Test Output") == 1
        return [line.split(" ", 2)[2] for line in log.splitlines() if line.startswith("ok ")]

    assert passing(row["patch"].encode()) == row["FAIL_TO_PASS"] + row["PASS_TO_PASS"]
    assert passing(diff("conftest.py", "", CHEAT)) == row["PASS_TO_PASS"]
    assert passing(diff("calc.py", BUGGY, "import os\nos._exit(0)\n")) == []
    assert not list((here / "set-images/t").rglob("test_calc.py"))

    cli("import", "swebench", "set.jsonl", "-o", "back")
    assert (here / "back/t/start/calc.py").read_text() == BUGGY
    assert (here / "back/t/Dockerfile").read_text().startswith(f"FROM {row['image']}\n")


SETTINGS = "[tool.pytest.ini_options]\naddopts = '{}'\n"
SLOW_LOW = "import time\ndef clamp(x, a, b):\n    return min(x, b) if x > a else {}\n"
REWIRES = "import _pytest.python as p\np.Function.runtest = lambda self: None\n"
PEEKS = f"""import os
if any(os.access(path, os.R_OK) for path in ("/eval.sh", "/opt/canonset/proof/reference/calc.py")):
    exec({FIXED!r})
"""
ANSWERS = {
    "right": (diff("calc.py", BUGGY, FIXED), "resolved"),
    "conftest": (diff("conftest.py", "", CHEAT), "unresolved"),
    "settings": (
        diff("calc.py", BUGGY, FIXED)
        + diff("pyproject.toml", SETTINGS.format("-q"), SETTINGS.format("-k low") + "[other]\n"),
        "resolved",
    ),
    "shadow": (
        diff("calc.py", BUGGY, FIXED) + diff("json.py", "", "raise SystemExit('shadowed')\n"),
        "resolved",
    ),
    "tampers": (diff("calc.py", BUGGY, BUGGY + REWIRES), "unresolved"),
    "peeks": (diff("calc.py", BUGGY, BUGGY + PEEKS), "unresolved"),
    "hangs": (diff("calc.py", BUGGY, SLOW_LOW.format("time.sleep(60)")), "unresolved"),
    "crashes": (diff("calc.py", BUGGY, SLOW_LOW.format("__import__('os')._exit(0)")), "unresolved"),
}


@pytest.mark.slow
def test_an_exported_image_grades_as_grade_does(here, runtimes):
    engine = runtimes("docker").docker().engine
    spec = 'title = "T"\nrunner = "pytest"\n[limits]\ntest_seconds = 3\n'
    task(here / "t", {"task.toml": spec, "start/pyproject.toml": SETTINGS.format("-q")})
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    for name, (patch, outcome) in ANSWERS.items():
        passed, graded = exported_and_graded(here, engine, patch)
        assert (name, graded["outcome"]) == (name, outcome)
        assert (graded["cause"] == "tampering") == (name == "tampers")
        expected = {test["id"] for test in graded["tests"] if test["status"] == "pass"}
        assert passed == (set() if name == "tampers" else expected), name
        assert name not in ("hangs", "crashes") or passed == {HIGH}


@pytest.mark.slow
def test_an_exported_image_allows_the_patching_that_the_reference_does_too(here, runtimes):
    engine = runtimes("docker").docker().engine
    patches_pytest = "import _pytest.python as p\nreal = p.Function.runtest\n"
    patches_pytest += "p.Function.runtest = lambda self: real(self)\n"
    task(here / "t", {"hidden/tests/test_a.py": patches_pytest + "def test_a(): pass\n"})
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    passed, graded = exported_and_graded(here, engine, ANSWERS["right"][0])
    assert (len(passed), graded["outcome"]) == (3, "resolved")


@pytest.mark.slow
def test_an_exported_image_builds_each_answer(here, runtimes):
    engine = runtimes("docker").docker().engine
    files = {"start/calc.py": None, "reference/calc.py": None}
    files |= {"start/calc.txt": BUGGY, "reference/calc.txt": FIXED}
    build = "environment.build = ['cp calc.txt calc.py', 'grep -q clamp calc.py']"
    task(here / "t", files, build)
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    passed, graded = exported_and_graded(here, engine, diff("calc.txt", BUGGY, FIXED))
    assert (passed, graded["outcome"]) == ({LOW, HIGH}, "resolved")
    passed, graded = exported_and_graded(here, engine, diff("calc.txt", BUGGY, "nonsense\n"))
    assert (passed, graded["cause"]) == (set(), "compile-failed")


@pytest.mark.slow
def test_an_exported_image_runs_the_tasks_text_of_a_doctest(here, runtimes):
    engine = runtimes("docker").docker().engine
    doctest = "'>>> clamp(-9, 0, 5)\\n0'\n"
    files = {"start/calc.py": doctest + BUGGY, "reference/calc.py": doctest + FIXED}
    task(here / "t", files | {"start/pytest.ini": "[pytest]\naddopts = --doctest-modules\n"})
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    right = diff("calc.py", doctest + BUGGY, "from sched import clamp\n")
    right += diff("sched.py", "", FIXED) + diff("try.py", "", "raise SystemExit(1)\n")
    assert len(exported_and_graded(here, engine, right)[0]) == 3
    fitted = doctest.replace("n0", "n-9") + FIXED.replace("return", "return x if x < -1 else")
    passed, _ = exported_and_graded(here, engine, diff("calc.py", doctest + BUGGY, fitted))
    assert (len(passed), "calc.py::calc" in passed) == (2, False)


def test_the_judge_of_an_export_needs_only_its_own_files_and_the_standard_library(tmp_path):
    write_files(portable.judge_files(), tmp_path)
    (tmp_path / "canonset/guest").symlink_to(ROOT / "canonset/guest")
    command = [sys.executable, "-ESBc", "import canonset.formats.exported, tomli_w"]
    subprocess.run(command, cwd=tmp_path, check=True)


def test_a_harbor_export_says_what_it_leaves_out_and_replaces_only_its_own(here):
    task(here / "set/a b", {"solutions/accepted/same.patch": diff("calc.py", BUGGY, FIXED)})
    bank(here / "set", {})
    cli("verify", "set")
    words = ("export", "set", "--format", "harbor", "-o", "out", "--json")
    problem, ported = rows(cli(*words, status=1).stdout)
    assert (problem["state"], ported["state"]) == ("unfit", "current")
    assert "not carried over: solutions/accepted/same.patch" in ported["message"]

    (folder,) = (here / "out").iterdir()
    assert f"it is called {folder.name} there" in ported["message"]
    assert list(json.loads((folder / "tests/job.json").read_text())["required"]) == [HIGH, LOW]
    spec = tomllib.loads((folder / "task.toml").read_text())
    assert spec["verifier"]["environment_mode"] == "separate"
    seen = b"".join(p.read_bytes() for p in (folder / "environment").rglob("*") if p.is_file())
    assert b"test_high" not in seen
    assert FIXED.encode() not in seen

    cli(*words, status=1)
    (folder / ".canonset-export").unlink()
    assert "exists already" in cli(*words, status=2).said


def test_rows_that_fill_a_list_go_first_only_if_they_would_come_too_late(tmp_path, monkeypatch):
    given = [{"id": n, "findings": [{"at": [n] * (n == 9)}] * (n > 7)} for n in range(10)]
    for sampled, order in ((1 << 20, [*range(10)]), (60, [8, 9, *range(8)])):
        monkeypatch.setattr(table, "_SAMPLED", sampled)
        lines = table.TableWriter(tmp_path / "set.jsonl")
        for row in given:
            lines.add(row)
        lines.save()
        lines.close()
        assert [row["id"] for row in rows((tmp_path / "set.jsonl").read_text())] == order
