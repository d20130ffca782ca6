"""A bank's rules, and what the commands make of a bank."""

import re

import pytest
from support import bank, cli, problem, rows, task, write
from support.banks import returning

from canonset.sources import Selection


def lint(folder, *problems, settings=""):
    write(folder, {"canonset.toml": settings})
    return [[found.code for found in one.lint()] for one in Selection([bank(folder, *problems)])]


def test_structure_and_a_repeat_is_charged_to_the_later_row(tmp_path):
    one = [{"input": [1], "expected": 2}]
    assert lint(
        tmp_path,
        {"title": "Same"},
        {"id": "AL_2"},
        {"id": "al-001\n"},
        {"solution": "def g(x):\n    '''\ndef f(x): pass\n'''"},
        {"starterCode": "x = 1"},
        {"testCases": one},
        {"testCases": one * 6},
        {"testCases": [{"input": 1, "expected": 2}] * 3},
        {"testCases": [{"input": [1]}] * 3},
        {"difficulty": "easy"},
        {"description": None},
        {"title": "Same"},
        {"id": "al-000"},
        {"solution": "f = lambda x: 2 * x", "hint": "Add.", "mine": 1},
    ) == [
        [],
        *[["bad-id"]] * 2,
        *[["name-mismatch"]] * 2,
        *[["case-count"]] * 2,
        *[["malformed"]] * 4,
        ["duplicate-title"],
        ["duplicate-id"],
        [],
    ]


RULES = """
[bank]
id_pattern = '[a-z]+-[0-9]+'
difficulties = ["Easy", "Epic"]
min_cases = 1
unique_titles = false
[bank.categories]
Algorithms = { prefix = "al", count = 2, counts = { Epic = 1 } }
"""


def test_settings_change_the_rules(tmp_path):
    loose = {
        "id": "al-1",
        "title": "T",
        "difficulty": "Epic",
        "testCases": problem(0)["testCases"][:1],
    }
    others = [{"title": "T"}, {"id": "xx-1"}, {"category": "Algorithm"}]
    assert lint(tmp_path, loose, *others, settings=RULES) == [[], [], *[["bad-category"]] * 2]


def test_stated_counts_hold_for_the_whole_set(here):
    write(here, {"canonset.toml": RULES})
    bank(here, {})
    for name in ("lint", "verify", "check"):
        said = cli(name, "bank.jsonl", status=1).stdout
        assert '"Algorithms" has 2 problems, but it has 1' in said
        assert "ALL GREEN" not in said
    bank(here / "more", {"id": "al-9", "difficulty": "Epic"})
    cli("lint", "bank.jsonl")
    assert "ALL GREEN" in cli("verify", ".").stdout


def test_the_summary(here):
    bank(here, {}, {"category": "Other"})
    said = cli("verify", "bank.jsonl").stdout
    assert re.search(r"Algorithms +1/1\nOther +1/1\n", said)
    assert said.endswith("0 structural errors, 0 runtime failures, 2/2 passed\nALL GREEN\n")

    bank(here, {"id": "?"}, *[returning("x", 9)] * 25, {})
    said = cli("verify", "bank.jsonl", status=1).stdout
    assert "al-001: error reference-fails: case 2 fails on the reference" in said
    assert "input [1], actual 1, expected 9" in said
    assert said.count(": error ") == 60
    assert said.endswith("1 structural error, 25 runtime failures, 1/27 passed\n")


@pytest.mark.slow
def test_check_export_and_import_work_as_for_any_task(here):
    write(
        here, {"set/canonset.toml": RULES.replace("count = 2, ", "") + "[limits]\ntest_seconds = 9"}
    )
    two = [{"id": "al-1", "difficulty": "Epic"}, {"hint": "Add it to itself."}]
    bank(here / "set", *two)
    task(here / "set/repo")
    cli("verify", "set")
    cli("export", "set", "-o", "set.jsonl")
    cli("verify", "set.jsonl", "--no-record")
    cli("import", "jsonl", "set.jsonl", "-o", "copy")
    cli("check", "copy", "--record", "set/samples.jsonl")
    cli("export", "set/bank.jsonl", "--format", "agent", "-o", "agent.jsonl")
    assert not re.search("2 . x|testCases|expected|itself", (here / "agent.jsonl").read_text())

    bank(here / "set", two[0] | {"solution": "def f(x):\n    return x + x"})
    checked = rows(cli("check", "set/bank.jsonl", "--json", status=1).stdout)
    assert [(one["id"], one["state"]) for one in checked] == [("al-1", "stale"), ("al-001", "gone")]


def test_a_new_repeat_makes_the_later_row_stale(here):
    bank(here, {}, {"title": "Mine"})
    cli("verify", "bank.jsonl")
    bank(here, {"title": "Mine"}, {"title": "Mine"})
    assert "duplicate-title" in cli("verify", "bank.jsonl", "--changed", status=1).stdout
