"""Mutants that run only the tests that reach them, and still get the whole suite's results."""

import pytest
from support import task
from support.audit import audit_with

import canonset
from canonset.kinds.repo.harness import RepoHarness
from canonset.model.candidate import RunOptions
from canonset.model.run import Reach
from canonset.operations.audit import selection
from canonset.runners import outcomes

SLOW = "import time\ndef test_slow():\n    time.sleep(0.15)\n"


def made(folder, code, tests, **others):
    files = {"start/calc.py": "", "reference/calc.py": code, "hidden/tests/test_calc.py": tests}
    files |= {f"hidden/tests/{name}.py": text for name, text in others.items()}
    return task(folder, files | {"hidden/tests/test_slow.py": SLOW})


@pytest.fixture
def compare(runtimes, monkeypatch):
    """Audit without selection and with it. Return the row, and the options of the later runs."""

    def both(folder):
        monkeypatch.setattr(selection, "_FEWEST_MUTANTS", 10**6)
        [whole] = audit_with(runtimes("auto"), folder)
        monkeypatch.setattr(selection, "_FEWEST_MUTANTS", 0)
        monkeypatch.setattr(selection, "_LEAST_SECONDS", 0)
        seen, run = [], RepoHarness.run

        def noted(harness, candidate, options):
            seen.append(options)
            return run(harness, candidate, options)

        monkeypatch.setattr(RepoHarness, "run", noted)
        [row] = audit_with(runtimes("auto"), folder)
        assert row == whole
        [traced] = [n for n, options in enumerate(seen) if options.watched]
        return row, seen[traced + 1 :]

    return both


def test_each_test_is_told_what_it_reaches(runtime, tmp_path):
    code = "def f(x):\n    if x:\n        return 1\n    return 2\ndef g():\n    return 3\nN = 4\n"
    tests = """
        import calc, os, pytest, sys, threading

        @pytest.fixture(scope="module")
        def wide():
            return calc.g()

        def test_plain():
            calc.f(1)
        def test_thread():
            thread = threading.Thread(target=calc.f, args=[0])
            thread.start()
            thread.join()
        def test_fixture(wide):
            pass
        def test_child():
            os.system("true")
        def test_tracer():
            sys.settrace(None)
        def test_after():
            calc.f(0)
    """
    harness = canonset.load_task(made(tmp_path, code, tests)).harness(runtime)
    lines = [2, 3, 4, 6, 7]
    run = harness.run(harness.reference, RunOptions(watched=[("calc.py", n) for n in lines]))
    assert {
        test.rpartition("test_")[2]: (
            [line for n, line in enumerate(lines) if reach.lines >> n & 1],
            reach.is_blind,
        )
        for test, reach in run.reached.items()
    } == {
        "": ([6, 7], False),
        "plain": ([2, 3], False),
        "thread": ([2, 4], False),
        "fixture": ([6], False),
        "child": ([], True),
        "tracer": ([], True),
        "after": ([2, 4], False),
        "slow": ([], False),
    }
    chosen = ["tests/test_calc.py::test_thread", "tests/test_slow.py::test_slow"]
    assert list(harness.run(harness.reference, RunOptions(selected=chosen)).tests) == chosen


@pytest.mark.slow
def test_survivors_in_separate_functions_share_a_run_of_the_whole_suite(compare, tmp_path):
    code = "".join(f"def {name}(x):\n    return x < 12\n" for name in "fgh")
    tests = "import calc\n" + "".join(
        f"def test_{name}():\n    assert calc.{name}(11) and not calc.{name}(30)\n"
        for name in "fgh"
    )
    row, runs = compare(made(tmp_path, code, tests))
    assert (row.mutants.caught, row.mutants.missed) == (3, 3)
    assert sorted(len(options.selected) for options in runs) == [0] + [1] * 9


@pytest.mark.slow
def test_a_test_that_fails_without_the_others_catches_nothing(compare, tmp_path):
    tests = """
        import calc
        ages = []
        def test_first():
            ages.append(11)
        def test_second():
            assert calc.f(ages[0])
    """
    row, runs = compare(made(tmp_path, "def f(x):\n    return x < 12\n", tests))
    assert (row.mutants.caught, row.mutants.missed) == (1, 1)
    assert any(options.selected for options in runs)


@pytest.mark.slow
def test_a_test_that_tracing_cannot_see_still_catches_its_mutant(compare, tmp_path):
    code = """
        import functools
        @functools.cache
        def cached():
            return 5
        def in_child():
            return 6
        def unused():
            return 7
        AT_IMPORT = 8
    """
    tests = """
        import calc, subprocess, sys
        def test_fills_the_cache():
            calc.cached()
        def test_reads_the_cache():
            assert calc.cached() == 5
        def test_child():
            code = "import calc; assert calc.in_child() == 6"
            subprocess.run([sys.executable, "-S", "-c", code], check=True)
        def test_constant():
            assert calc.AT_IMPORT == 8
    """
    row, _ = compare(made(tmp_path, code, tests))
    assert row.mutants.caught == 3
    assert [one.description for one in row.survivors] == ["`7` becomes `8`"]


@pytest.mark.slow
def test_mutants_that_would_cancel_out_do_not_share_a_run(compare, tmp_path):
    code = "import functools\n" + "".join(
        f"@functools.cache\ndef {name}():\n    return 5\n" for name in "fg"
    )
    tests = """
        import calc
        def test_fills_the_caches():
            calc.f(), calc.g()
        def test_reads_them():
            assert calc.f() == calc.g()
    """
    row, _ = compare(made(tmp_path, code, tests))
    assert (row.mutants.caught, row.mutants.missed) == (2, 0)


@pytest.mark.parametrize("event", [{}, {"lines": 5}, {"lines": "0", "blind": 0, "seconds": "1"}])
def test_a_damaged_report_makes_its_test_blind(event):
    assert outcomes.reach(event, Reach(6, False, 1.0)) == Reach(6, True, 1.0)
