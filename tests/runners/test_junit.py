"""The runner "junit", which reads the reports of any command."""

import textwrap

import pytest
from support import BUGGY, FIXED, codes, diff, matrix, messages, task

import canonset
from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.runners import RUNNERS, Suite

CLAMP = {"test_low": "pass pass pass", "test_high": "fail pass pass"}
PYTEST = 'command = "python3 -m pytest --continue-on-collection-errors --junitxml=out/r.xml"\n'


def junit(folder, files=(), toml=PYTEST + 'reports = ["out/*.xml"]'):
    return task(folder, {"task.toml": f"title = 'T'\nrunner = 'junit'\n{toml}", **dict(files)})


def test_junit_reads_the_reports_of_any_command(tmp_path, verify):
    files = {
        "reference/new.py": "",
        "hidden/tests/test_new.py": "import new\ndef test_new(): pass\ndef test_left(): assert 0",
    }
    toml = PYTEST + 'reports = ["out/*.xml"]\nignore = { "*::test_left" = "why" }'
    row = verify(junit(tmp_path, files, toml))
    assert matrix(row) == CLAMP | {"test_new": "error pass pass"}
    assert row.fail_to_pass[0] == "tests.test_calc::test_high"
    assert row.verdict == "valid", messages(row)


CASES = """
    <testcase classname="C" name="same"/><testcase classname="C" name="same"><skipped/></testcase>
    <testcase name="retried"><flakyFailure message="once"/></testcase>
    <testcase name="disabled" status="notrun"/>
"""


@pytest.mark.parametrize(
    ("command", "expected", "code"),
    [
        (
            "cp given.xml r.xml",
            {
                "same": "pass pass pass",
                "same #2": "skip skip skip",
                "retried": "fail fail fail",
                "disabled": "skip skip skip",
            },
            "reference-fails",
        ),
        ("true", {}, "no-tests"),  # A report that was there before counts for nothing.
        ("head -c 70 given.xml > r.xml", {}, "run-incomplete"),
        ("cp r.txt r.xml; exit 3", {"a": "pass pass pass"}, "run-incomplete"),
        ("grep -q min calc.py && cp r.txt r.xml", {"a": "error pass pass"}, None),
    ],
)
def test_junit_believes_only_a_whole_and_fresh_report(
    tmp_path, verify_once, command, expected, code
):
    passing = '<testsuite name="s"><testcase name="a"/></testsuite>'
    given = f'<testsuites><testsuite name="s">{textwrap.dedent(CASES)}</testsuite></testsuites>'
    files = {"start/given.xml": given, "start/r.xml": passing, "start/r.txt": passing}
    row = verify_once(junit(tmp_path, files, f"command = '{command}'\nreports = ['r.xml']"))
    assert matrix(row) == expected
    assert code in codes(row) if code else row.verdict == "valid"


@pytest.mark.slow
def test_an_answer_cannot_rewrite_the_command_of_junit(tmp_path, runtimes):
    runtimes("auto")
    script = "python3 -m pytest --junitxml=r.xml\n"
    cases = "".join(
        f"<testcase classname='tests.test_calc' name='test_{n}'/>" for n in ("low", "high")
    )
    folder = junit(tmp_path, {"start/run.sh": script}, "command = 'sh run.sh'\nreports = ['r.xml']")
    with canonset.Grader() as grader:
        assert grader.grade(folder, diff("calc.py", BUGGY, FIXED)).resolved
        forged = diff("run.sh", script, f'echo "<testsuite>{cases}</testsuite>" > r.xml\n')
        assert not grader.grade(folder, forged).resolved


@pytest.mark.parametrize(("failures", "verdict"), [(137, "valid"), (1, "invalid")])
def test_an_exit_status_that_counts_failures_is_not_a_kill(
    tmp_path, verify_once, failures, verdict
):
    def report(mark):
        return "<testsuite>" + f"<testcase name='a'>{mark}</testcase>" * failures + "</testsuite>"

    files = {"start/given.xml": report("<failure/>"), "reference/given.xml": report("")}
    toml = "command = 'cp given.xml r.xml; grep -q min calc.py || exit 137'\nreports = ['r.xml']"
    assert verify_once(junit(tmp_path, files, toml)).verdict == verdict


def test_what_ctest_could_not_start_has_failed(tmp_path, verify_once):
    def not_run(name, why):
        return f"<testcase name='{name}' status='notrun'><skipped message='{why}'/></testcase>"

    before = not_run("new", "Unable to find executable") + not_run("off", "SKIP_RETURN_CODE=77")
    before += not_run("suite_NOT_BUILT", "Unable to find executable")
    after = "".join(f"<testcase name='{name}'/>" for name in ("new", "off", "discovered"))
    files = {
        "start/given.xml": f"<testsuite name='s'>{before}</testsuite>",
        "reference/given.xml": f"<testsuite name='s'>{after}</testsuite>",
    }
    row = verify_once(junit(tmp_path, files, "command = 'cp given.xml r.xml'\nreports = ['r.xml']"))
    assert (row.verdict, row.fail_to_pass) == ("valid", ["s::new", "s::discovered"])


@pytest.mark.parametrize(
    ("program", "verdict"), [("no-such-tool", "error"), ("./run-tests", "invalid")]
)
def test_an_absent_program_is_the_machines_fault_unless_it_is_the_tasks_own(
    tmp_path, verify_once, program, verdict
):
    toml = f"command = 'true && {program} | cat'\nreports = ['r.xml']"
    row = verify_once(junit(tmp_path, toml=toml))
    assert row.verdict == verdict
    assert (f"`{program}`" in messages(row)) == (verdict == "error")


@pytest.mark.parametrize(
    ("command", "is_protected"),
    [
        ("ci/go>r.tap", True),
        ("sh ci/go; true", True),
        ("CI=1 timeout 60 ./ci/go", True),
        ("xvfb-run bash -e 'ci/go'", True),
        ("cd ci && python3 -u go", True),
        ("/usr/bin/node /testbed/ci/go", True),
        ("cc -o check ci/go && ./check", False),
        ("sh check.sh ci/go", False),
        ("python3 -m check ci/go", False),
    ],
)
def test_a_script_that_the_command_starts_belongs_to_the_task(command, is_protected):
    original, edited = File(b"the task's"), File(b"the answer's")
    suite = Suite(Limits(), command=command)
    kept = RUNNERS["junit"].owned("ci/go", edited, {"ci/go": original}, suite, [])
    assert kept == (original if is_protected else edited)
