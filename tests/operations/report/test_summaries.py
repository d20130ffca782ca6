"""The JUnit XML and the Markdown that `verify` and `check` write."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import bank, cli, rows, task, write
from support.report import MARKUP, run

from canonset.formats import ci
from canonset.formats.ci import Result

BOTH = ("--junit", "out/junit.xml", "--summary", "out/summary.md")
WRONG = {"solution": "def f(x):\n    return 7"}
WARNED = {"solution": "import random\ndef f(x):\n    random.random()\n    return 2 * x"}


def junit():
    """{name: what is wrong}"""
    root = ElementTree.parse("out/junit.xml").getroot()
    cases = {
        case.get("name"): [(c.tag, c.get("type")) for c in case if c.tag in ("failure", "error")]
        for case in root.iter("testcase")
    }
    totals = [len(cases), *(len(list(root.iter(tag))) for tag in ("failure", "error"))]
    for holder in (root, root[0]):
        assert [int(holder.get(name)) for name in ("tests", "failures", "errors")] == totals
    return cases


def summary():
    return Path("out/summary.md").read_text(encoding="utf-8")


def test_verify_gives_each_task_a_case_and_puts_failures_first(here):
    done = cli("verify", bank(here, {}, WRONG, WARNED), "--json", *BOTH, status=1)
    assert len(rows(done.stdout)) == 3
    assert junit() == {"al-000": [], "al-001": [("failure", "invalid")], "al-002": []}
    assert "input [1], actual 7, expected 2" in Path("out/junit.xml").read_text()
    assert summary().startswith("## canonset verify: failed\n\n2 valid, 1 invalid\n")
    assert summary().index("al-001") < summary().index("al-002") < summary().index("al-000")


def test_both_files_agree_with_the_exit_status(here):
    path = bank(here, {}, WARNED)
    run("verify", path, *BOTH)
    assert summary().startswith("## canonset verify: passed")
    for command in (["verify", "--changed"], ["check"]):
        run(*command, path, "--strict", *BOTH, status=1)
        assert junit() == {"al-000": [], "al-001": [("failure", "warned")]}

    bank(here, {"title": "Changed"})
    run("check", path, *BOTH, status=1)
    assert junit() == {"al-000": [("failure", "stale")], "al-001": [("failure", "gone")]}
    assert summary().startswith("## canonset check: failed\n\n1 stale, 1 gone\n")

    write(here, {"canonset.toml": "[bank]\ncategories.Algorithms.count = 9"})
    run("verify", path, *BOTH, status=1)
    assert junit() == {"al-000": [], "canonset.toml": [("failure", "invalid")]}


def test_a_fault_of_the_machine_is_an_error_and_no_failure(here):
    write(here, {"canonset.toml": "bank.python = '3.999'"})
    run("verify", bank(here, {}), "--sandbox", "native", *BOTH, status=3)
    assert junit() == {"al-000": [("error", "error")]}


def test_a_command_that_stops_leaves_no_earlier_success(here):
    path = bank(here, {})
    run("verify", path, *BOTH)
    write(here, {"samples.jsonl": "<<<<<<< HEAD\n"})
    run("check", path, *BOTH, status=2)
    assert junit() == {"canonset check": [("error", "unfinished")]}
    assert "samples.jsonl:1" in summary()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--junit", "samples.jsonl"], "is an input"),
        (["--summary", "bank.jsonl"], "is an input"),
        (["--junit", "x", "--summary", "./x"], "Give each its own file"),
        (["--junit", "."], "cannot write ."),
    ],
)
def test_a_file_that_cannot_be_written_is_refused_before_anything_runs(here, words, complaint):
    assert complaint in run("verify", bank(here, {}), *words, status=2)
    assert [path.name for path in here.iterdir()] == ["bank.jsonl"]


def test_a_tasks_text_stays_text():
    odd = f"{MARKUP} ]]> | \\| `a` ``` @all [x](y)\n# big\x00\x1b\ud800\uffff"
    results = [Result(odd, "failed", "invalid", problems=(odd,))]
    [case] = ElementTree.fromstring(ci.junit("verify", results)).iter("testcase")
    assert case.get("name") == case[0].text == f"{odd[:-4]}\\x00\\x1b\\ud800\\uffff"

    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(
        ci.markdown("verify", results).decode()
    )
    name, _, details = [token.children for token in tokens if token.type == "inline"][-3:]
    assert [token.type for token in (*name, *details)] == ["code_inline"] * 2
    assert name[0].content.startswith(f"{MARKUP} ]]> | ")
    assert name[0].content.endswith("# big\\x00\\x1b\\ud800\\uffff")


def test_a_summary_of_thousands_fits_on_a_jobs_page():
    results = [Result("😀" * 999, "failed", "invalid", problems=("😀" * 999,) * 9)] * 5050
    written = ci.markdown("verify", results)
    assert len(written) < 1 << 20
    assert written.endswith(b"And 4,950 more, of which 4,950 failed.\n")


@pytest.mark.slow
def test_a_command_that_cannot_begin_leaves_no_earlier_summary(here):
    task(here / "t")
    cli("verify", "t", "--junit", "j.xml", "--summary", "s.md")
    cli("check", "gone", "--junit", "j.xml", "--summary", "s.md", status=2)
    cli("check", "gone", "--junit", "samples.jsonl", status=2)
    assert sorted(path.name for path in here.iterdir()) == ["samples.jsonl", "t"]
