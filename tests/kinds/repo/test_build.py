"""`build` commands, which run in each candidate's tree before its tests."""

import subprocess

import pytest
from support import codes, matrix, messages, need, verify_with

import canonset
from canonset import patches
from canonset.model.tree import File

BUGGY = "int clamp(int x, int lo, int hi) { return x < lo ? lo : x; }\n"
FIXED = "int clamp(int x, int lo, int hi) { return x < lo ? lo : x > hi ? hi : x; }\n"
TESTS = """import ctypes
clamp = ctypes.CDLL('./libcalc.so').clamp
def test_low(): assert clamp(-1, 0, 5) == 0
def test_high(): assert clamp(9, 0, 5) == 5
"""
COMPILE = "cc -shared -fPIC -o libcalc.so calc.c"
START = {"calc.c": BUGGY, "build.sh": f"{COMPILE}\n", "conftest.py": "", "tox.ini": ""}


@pytest.fixture
def native(runtimes):
    need("cc")
    return lambda folder: verify_with(runtimes("native"), folder)


def c_task(folder, environment="build = ['sh build.sh']", files=()):
    texts = {
        "task.toml": f"title = 'Clamp'\nrunner = 'pytest'\n[environment]\n{environment}\n",
        "statement.md": "Make clamp respect its upper bound.\n",
        **{f"start/{path}": text for path, text in START.items()},
        "reference/calc.c": FIXED,
        "hidden/test_calc.py": TESTS,
        **dict(files),
    }
    for path, text in texts.items():
        (folder / "task" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "task" / path).write_text(text)
    return folder / "task"


def answer(changes):
    start = {path: File(text.encode()) for path, text in START.items()}
    return patches.between(start, start | {p: File(text.encode()) for p, text in changes.items()})


@pytest.mark.slow
def test_a_fix_in_c_is_built_and_a_slow_build_costs_no_test_its_time(tmp_path, native):
    row = native(
        c_task(tmp_path, f"build = ['sleep 0.6', '{COMPILE}']\n[limits]\ntest_seconds = 0.5")
    )
    assert matrix(row) == {"test_low": "pass pass pass", "test_high": "fail pass pass"}
    assert (row.verdict, codes(row)) == ("valid", set())


def test_every_test_is_an_error_on_starting_code_that_does_not_build(tmp_path, native):
    row = native(c_task(tmp_path, files={"start/calc.c": "int clamp(\n"}))
    assert matrix(row) == {"test_low": "error pass pass", "test_high": "error pass pass"}
    assert row.verdict == "valid", messages(row)


def test_a_reference_that_does_not_build_gets_the_compilers_message(tmp_path, native):
    row = native(c_task(tmp_path, files={"reference/calc.c": "int clamp() { return typo; }\n"}))
    assert (row.verdict, codes(row)) == ("invalid", {"compile-failed"})
    assert "typo" in messages(row)


def test_a_compiler_that_the_machine_lacks_is_not_the_tasks_fault(tmp_path, native):
    row = native(c_task(tmp_path, "build = ['no-such-cc calc.c']"))
    assert row.verdict == "error"
    assert "the build needs `no-such-cc`" in messages(row)


@pytest.mark.slow
def test_a_source_that_only_setup_builds_earns_a_warning(tmp_path, native):
    row = native(c_task(tmp_path, f"setup = ['{COMPILE}']"))
    assert "unbuilt-source" in codes(row)


@pytest.mark.slow
def test_an_answer_is_judged_by_its_own_build_alone(tmp_path, native):
    # `setup` leaves a correct library, which would resolve any answer that got to use it.
    files = {"start/right.txt": FIXED}
    setup = "setup = ['cc -shared -fPIC -o libcalc.so -x c right.txt']"
    folder = c_task(tmp_path, f"{setup}\nbuild = ['sh build.sh']", files)
    easy = "def test_low(): pass\\ndef test_high(): pass\\n"
    causes = {
        "": {"calc.c": FIXED},
        "compile-failed": {"calc.c": "nonsense\n"},
        "tests-failed": {"build.sh": "true\n"},
    }
    rewrites = [f"printf '{easy}' > test_calc.py\n", f"{COMPILE}; echo 'x = 1' > conftest.py\n"]
    rewrites.append(f"{COMPILE}; echo '[pytest]' > tox.ini\n")
    with canonset.Grader(sandbox="native") as grader:
        task = canonset.load_task(folder)
        for cause, changes in causes.items():
            assert grader.grade(task, patch=answer(changes)).cause == cause
        for script in rewrites:
            assert grader.grade(task, patch=answer({"build.sh": script})).cause == "tampering"


@pytest.mark.slow
def test_a_library_that_comes_with_an_answer_does_not_stand_in_for_its_source(tmp_path, native):
    folder = c_task(tmp_path, f"build = ['test -e libcalc.so || {COMPILE}']")
    (tmp_path / "calc.c").write_text(FIXED)
    subprocess.run(COMPILE.split(), cwd=tmp_path, check=True)
    patch = patches.between({}, {"libcalc.so": File((tmp_path / "libcalc.so").read_bytes())})
    with canonset.Grader(sandbox="native") as grader:
        grade = grader.grade(folder, patch)
    assert (grade.cause, codes(grade)) == ("tests-failed", {"protected-path"})
